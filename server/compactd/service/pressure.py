"""`plan` and `prune`: measuring a context that is filling up, and relieving it."""

import asyncio
import time
from dataclasses import replace

from compactd.api import results
from compactd.api.params import CacheParams, PlanParams, PruneParams
from compactd.api.results import PlanResult, PruneResult
from compactd.assemble.sizing import messages_tokens
from compactd.errors import StoreError
from compactd.lifecycle.plan import Decision, Situation, allocate, decide
from compactd.lifecycle.prune import Policy, Target, choose_targets
from compactd.service.assembly import Brief, default_budget
from compactd.service.conversation import Conversation, keep_tokens, read_conversation, source_file
from compactd.service.notes import choose_model
from compactd.service.scope import Scope, uninterrupted
from compactd.spec.resolve import resolve
from compactd.store import pruned, stats
from compactd.store.model import Segment
from compactd.summarize.asking import Asker
from compactd.summarize.gists import write_gists
from compactd.summarize.model import ModelError
from compactd.transcript.markers import stub_ref
from compactd.transcript.model import (
    Role,
    SystemMessage,
)

# Far from any threshold, what the remedies would free is not worth working out.
_NEAR_SHARE = 0.1


async def plan(scope: Scope, params: PlanParams) -> PlanResult:
    conversation = await asyncio.to_thread(_read, scope, params)
    situation = await asyncio.to_thread(_situation, scope, params, conversation)
    settings = scope.settings
    decision, allocation = decide(situation, settings), allocate(situation, settings)
    if settings.shadow:
        decision = await uninterrupted(lambda: _in_shadow(scope, conversation, decision))
    return PlanResult(
        strategy=decision.strategy,
        reason=decision.reason,
        estimated_tokens_saved=decision.saved,
        allocation=results.Allocation(**allocation._asdict()),
        used_tokens=allocation.used,
        prewarm=decision.prewarm,
        retry_after_ms=decision.retry_after_ms,
        settings=settings.model_dump(by_alias=True),
    )


async def prune(scope: Scope, params: PruneParams) -> PruneResult:
    conversation = await asyncio.to_thread(_read, scope, params)
    result = PruneResult(session_id=conversation.session_id)
    targets = await asyncio.to_thread(_targets, scope, params, conversation, params.force)
    if not targets:
        return result
    gists = await _gists(scope, params, targets, result) if params.gist == "model" else {}
    stubs = await asyncio.to_thread(
        lambda: [target.stub(gists.get(target.result.ref, "")) for target in targets]
    )
    session_id = result.session_id = conversation.session_id or f"anonymous-{conversation.records[0].key:x}"
    try:
        await uninterrupted(lambda: _archive(scope, params, conversation, session_id, targets))
    except StoreError as error:
        scope.warnings.add("store-unwritable", f"{error}; nothing is pruned that cannot be archived")
        return result
    scope.memory(conversation.session_id).pruned_at = conversation.records[-1].key
    for target, stub in zip(targets, stubs, strict=True):
        record, message = target.record, target.result
        result.edits.append(
            results.Edit(
                index=record.index,
                entry_id=record.entry_id,
                call_id=message.call_id,
                text=stub,
                ref=message.ref,
            )
        )
        before, after = (
            messages_tokens([m], conversation.meter) for m in (message, replace(message, text=stub))
        )
        result.tokens_saved += before - after
    return result


def _read(scope: Scope, params: CacheParams) -> Conversation:
    whole = read_conversation(scope, params)
    return whole.aligned(len(whole.records), redo=False)


def _targets(scope: Scope, params: CacheParams, conversation: Conversation, force: bool) -> list[Target]:
    settings, window = scope.settings, params.context_window
    history = conversation.summary_tokens + conversation.size(conversation.live)
    policy = Policy(
        keep_tokens(scope, params),
        conversation.meter,
        window,
        settings.protected_tools,
        params.cache_cold,
        pressed=force or (window is not None and history >= settings.hard_trigger_threshold * window),
    )
    return choose_targets(conversation.live, policy)


def _situation(scope: Scope, params: PlanParams, conversation: Conversation) -> Situation:
    process, settings, live = scope.process, scope.settings, conversation.live
    history = conversation.summary_tokens + conversation.size(live)
    prompts = [
        message
        for record in conversation.records
        for message in record.messages
        if isinstance(message, SystemMessage)
    ]
    attempted = scope.memory(conversation.session_id).last_attempt
    situation = Situation(
        window=params.context_window,
        history=history,
        system=params.system_tokens or messages_tokens(prompts, conversation.meter),
        tools=params.tool_tokens,
        reported=params.used_tokens,
        reported_is_stale=_is_stale(scope, conversation, (params.used_tokens or 0) - history),
        idle=params.idle,
        breaker_open=process.breaker.is_open(time.monotonic()),
        failed_attempts=params.failed_attempts,
        ms_since_attempt=None if attempted is None else int((time.monotonic() - attempted) * 1000),
    )
    threshold = min(settings.prewarm_threshold, settings.hard_trigger_threshold)
    if allocate(situation, settings).used < (threshold - _NEAR_SHARE) * params.context_window:
        return situation
    resolved = resolve(scope.workspace, None, scope.one_shot, scope.warnings)
    largest_summary = Brief(
        resolved, resolved.spec.reassemble.budget or default_budget(), params.context_window
    ).limit
    cut = max(conversation.cut(keep_tokens(scope, params)), conversation.first_live)
    leaving = history - conversation.size(conversation.records[cut:])
    return replace(
        situation,
        by_pruning=sum(target.saved for target in _targets(scope, params, conversation, force=True)),
        by_compacting=max(0, leaving - (largest_summary or 0)) if cut > conversation.first_live else 0,
        has_model=choose_model(scope, params) is not None,
    )


def _is_stale(scope: Scope, conversation: Conversation, unexplained: int) -> bool:
    """Usage comes with the model's replies, so it is stale until there is one since the context shrank."""
    records, compaction = conversation.records, conversation.transcript.compaction
    replies = [position for position, record in enumerate(records) if record.has(Role.ASSISTANT)]
    last_reply = replies[-1] if replies else -1
    pruned_at = scope.memory(conversation.session_id).pruned_at
    if any(record.key == pruned_at for record in records[max(last_reply, 0) :]):
        return any(record.pruned is not None for record in records)
    if compaction:
        return last_reply < compaction.position
    if not conversation.lineage:
        return False
    last = conversation.lineage[-1]
    if sum(not record.is_frame for record in records[conversation.first_new : last_reply + 1]) <= last.kept:
        return True
    # A host that chose its own cut kept a tail of unknown length.
    replied_at = records[last_reply].messages[-1].timestamp
    return (
        not last.kept
        and replied_at is not None
        and replied_at < last.created
        and unexplained >= last.saved > 0
    )


def _in_shadow(scope: Scope, conversation: Conversation, decision: Decision) -> Decision:
    if decision.strategy == "noop":
        return replace(decision, prewarm=False)
    line = {
        "timestamp": time.time_ns() // 1_000_000,
        "sessionId": conversation.session_id,
        "shadow": True,
        "strategy": decision.strategy,
        "reason": decision.reason,
        "estimatedTokensSaved": decision.saved,
    }
    stats.append_line(scope.workspace, line, scope.warnings)
    return Decision("noop", f"Shadow mode; the decision was '{decision.strategy}'. {decision.reason}")


async def _gists(
    scope: Scope, params: PruneParams, targets: list[Target], result: PruneResult
) -> dict[str, str]:
    outputs = {
        t.result.ref: f"{t.call.name} {t.call.target[:200]}\n{t.result.text}"
        for t in targets
        if not t.shortened
    }
    model = choose_model(scope, params)
    if not model or not outputs:
        return {}
    asker = Asker(model, params.deadline_ms / 1000)
    try:
        return await write_gists(outputs, asker, scope.settings.reserve_tokens)
    except ModelError as error:
        scope.warnings.add("model-failed", f"The gists are mechanical, since the model failed: {error}")
        return {}
    finally:
        result.usage = results.Cost(**vars(asker.usage))


def _archive(
    scope: Scope, params: PruneParams, conversation: Conversation, session: str, targets: list[Target]
) -> None:
    originals = {}
    for target in targets:
        # With its call, which tells a search what the output was of.
        records = [target.record] if target.asked_in is target.record else [target.asked_in, target.record]
        originals[target.result.ref] = Segment(
            conversation.transcript.format, [replace(r, stubbed=None) for r in records]
        )
    shown = [
        ref for record in conversation.live for message in record.shown if (ref := stub_ref(message.text))
    ]
    pruned.save_originals(scope.archive.database, session, source_file(scope, params), originals, shown)
