"""How far a transcript has been read, so that another process need not read its old records again.

Which records are the conversation is always worked out anew, since any new line may rewind it. If they still
have the ones that a bookmark was made for, the older of those are *skipped*: they keep their places and their
digests, and nothing else. So nothing here depends on how a file came to change.
"""

from collections.abc import Sequence
from typing import NamedTuple

from compactd.conversation.cut import cut_points
from compactd.conversation.handoffs import handed_off
from compactd.conversation.identity import Identity, digest_of
from compactd.conversation.model import (
    RECENT_RECORDS,
    HostMessage,
    Record,
    Role,
    SummaryMessage,
    ToolResult,
    Transcript,
)
from compactd.conversation.summaries import first_said
from compactd.hosts.gap import FileLines, Gap
from compactd.hosts.reading.blind_spots import NO_BLIND_SPOTS, BlindSpots, blind_spots
from compactd.hosts.registry import HOSTS
from compactd.text import Json


class Bookmark(NamedTuple):
    # Of the records that were archived.
    digests: list[int]
    # Reading goes on from here.
    position: int
    # By position, the records before it that count wherever they stand: the opening, system prompts, handoff
    # notes, and the last word of the directory. These are read again.
    landmarks: dict[int, Json]
    # The positions of the skipped records that are summaries, and that are none of the host's messages.
    summaries: list[int]
    unseen: list[int]
    blind_spots: BlindSpots
    gap: Gap | None

    def find_in(self, records: Sequence[Record]) -> int | None:
        """Where among them reading goes on. None if they have changed. With a gap, they lack the old ones."""
        position = self.position
        if not self.gap:
            return position if _digests(records[: len(self.digests)]) == self.digests else None
        wanted = self.digests[position:]
        starts = (n for n, record in enumerate(records) if digest_of(record.raw) == wanted[0])
        start = next(starts, len(records))
        return start if _digests(records[start : start + len(wanted)]) == wanted else None

    def skipped(self) -> list[Record]:
        """The landmarks among them are yet to be read."""
        records = [
            Record(None, [], 0, None, Identity(each, each, 0)) for each in self.digests[: self.position]
        ]
        for position in self.summaries:
            records[position].messages = [SummaryMessage()]
        for position in self.unseen:
            records[position].messages = [HostMessage(unseen=True)]
        for position, raw in self.landmarks.items():
            records[position].raw = raw
        return records


_START = Bookmark([], 0, {}, [], [], NO_BLIND_SPOTS, None)


def bookmark_at(
    transcript: Transcript, archived: int, last: Bookmark | None, lines: FileLines | None
) -> Bookmark | None:
    """None if there is nothing to skip. `last` is the one from which it was read, if any."""
    records, reader = transcript.records, HOSTS[transcript.format].reader
    last = last or _START
    # What the host has in its context must be read, and a stretch before. Its first cut may keep a tail.
    compaction = transcript.compaction
    end = min(archived, compaction.first_kept if compaction else archived - RECENT_RECORDS) - RECENT_RECORDS
    points = (last.position + point for point in cut_points(records[last.position :]))
    position = next((point for point in points if point <= end), last.position)
    if position <= (opening := first_said(records)[0]):
        return None
    passed = range(last.position, position)
    read = {n: records[n] for n in (*last.landmarks, *passed)}
    placed = (n for n in reversed(read) if any(message.directory for message in read[n].messages))
    preambles = [n for n, record in read.items() if record.is_preamble]
    lasting = [n for n in preambles if records[n].has(Role.SYSTEM)]
    if handed_off([*read.values()]):
        lasting += [n for n, record in read.items() if handed_off([record])]
    return Bookmark(
        [record.identity.digest for record in records[:archived]],
        position,
        {n: records[n].raw for n in sorted({*range(opening + 1), *lasting, next(placed, 0)})},
        [*last.summaries, *(n for n in preambles if n in passed)],
        [*last.unseen, *(n for n in passed if records[n].unseen)],
        blind_spots(records[last.position : position], reader, last.blind_spots),
        lines and lines.gap_between(opening, position, records, reader),
    )


def answers_earlier_call(records: Sequence[Record]) -> bool:
    """What a result means depends on its call."""
    messages = [message for record in records for message in record.messages]
    answered = {message.call_id for message in messages if isinstance(message, ToolResult)}
    return bool(answered - {"", *(call.id for message in messages for call in message.calls)})


def _digests(records: Sequence[Record]) -> list[int]:
    return [digest_of(record.raw) for record in records]
