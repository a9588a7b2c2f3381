"""`rollback`: giving back what a compaction dropped."""

from compactd.api.params import RollbackParams
from compactd.api.results import RollbackResult
from compactd.errors import InputError, StoreError
from compactd.service.branches import branch_at, latest_branch
from compactd.service.scope import Scope, uninterrupted
from compactd.store.artifacts import write_artifacts
from compactd.store.model import INHERITED, Artifact


async def rollback(scope: Scope, params: RollbackParams) -> RollbackResult:
    async with scope.memory(params.session_id).lock:
        return await uninterrupted(lambda: _rollback(scope, params))


def _rollback(scope: Scope, params: RollbackParams) -> RollbackResult:
    archive, latest = scope.archive, latest_branch(scope, params.session_id)
    lineage = (
        branch_at(scope, params.checkpoint, "checkpoint").lineage if params.checkpoint else latest.lineage
    )
    if not lineage:
        raise InputError(f"sessionId: session '{params.session_id}' has no compaction to roll back")
    *earlier, checkpoint = lineage
    if checkpoint.session != params.session_id and checkpoint.id not in {each.id for each in latest.lineage}:
        raise InputError(f"checkpoint: '{checkpoint.id}' is not of session '{params.session_id}'")
    stubbed = {} if params.unpruned else archive.undo_of(checkpoint.id).stubbed
    messages = [
        stubbed.get(position, record.raw)
        for position, (entry, record) in enumerate(archive.load(checkpoint.entries))
        if entry.format != INHERITED
    ]
    target = checkpoint if params.undo else next(reversed(earlier), None)
    # Files that only later compactions wrote are emptied. Their data stays in those checkpoints.
    later = filter(None, {latest.session and latest.session.head, checkpoint.id})
    files = {
        a.path: Artifact(a.path, type(a.data)()) for each in later for a in archive.undo_of(each).artifacts
    }
    files |= {artifact.path: artifact for artifact in archive.undo_of(target.id).artifacts} if target else {}
    try:
        archive.move_head(params.session_id, target.id if target else None)
        write_artifacts(archive.database, files.values(), scope.warnings)
    except StoreError as error:
        scope.warnings.add(
            "store-unwritable", f"{error}; the messages are given, but nothing else is restored"
        )
    summary = target.summary if target else ""
    return RollbackResult(
        messages=messages, checkpoint=checkpoint.id, parent=checkpoint.parent, summary=summary
    )
