"""`resume`: another conversation's handoff note, and a link to its lineage."""

import asyncio

from compactd.api.compact import CompactParams
from compactd.api.continuity import ResumeParams, ResumeResult
from compactd.archive import choices
from compactd.continuity.conversations import conversation_to_continue
from compactd.errors import InputError
from compactd.service.compact import compact
from compactd.service.scope import Scope, uninterrupted


async def resume(scope: Scope, params: ResumeParams) -> ResumeResult:
    database = scope.history.database
    await asyncio.to_thread(scope.history.catch_up)
    told = await asyncio.to_thread(
        conversation_to_continue, params.continues, [params.session_id], database, scope.history.sieve
    )
    earlier = told.conversation
    if earlier.session_id == params.session_id:
        raise InputError(f"continues: '{earlier.session_id}' is this conversation itself")
    handoff = CompactParams(
        session_id=earlier.session_id,
        transcript_path=str(earlier.path) if earlier.path else None,
        messages=None if earlier.path else [],
        format=earlier.format,
        context_window=params.context_window,
        keep_recent_tokens=0,
        skip_llm=True,
        handoff=True,
    )
    result = await compact(scope, handoff)
    if (session_id := params.session_id) and (checkpoint := result.checkpoint):
        await uninterrupted(lambda: choices.continue_from(database, session_id, checkpoint))
    return ResumeResult(text=result.note or "", continued=earlier.session_id, about=str(told))
