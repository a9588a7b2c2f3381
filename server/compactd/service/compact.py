"""`compact`: prepare, refine, fit and commit."""

import asyncio
import time
from contextlib import suppress

from compactd.api.compact import CompactParams, CompactResult, DidCompact, WillCompact
from compactd.archive.commits import Conflict
from compactd.compaction import results
from compactd.compaction.commit import commit, commit_trim
from compactd.compaction.fit import Fitted, fit
from compactd.compaction.instructions import instruction_count
from compactd.compaction.prepare import Prepared, prepare
from compactd.compaction.stored_notes import stored_notes
from compactd.conversation.handoffs import note_text
from compactd.errors import StoreError
from compactd.notes.backends.lent import ReplyWanted
from compactd.notes.state import Notes
from compactd.service.scope import ConnectedClient, Scope, uninterrupted

# Each conflict means that another process has committed, so only a very busy session needs many.
_ATTEMPTS = 30


async def compact(scope: Scope, params: CompactParams) -> CompactResult:
    deadline, announcer = (
        time.monotonic() + params.deadline_ms / 1000,
        _Announcer(None if params.handoff else scope.process.host),
    )
    # Within a process, waiting spares the second compaction a conflict, and so a model call.
    async with scope.memory(params.session_id).lock:
        for _ in range(_ATTEMPTS):
            with suppress(Conflict):
                result = await attempt(scope, params, deadline, announcer)
                break
        else:
            raise StoreError(f"Other processes compacted the session {_ATTEMPTS} times meanwhile; try again")
    if params.handoff:
        result.note = note_text(str(scope.workspace.root), result.checkpoint, result.summary)
    elif (
        result.strategy not in ("noop", "prune")
        and scope.process.one_shot.get(scope.workspace, "") == scope.one_shot
    ):
        del scope.process.one_shot[scope.workspace]
    announcer.end(result)
    return result


class _Announcer:
    """Tells the client that a compaction has begun and ended: once, however often it is tried."""

    def __init__(self, host: ConnectedClient | None) -> None:
        self._host = host
        self._session_id: str | None = None

    def begin(self, prepared: Prepared) -> None:
        if self._host and self._session_id is None:
            self._session_id, spec = prepared.session_id, results.spec_name(prepared)
            coming = WillCompact(session_id=self._session_id, spec=spec, tokens_before=prepared.before)
            self._host.notify("willCompact", coming.dump())

    def end(self, result: CompactResult) -> None:
        if self._host and self._session_id is not None:
            done = DidCompact.model_validate(dict(result) | {"session_id": self._session_id})
            self._host.notify("didCompact", done.dump())


async def attempt(
    scope: Scope, params: CompactParams, deadline: float, announcer: _Announcer | None
) -> CompactResult:
    """A preview has no announcer, and stores nothing. Raises `Conflict`."""
    history, process = scope.history, scope.process
    scope.report("Reading the conversation", 0)
    prepared = await asyncio.to_thread(prepared_for, scope, params)
    conversation, memory = prepared.conversation, scope.memory(prepared.conversation.session_id)

    def fit_with(notes: Notes) -> Fitted:
        return fit(history, prepared, notes, process.options.recall_hint, process.host is not None)

    if announcer:
        memory.last_attempt = time.monotonic()
    if prepared.declined:
        return results.declined(prepared, prepared.declined)
    if prepared.only_trims:
        standing = await asyncio.to_thread(
            instruction_count, history, conversation, prepared.coverage, scope.one_shot
        )
        trim = results.trimmed(prepared, standing)
        return (
            await uninterrupted(lambda: commit_trim(history, prepared, trim, memory)) if announcer else trim
        )

    # The summary is fitted before the model is asked too, since it may not be worth the model's time.
    notes = stored_notes(prepared)
    fitted = await asyncio.to_thread(fit_with, notes)
    if reason := prepared.objection_to(fitted.tokens):
        return results.declined(prepared, reason)
    if announcer:
        announcer.begin(prepared)
    elif not params.skip_llm and prepared.cut:
        memory.previewed_to = conversation.records[prepared.cut - 1].identity
    if model := scope.model(params) if notes.tasks and not params.skip_llm else None:
        # A hook starts without all that asking a model takes.
        from compactd.compaction.refine import refine
        from compactd.notes.asking import Asker

        asker = Asker(model, max(0, round(deadline - time.monotonic(), 1)))
        try:
            notes = await refine(history, scope.settings, prepared, notes, asker, scope.report)
        except ReplyWanted as wanted:
            return results.asking(prepared, wanted.request)
        if asker.usage.requests:
            failed = len(notes.failures) == len(notes.tasks)
            process.breaker = process.breaker.after(failed=failed, now=time.monotonic())
        fitted = await asyncio.to_thread(fit_with, notes)

    if reason := prepared.objection_to(fitted.tokens):
        result = results.declined(prepared, reason, notes.usage)
    else:
        result = results.summarised(prepared, notes, fitted, with_data=not announcer)
        if announcer and prepared.trimming:
            result = await uninterrupted(lambda: commit_trim(history, prepared, result, memory))
        if announcer and result.strategy != "noop":
            result.checkpoint = await uninterrupted(lambda: commit(history, prepared, notes, fitted, result))
    if announcer:
        memory.last_attempt, memory.previewed_to = time.monotonic(), None
    return result


def prepared_for(scope: Scope, params: CompactParams) -> Prepared:
    resolved, conversation = scope.spec(params.spec), scope.conversation(params)
    memory = scope.memory(conversation.session_id)
    return prepare(scope.history, scope.settings, params, resolved, conversation, memory)
