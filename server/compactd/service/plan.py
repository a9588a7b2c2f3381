"""`plan`: measuring a context that is filling up, and saying what to do about it."""

import asyncio
import time

from msgspec.structs import replace

from compactd.api.lifecycle import Allocation, PlanParams, PlanResult
from compactd.archive import stats
from compactd.compaction.conversation import Conversation
from compactd.compaction.prepare import largest_summary
from compactd.compaction.size import measure, with_savings
from compactd.errors import Warnings
from compactd.lifecycle.decision import Decision, Situation, allocate, decide
from compactd.service.scope import Scope, uninterrupted
from compactd.workspace import Workspace

# Far from any threshold, what the remedies would free is not worth working out.
_NEAR_SHARE = 0.1


async def plan(scope: Scope, params: PlanParams) -> PlanResult:
    conversation = await asyncio.to_thread(scope.conversation, params)
    situation = await asyncio.to_thread(_situation, scope, params, conversation)
    settings = scope.settings
    decision, allocation = decide(situation, settings), allocate(situation, settings)
    if settings.shadow:
        decision = await uninterrupted(
            lambda: _in_shadow(decision, conversation.session_id, scope.workspace, scope.warnings)
        )
    return PlanResult(
        strategy=decision.strategy,
        reason=decision.reason,
        estimated_tokens_saved=decision.saved,
        allocation=Allocation(**allocation._asdict()),
        used_tokens=allocation.used,
        prewarm=decision.prewarm,
        retry_after_ms=decision.retry_after_ms,
        settings=settings.model_dump(by_alias=True),
    )


def _situation(scope: Scope, params: PlanParams, conversation: Conversation) -> Situation:
    settings, memory = scope.settings, scope.memory(conversation.session_id)
    now = measure(scope.history, settings, params, conversation, memory.trimmed_at)
    situation, threshold = now.situation, min(settings.prewarm_threshold, settings.hard_trigger_threshold)
    if allocate(situation, settings).used >= (threshold - _NEAR_SHARE) * params.context_window:
        summary = largest_summary(scope.spec(), None, params.context_window)
        situation = with_savings(scope.history, settings, params, now, summary)
        situation = replace(situation, has_model=scope.model(params) is not None)
    attempted = memory.last_attempt
    return replace(
        situation,
        idle=params.idle,
        breaker_open=scope.process.breaker.is_open(time.monotonic()),
        failed_attempts=params.failed_attempts,
        ms_since_attempt=None if attempted is None else int((time.monotonic() - attempted) * 1000),
    )


def _in_shadow(
    decision: Decision, session_id: str | None, workspace: Workspace, warnings: Warnings
) -> Decision:
    if decision.strategy == "noop":
        return replace(decision, prewarm=False)
    line = {
        "timestamp": time.time_ns() // 1_000_000,
        "sessionId": session_id,
        "shadow": True,
        "strategy": decision.strategy,
        "reason": decision.reason,
        "estimatedTokensSaved": decision.saved,
    }
    stats.append_line(workspace, line, warnings)
    return Decision("noop", f"Shadow mode; the decision was '{decision.strategy}'. {decision.reason}")
