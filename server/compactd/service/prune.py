"""`prune`: archiving old calls and results, and giving stubs to stand for them."""

import asyncio

from msgspec.structs import asdict

from compactd.api.lifecycle import PruneParams, PruneResult
from compactd.api.results import Cost
from compactd.compaction.instructions import instruction_count
from compactd.compaction.size import ContextSize, measure
from compactd.compaction.trim import Trimming, count_trim, store, trimming_of
from compactd.lifecycle.edits import add_edits
from compactd.lifecycle.notices import notice
from compactd.lifecycle.trim_schedule import due_trim
from compactd.service.scope import Scope, uninterrupted


async def prune(scope: Scope, params: PruneParams) -> PruneResult:
    measured, trimming = await asyncio.to_thread(_choose, scope, params)
    conversation, live = measured.conversation, measured.live
    result = PruneResult(session_id=conversation.session_id, tokens_before=live.used, tokens_after=live.used)
    if trimming.trimmed.stubs:
        if params.gist == "model" and not params.reapply:
            trimming = await _with_gists(scope, params, trimming, result)
        trimming = await uninterrupted(lambda: _stored(scope, params, measured, trimming, result))
    add_edits(result, trimming.trimmed)
    return result


def _choose(scope: Scope, params: PruneParams) -> tuple[ContextSize, Trimming]:
    conversation = scope.conversation(params)
    trimmed_at = scope.memory(conversation.session_id).trimmed_at
    measured = measure(scope.history, scope.settings, params, conversation, trimmed_at)
    policy = due_trim(
        measured.live,
        scope.settings,
        force=params.force,
        reapply=params.reapply,
        cache_cold=params.cache_cold,
    )
    return measured, trimming_of(scope.history.archive, measured, policy)


def _stored(
    scope: Scope, params: PruneParams, measured: ContextSize, trimming: Trimming, result: PruneResult
) -> Trimming:
    """What the client is to apply."""
    session_id, trimmed, live = measured.conversation.name, trimming.trimmed, measured.live
    if not store(scope.history, params, session_id, trimming, scope.memory(measured.conversation.session_id)):
        return trimming_of(scope.history.archive, measured, live.policy.without_new_stubs())
    before, after = live.used, live.used_with(trimmed.records)
    result.session_id, result.tokens_after, result.tokens_saved = session_id, after, max(0, before - after)
    standing = instruction_count(scope.history, measured.conversation, measured.coverage, scope.one_shot)
    result.notice = notice(None, trimmed.stubs, before, after, standing)
    count_trim(scope.history, params, session_id, trimmed.stubs, before, after)
    return trimming


async def _with_gists(scope: Scope, params: PruneParams, trimming: Trimming, result: PruneResult) -> Trimming:
    from compactd.compaction.gists import with_gists
    from compactd.notes.asking import Asker
    from compactd.notes.model import ModelError

    if not (model := scope.model(params)):
        return trimming
    asker = Asker(model, params.deadline_ms / 1000)
    try:
        return await with_gists(trimming, asker, scope.settings.reserve_tokens)
    except ModelError as error:
        scope.warnings.add("model-failed", f"The gists are mechanical, since the model failed: {error}")
        return trimming
    finally:
        result.usage = Cost(**asdict(asker.usage))
