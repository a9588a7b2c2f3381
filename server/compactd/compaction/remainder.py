"""The pins and artifacts that a context lacks."""

from msgspec.structs import replace

from compactd.api.results import Pin
from compactd.archive.history import History
from compactd.archive.model import Checkpoint
from compactd.compaction import redacted
from compactd.compaction.facts import facts_of
from compactd.compaction.observations import files_of
from compactd.memo import Memo
from compactd.redaction.setting import rules_in_force
from compactd.spec.resolve import ResolvedSpec
from compactd.summary.budget import Budget, default_budget
from compactd.summary.compose import remainder
from compactd.summary.facts.extraction import patterns_of
from compactd.summary.importance import Importance
from compactd.summary.inputs import ModelNotes
from compactd.summary.sections.base import Viewpoint
from compactd.summary.sources import built_in_names
from compactd.tokens.counting import Meter

# The context has moved on since the last compaction, and its summary has told the story up to there.
_NEVER_LACKING = ("now", "story")


class _Given(Memo[str, tuple[object, str]]):
    """By session: what its text last depended on, and the text."""

    def __init__(self) -> None:
        super().__init__(1024)


def lacking(
    history: History,
    session_id: str | None,
    resolved: ResolvedSpec,
    lineage: list[Checkpoint],
    pins: list[Pin],
) -> str:
    """Other sessions keep adding to shared files. Following them would cost this one its prompt cache."""
    given = history.cache(_Given) if session_id is not None else _Given()
    basis = resolved, lineage[-1].id if lineage else None, pins, rules_in_force()
    last_basis, text = given.get(session_id or "") or (None, "")
    if last_basis != basis or not text:
        text = _lacking(history, resolved, lineage, pins)
        given[session_id or ""] = basis, text
    return text


def _lacking(history: History, resolved: ResolvedSpec, lineage: list[Checkpoint], pins: list[Pin]) -> str:
    spec, last = resolved.spec, lineage[-1] if lineage else None
    names, paths = set(spec.extracts), {source.source for source in spec.sources}
    if last:
        present = {*last.shown, *built_in_names(spec).intersection(_NEVER_LACKING)}
    else:
        # Before any compaction the context has the whole conversation, and lacks only what others shared.
        present = {name for name in names if spec.extracts[name].scope != "project"} | paths
    files = paths - {extract.persist for extract in spec.extracts.values()}
    pins = [pin for pin in pins if f"pin {pin.id}" not in present]
    if present >= names | files and not pins:
        return ""
    notes, length = (
        redacted.notes(last.notes) if last else {},
        sum(checkpoint.length for checkpoint in lineage),
    )
    facts = facts_of(history, [] if present >= names else lineage, patterns_of(spec))
    model_notes = ModelNotes(
        {name: note.value for name, note in notes.items()},
        behind=[name for name, note in notes.items() if note.records_read < length],
    )
    observations = replace(files_of(history.database, spec, history.warnings), pins=pins)
    viewpoint = Viewpoint(facts, facts, Importance(""), model_notes, observations, is_past=True)
    budget = Budget(resolved, spec.reassemble.budget or default_budget())
    return remainder(viewpoint, budget, Meter(last.margin) if last else Meter(), present)
