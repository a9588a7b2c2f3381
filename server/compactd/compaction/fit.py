"""The third stage: the summary, within its budget."""

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.results import Pin
from compactd.archive.archive import Archive
from compactd.archive.history import History
from compactd.archive.model import own_start
from compactd.compaction.facts import facts_of
from compactd.compaction.observations import files_of, host_summary_of, tree_of
from compactd.compaction.prepare import Prepared
from compactd.notes.state import Notes
from compactd.summary.compose import RECALL_HINT, compose
from compactd.summary.facts.extraction import patterns_of
from compactd.summary.facts.match import has_timed_out
from compactd.summary.fitting.layout import Placed
from compactd.summary.fitting.section import Section
from compactd.summary.inputs import ModelNotes, Observations
from compactd.summary.sections.base import Viewpoint
from compactd.summary.sources import Sections


class Fitted(Struct, frozen=True):
    text: str
    tokens: int
    # What became of each section that had anything to show.
    placed: dict[str, Placed]
    # Each extract's artifact, and what made them.
    artifacts: dict[str, Section]
    sections: Sections
    pins: list[Pin]


def fit(
    history: History, prepared: Prepared, notes: Notes, recall_hint: str | None, has_client: bool
) -> Fitted:
    """`recall_hint` serves if the request has none."""
    spec, budget, meter = prepared.resolved.spec, prepared.budget, prepared.conversation.meter
    model_notes = ModelNotes(
        {name: note.value for name, note in notes.current.items()},
        notes.behind,
        notes.tell_the_story,
        notes.hold_inherited_summary,
        has_failed=bool(notes.failures),
        choice=notes.choice,
        thin=notes.thin,
    )
    observations = _observations(history, prepared, has_client)
    viewpoint = Viewpoint(
        prepared.facts, prepared.latest_facts, prepared.importance, model_notes, observations
    )
    hint = prepared.params.recall_hint or recall_hint or RECALL_HINT
    composed = compose(viewpoint, budget, meter, hint)
    tokens = meter(composed.text)
    if budget.limit is not None and tokens > budget.limit:
        message = (
            f"Critical artifacts make the summary {tokens:,} tokens, over the budget of {budget.limit:,}"
        )
        history.warnings.add("over-budget", message)
    if observations.pins and composed.placed["pins"].status != "kept":
        history.warnings.add("pins-over-budget", "The pins did not fit, and were cut. Shorten or remove some")
    for name, extract in spec.extracts.items():
        if extract.match and has_timed_out(prepared.facts, extract.match):
            message = f"The pattern of '{name}' passed its time limit, so later messages were not searched"
            history.warnings.add("pattern-timeout", message)
    artifacts = {name: composed.sections.artifact(name) for name in spec.extracts}
    return Fitted(composed.text, tokens, composed.placed, artifacts, composed.sections, [*observations.pins])


def dropped_in(archive: Archive, prepared: Prepared) -> frozenset[str]:
    """A fork, or a conversation that continues another, goes without what that one dropped."""
    sessions = {prepared.session_id, *(checkpoint.session for checkpoint in prepared.coverage.lineage)}
    return archive.dropped_instructions(sessions)


def _observations(history: History, prepared: Prepared, has_client: bool) -> Observations:
    conversation, params = prepared.conversation, prepared.params
    lineage = prepared.coverage.lineage
    continued = lineage[: own_start(lineage)]
    is_live = has_client and params.transcript_path is None
    return replace(
        files_of(history.database, prepared.resolved.spec, history.warnings),
        tree=tree_of(history.workspace, history.sieve, prepared.latest_facts, is_live),
        pins=[]
        if conversation.branch.fault
        else history.pins(prepared.session_id, prepared.coverage.lineage),
        dropped=dropped_in(history.archive, prepared),
        continued_turns=facts_of(history, continued, patterns_of(prepared.resolved.spec)).events.turn,
        host_summary=host_summary_of(conversation.transcript),
        bytes_kept_by_host=params.host_keeps_user_bytes,
    )
