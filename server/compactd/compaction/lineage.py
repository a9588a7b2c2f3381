"""Which of a branch's checkpoints lead up to a request, and what its next segment must hold."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from msgspec import Struct
from msgspec.structs import replace

from compactd.archive import log
from compactd.archive.alignment import Overlap, find_overlap
from compactd.archive.archive import Branch
from compactd.archive.entries import Entries, Entry
from compactd.archive.history import History
from compactd.archive.model import FORGOTTEN, INHERITED, Checkpoint, Logged, own_start
from compactd.compaction.conversation import Conversation
from compactd.conversation.markers import is_own_summary
from compactd.conversation.model import Record
from compactd.conversation.summaries import leading_summary
from compactd.text import common_start, one_line
from compactd.tokens.counting import estimate


class Coverage(Struct, frozen=True):
    # The checkpoints that are wholly on the request's branch.
    lineage: list[Checkpoint]
    # What else is on it, up to `first_new`. The next segment begins with these.
    carried: Sequence[Entry | Record] = ()
    # Positions in the request: the first record that is still in the context, and the first never seen
    # before.
    first_live: int = 0
    first_new: int = 0
    # The checkpoint after the lineage, when the request repeats it or branches from inside it.
    superseded: Checkpoint | None = None
    # The request stops short of the branch's end, without leaving it.
    is_behind: bool = False


def place(conversation: Conversation, end: int, *, redo: bool) -> Coverage:
    """Place `records[:end]`.

    With `redo`, a checkpoint that ends where they do is opened, to be made again.
    """
    stored = conversation.branch.lineage
    start = own_start(stored)
    if not (earlier := conversation.continued or stored[:start]):
        return _place(conversation, stored, end, redo)
    # No request holds the messages of the conversation that it continues, so only the rest are compared.
    ids = {checkpoint.id for checkpoint in earlier}
    own = [checkpoint for checkpoint in stored[start:] if checkpoint.id not in ids]
    follows = not own or own[0].parent == earlier[-1].id
    # The work may have come back to the conversation in which it began.
    handed_on = [each for each in earlier if follows and each.session == conversation.session_id]
    coverage = _place(conversation, [*handed_on, *own], end, redo)
    later = [checkpoint for checkpoint in coverage.lineage if checkpoint.id not in ids]
    if handed_on and not later:
        compacted = [checkpoint for checkpoint in handed_on if not checkpoint.is_handoff]
        coverage = replace(coverage, first_live=_place(conversation, compacted, end, False).first_live)
    if follows:
        return replace(coverage, lineage=[*earlier, *later])
    # It was compacted before it took up the handoff, and those messages now come after that.
    carried = [*(entry for checkpoint in later for entry in checkpoint.entries), *coverage.carried]
    return replace(coverage, lineage=[*earlier], carried=carried, superseded=None)


def _place(conversation: Conversation, lineage: list[Checkpoint], end: int, redo: bool) -> Coverage:
    stranded = _stranded(conversation.branch)
    parts = [*(checkpoint.entries for checkpoint in lineage), stranded]
    line = Entries.hashes(parts)
    ends = list(accumulate(checkpoint.length for checkpoint in lineage))
    positions = [n for n, record in enumerate(conversation.records[:end]) if not record.is_preamble]
    sent = [conversation.records[position] for position in positions]
    overlap = find_overlap(line, [*ends, len(line.digests)], sent, is_whole=conversation.is_whole)
    if overlap:
        coverage = _along(
            overlap, lineage, parts, positions, redo and overlap.pairs[-1].sent == len(sent) - 1
        )
    elif sent and conversation.is_whole:
        coverage = Coverage([])
    elif redo and lineage and not (sent or stranded or _inherited(conversation, Coverage(lineage))):
        coverage = Coverage(lineage[:-1], lineage[-1].entries, first_new=end, superseded=lineage[-1])
    else:
        coverage = Coverage(lineage, stranded)
    return replace(coverage, first_live=max(coverage.first_live, conversation.host_first_kept))


def summary_tokens(conversation: Conversation, coverage: Coverage) -> int:
    """The size of the summary that the context starts with."""
    last = coverage.lineage[-1].summary.text if coverage.lineage else ""
    return conversation.meter.scaled(estimate([stated_summary(conversation) or last]))


def next_segment(
    history: History, conversation: Conversation, coverage: Coverage, end: int, directory: str
) -> list[Logged]:
    """The records that a compaction of `records[:end]` archives, each with its refs.

    `directory` is the one in which the lineage ends.
    """
    stranded = {logged.entry: logged for logged in conversation.branch.stranded}
    stored = [item for item in coverage.carried if isinstance(item, Entry) and item not in stranded]
    loaded = stranded | dict(zip(stored, history.load(stored, directory) or (), strict=False))
    items = chain(coverage.carried, conversation.records[coverage.first_new : end])
    pending = [
        (item.format, loaded[item].record)
        if isinstance(item, Entry)
        else (conversation.transcript.format, item)
        for item in items
        if not isinstance(item, Entry) or item in loaded
    ]
    if (summary := _inherited(conversation, coverage)) and all(
        record.raw != summary for _, record in pending
    ):
        pending.insert(0, (INHERITED, log.inherited_record(summary)))
    digests = {record.identity.digest for _, record in pending}
    seen = Counter(digest for each in coverage.lineage for digest in each.entries.digests_among(digests))
    wanted = []
    for format_name, record in pending:
        # A system prompt comes with every request, and is logged once.
        wanted.append(
            log.unnumbered(record, format_name, 0 if record.is_preamble else seen[record.identity.digest])
        )
        seen[record.identity.digest] += 1
    entries = history.archive.numbered(wanted, offline=conversation.branch.fault is not None)
    return [Logged(entry, record) for entry, (_, record) in zip(entries, pending, strict=True)]


def _along(
    overlap: Overlap,
    lineage: list[Checkpoint],
    parts: Sequence[Entries],
    positions: Sequence[int],
    redo: bool,
) -> Coverage:
    """`parts` are the entries of each checkpoint, and `positions` those of the records that were compared."""
    ends = list(accumulate(checkpoint.length for checkpoint in lineage))
    merged, last = overlap.merged, overlap.pairs[-1]
    unchanged = common_start(merged, range(len(merged)))
    redo = redo and unchanged == len(merged)
    kept = (bisect_left if redo else bisect_right)(ends, unchanged)
    start = ends[kept - 1] if kept else 0
    superseded = next(iter(lineage[kept:]), None)
    first_new = positions[last.sent] + 1
    if redo and superseded and ends[kept] == unchanged:
        carried: Sequence[Entry | Record] = superseded.entries
    else:
        groups = list(_with_preambles(parts[kept:]))
        carried = [
            each
            for item in merged[start:]
            for each in (groups[item - start] if isinstance(item, int) else [item])
        ]
    summarised = bisect_left(overlap.pairs, start, key=lambda pair: pair.archived)
    first_live = positions[overlap.pairs[summarised - 1].sent] + 1 if summarised else 0
    length = parts[-1].length + (ends[-1] if ends else 0)
    is_behind = last.sent == len(positions) - 1 and last.archived < length - 1
    return Coverage(lineage[:kept], carried, first_live, first_new, superseded, is_behind)


def _with_preambles(parts: Sequence[Sequence[Entry]]) -> Iterator[list[Entry]]:
    """Each entry that is no preamble, behind the preambles that lead up to it."""
    group = []
    for entry in (entry for entries in parts for entry in entries):
        group.append(entry)
        if not entry.is_preamble:
            yield group
            group = []


def _stranded(branch: Branch) -> Entries:
    """The stranded records, less those that the process which overtook them has archived too."""
    logged = [each for each in branch.stranded if not each.entry.is_preamble]
    if not logged:
        return Entries()
    line = Entries.hashes(checkpoint.entries for checkpoint in branch.lineage)
    ends = list(accumulate(checkpoint.length for checkpoint in branch.lineage))
    overlap = find_overlap(line, ends, [record for _, record in logged], is_whole=False)
    return Entries(each for each, _ in (logged[overlap.pairs[-1].sent + 1 :] if overlap else branch.stranded))


def stated_summary(conversation: Conversation) -> str:
    compaction = conversation.transcript.compaction
    given = conversation.previous_summary or leading_summary(conversation.records)
    return given or (compaction.summary if compaction else "")


def _inherited(conversation: Conversation, coverage: Coverage) -> str:
    """A summary of messages that are neither in the request nor in the archive."""
    dropped_by_host = conversation.records[: conversation.host_first_kept]
    if coverage.first_new or any(not record.is_preamble for record in dropped_by_host):
        # The messages are here, unless the transcript itself begins with a summary.
        summary = "" if coverage.lineage else leading_summary(conversation.records)
    else:
        summary = stated_summary(conversation)
    if summary in ("", FORGOTTEN):
        return ""
    known = [
        checkpoint.summary for checkpoint in reversed([*conversation.continued, *conversation.branch.lineage])
    ]
    if not is_own_summary(summary):
        return "" if any(each.text == summary for each in known) else summary
    if not all(known):
        # One was withdrawn, so there is no telling. Inheriting it could bring back what was forgotten.
        return ""
    flat = one_line(summary)
    return "" if any(one_line(each.text) in flat for each in known) else summary
