"""The notes that a compaction starts from."""

from msgspec.structs import replace

from compactd.archive.model import segment_id
from compactd.compaction import redacted
from compactd.compaction.prepare import Prepared
from compactd.notes.state import Notes
from compactd.notes.task import tasks_of


def stored_notes(prepared: Prepared) -> Notes:
    """The notes as the archive has them."""
    lineage, again = prepared.coverage.lineage, prepared.coverage.superseded
    entries = [entry for entry, _ in prepared.segment]
    values = dict(lineage[-1].notes) if lineage else {}
    if again and again.focus == prepared.focus and again.segment_id == segment_id(entries):
        values |= again.notes
    tasks = tuple(
        replace(task, description=redacted.text(task.description), format=redacted.text(task.format))
        for task in tasks_of(prepared.resolved.spec, prepared.budget.limit, prepared.conversation.meter)
    )
    records = sum(checkpoint.length for checkpoint in lineage) + sum(
        not entry.is_preamble for entry in entries
    )
    earlier = prepared.facts.earlier
    return Notes(tasks, redacted.notes(values), records, earlier.ref if earlier else "")
