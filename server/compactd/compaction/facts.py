"""The facts of archived messages. Each compaction goes on from those that the last one stored."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

from compactd.archive import resuming
from compactd.archive.history import History
from compactd.archive.model import Checkpoint, Segment, cited, segment_id
from compactd.compaction import redacted
from compactd.conversation.handoffs import without_notes
from compactd.conversation.model import RECENT_RECORDS, Message
from compactd.conversation.refs import Cited
from compactd.redaction.setting import rules_in_force
from compactd.spec.model import Match
from compactd.summary.facts.extraction import after
from compactd.summary.facts.match import name_of
from compactd.summary.facts.model import Facts


def facts_of(
    history: History, lineage: Sequence[Checkpoint], patterns: frozenset[Match], segment: Segment = ()
) -> Facts:
    """What the lineage's messages say, and then the segment's."""
    ids = [checkpoint.segment_id for checkpoint in lineage]
    ids += [segment_id([entry for entry, _ in segment])] if segment else []
    if not ids:
        return Facts()
    rules = history.sieve.generation, rules_in_force(), str(history.tools), sorted(map(name_of, patterns))
    # For the facts of no segment, of one, and so on.
    keys = list(accumulate(ids, resuming.key_of, initial=resuming.key_of(*rules)))
    known, facts = 0, Facts()
    if found := history.last_progress(keys):
        with suppress(ValueError):
            known, facts = keys.index(found[0]), Facts.load(found[1])
    is_complete, handoffs = True, {checkpoint.id for checkpoint in lineage if checkpoint.is_handoff}
    for position in range(known, len(ids)):
        records = _archived(history, lineage, position, facts) if position < len(lineage) else segment
        is_complete = is_complete and records is not None
        facts = after(facts, redacted.messages(without_notes(cited(records or ()), handoffs)), patterns)
    # A call's id may hold half a surrogate pair, and its arguments may nest too deep to be dumped.
    with suppress(ValueError, RecursionError):
        history.progress |= {keys[-1]: facts.dump()} if is_complete else {}
    return facts


def _archived(
    history: History, lineage: Sequence[Checkpoint], position: int, before: Facts
) -> Segment | None:
    """What a result means depends on its call, and a host may have cut between the two."""
    lead = lineage[position - 1].entries[-RECENT_RECORDS:] if before.events.awaiting else []
    records = history.load([*lead, *lineage[position].entries], before.directory)
    return records and records[len(lead) :]


def with_unarchived(facts: Facts, messages: Iterable[Message]) -> Facts:
    """And those of messages that have no refs yet."""
    return after(facts, redacted.messages(Cited("", message) for message in messages))
