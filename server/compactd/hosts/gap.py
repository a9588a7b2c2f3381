"""The old lines of a file that a bookmark lets a reader leave out, where its host allows that."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from compactd.conversation.identity import digest_of
from compactd.conversation.loose import as_mapping
from compactd.conversation.model import Record
from compactd.errors import Warnings
from compactd.hosts.reading.base import Reader, Subagent
from compactd.hosts.reading.entries import opened
from compactd.hosts.reading.lines import Lines, Place, Places
from compactd.text import Json, strings

_LONGEST_ID = 100


class Gap(NamedTuple):
    # It starts after the conversation's opening, at this byte.
    start: int
    end: Place
    # Hashes of the ids of its lines.
    ids: list[int]
    # The versions of the sub-agents whose work is all in it.
    agents: list[str]

    def lines_around(self, path: Path, warnings: Warnings) -> "FileLines | None":
        """None if the file has changed before its end."""
        with opened(path) as file:
            entries = (lines := Lines()).read_around(path, file, self.start, self.end, warnings)
        return FileLines(entries, lines.places_of(entries), self) if entries else None


class FileLines(NamedTuple):
    """Where in its file a transcript's records came from."""

    # Those that were parsed, with the place before each; and the gap that they leave.
    entries: list[Json]
    places: Places
    gap: Gap | None = None
    agents: Sequence[Subagent] = ()
    # Each record's entry. 0 if it is from another file, or was skipped.
    indexes: Sequence[int] = ()

    def name_the_gap(self, known: int, reader: Reader) -> bool:
        """Whether a line after the first `known` records does, as by rewinding into it or repeating it."""
        new = self.entries[max(self.indexes[:known]) + 1 :]
        linked = (entry for entry in new if any(reader.own_ids(entry) or ()))
        texts = {text for entry in linked for text in strings(entry) if len(text) <= _LONGEST_ID}
        return self.gap is not None and not set(map(digest_of, texts)).isdisjoint(self.gap.ids)

    def gap_between(self, opening: int, position: int, records: list[Record], reader: Reader) -> Gap | None:
        """For the records after the first of these positions and before the second."""
        earlier, places = self.gap, self.places
        first = bisect_left(places, (earlier.start,)) if earlier else max(self.indexes[: opening + 1]) + 1
        last = min(filter(None, self.indexes[position:]), default=0)
        if not first <= last < len(places) or reader.own_ids({}) is None:
            return None
        ids = (each for entry in self.entries[first:last] for each in reader.own_ids(as_mapping(entry)) or ())
        working = {message.agent for record in records[position:] for message in record.messages}
        settled = [agent.version for agent in self.agents if agent.name not in working]
        return Gap(
            earlier.start if earlier else places[first][0],
            places[last],
            [*(earlier.ids if earlier else ()), *map(digest_of, filter(None, ids))],
            # A request may leave out the newest records, and those may be any agent's.
            settled if len(records) == len(self.indexes) else earlier.agents if earlier else [],
        )
