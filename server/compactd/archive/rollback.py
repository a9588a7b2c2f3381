"""Taking a compaction back. Nothing is deleted, so it can be repeated and undone."""

from collections.abc import Sequence

from compactd.api.archive import RollbackParams
from compactd.archive.archive import Archive, Branch
from compactd.archive.artifacts import write_artifacts
from compactd.archive.history import History
from compactd.archive.model import INHERITED, Artifact, Checkpoint
from compactd.errors import InputError, StoreError
from compactd.text import Json


def dropped_by(archive: Archive, checkpoint: Checkpoint, *, unpruned: bool) -> list[Json]:
    """The host's own messages: as it sent them, or with the originals of their stubs."""
    stubbed = {} if unpruned else archive.undo_of(checkpoint.id).stubbed
    return [
        stubbed.get(position, record.raw)
        for position, (entry, record) in enumerate(archive.load(checkpoint.entries))
        if entry.format != INHERITED and not record.unseen
    ]


def chosen(history: History, params: RollbackParams) -> tuple[Branch, list[Checkpoint]]:
    """The session's latest branch, and the lineage of the checkpoint that is meant."""
    latest = history.latest_branch(params.session_id)
    lineage = (
        history.branch_at(params.checkpoint, "checkpoint").lineage if params.checkpoint else latest.lineage
    )
    if not lineage:
        raise InputError(f"sessionId: session '{params.session_id}' has no compaction to roll back")
    checkpoint = lineage[-1]
    if checkpoint.session != params.session_id and checkpoint.id not in {each.id for each in latest.lineage}:
        raise InputError(f"checkpoint: '{checkpoint.id}' is not of session '{params.session_id}'")
    return latest, lineage


def restore(
    history: History, session: str, undone: Sequence[str], head: str | None, artifacts: Sequence[Artifact]
) -> None:
    """Files that only the `undone` checkpoints wrote are emptied. Their data stays in those checkpoints."""
    archive, warnings = history.archive, history.warnings
    files = {
        a.path: Artifact(a.path, type(a.data)()) for each in undone for a in archive.undo_of(each).artifacts
    }
    files |= {artifact.path: artifact for artifact in artifacts}
    try:
        archive.move_head(session, head)
        write_artifacts(archive.database, files.values(), warnings, history.sieve.generation)
    except StoreError as error:
        warnings.add("store-unwritable", f"{error}; the messages are given, but nothing else is restored")
