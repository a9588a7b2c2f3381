"""`kept`: the instructions, pins and summary that are in force."""

import asyncio

from compactd.api.compact import CompactParams
from compactd.api.continuity import KeptParams, KeptResult, StandingInstruction
from compactd.archive import choices
from compactd.compaction import redacted
from compactd.compaction.fit import dropped_in
from compactd.compaction.stored_notes import stored_notes
from compactd.errors import InputError
from compactd.service.compact import prepared_for
from compactd.service.scope import Scope, uninterrupted
from compactd.summary.instructions import in_force

_SHARED = ("session_id", "parent", "messages", "transcript_path", "format")


async def kept(scope: Scope, params: KeptParams) -> KeptResult:
    given = {name: getattr(params, name) for name in _SHARED if name in params.model_fields_set}
    if params.transcript_path is None:
        given.setdefault("messages", [])
    everything = CompactParams(**given, keep_recent_tokens=0)
    prepared = await asyncio.to_thread(prepared_for, scope, everything)
    session_id, lineage = prepared.conversation.session_id, prepared.conversation.branch.lineage
    standing = in_force(
        prepared.facts.requests, stored_notes(prepared).choice, dropped_in(scope.history.archive, prepared)
    )
    if dropped := params.drop:
        if not session_id or all(each.id != dropped for each in standing):
            raise InputError(f"drop: no instruction with the id '{dropped}' stands in this session")
        await uninterrupted(lambda: choices.drop_instruction(scope.history.database, session_id, dropped))
    # The context may hold another summary than the last checkpoint's, such as the host's own.
    shown = prepared.conversation.transcript.compaction
    summary = (shown and shown.summary) or (lineage[-1].summary.text if lineage else "")
    return KeptResult(
        instructions=[
            StandingInstruction(id=each.id, turn=each.turn, text=each.text)
            for each in standing
            if each.id != dropped
        ],
        pins=scope.history.pins(session_id, [*prepared.coverage.lineage, *lineage]),
        summary=redacted.text(summary),
    )
