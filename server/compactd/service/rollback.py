"""`rollback`: giving back what a compaction dropped."""

import asyncio

from compactd.api.archive import RollbackParams, RollbackResult
from compactd.archive.model import Artifact, Checkpoint
from compactd.archive.rollback import chosen, dropped_by, restore
from compactd.service.preview import made_again
from compactd.service.scope import Scope, uninterrupted


async def rollback(scope: Scope, params: RollbackParams) -> RollbackResult:
    async with scope.memory(params.session_id).lock:
        latest, lineage = await asyncio.to_thread(chosen, scope.history, params)
        target = next(reversed(lineage if params.undo else lineage[:-1]), None)
        summary, artifacts = await _restored(scope, target) if target else ("", [])
        archive, checkpoint = scope.history.archive, lineage[-1]
        messages = await asyncio.to_thread(dropped_by, archive, checkpoint, unpruned=params.unpruned)
        undone = [*filter(None, [latest.session and latest.session.head]), checkpoint.id]
        head = target.id if target else None
        await uninterrupted(lambda: restore(scope.history, params.session_id, undone, head, artifacts))
    return RollbackResult(
        messages=messages, checkpoint=checkpoint.id, parent=checkpoint.parent, summary=summary
    )


async def _restored(scope: Scope, target: Checkpoint) -> tuple[str, list[Artifact]]:
    if not target.summary:
        return await made_again(scope, target)
    return target.summary.text, (await asyncio.to_thread(scope.history.archive.undo_of, target.id)).artifacts
