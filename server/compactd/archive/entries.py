"""A record's line in the log, and a checkpoint's list of them."""

import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import compress
from operator import not_
from typing import Any, NamedTuple

from compactd.conversation.refs import ref_text


class Entry(NamedTuple):
    """A record's line in the log."""

    # It owns `span` refs from this one on: one for each message that its reader found in it.
    ref: int
    span: int
    format: str
    # From its `Identity`.
    digest: int
    name: int
    # How many equal records come before it on its branch.
    repeat: int
    # As `Record.is_preamble` was when it arrived, which only its request could tell.
    is_preamble: bool = False

    def owns(self, ref: int) -> bool:
        return self.ref <= ref < self.ref + self.span

    def ref_of(self, part: int) -> str:
        """A later reader may find more messages in it. Those share the last ref."""
        return ref_text(self.ref + min(part, self.span - 1))


class Hashes(NamedTuple):
    """Of a run of entries, less its preambles. Requests are compared with these."""

    digests: Sequence[int]
    names: Sequence[int]


class Entries(Sequence[Entry]):
    """In columns. A process holds those of a whole lineage, and objects would take four times the room."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        refs, spans, formats, digests, names, repeats, preambles = [*zip(*entries, strict=True)] or [()] * 7
        self._refs, self._spans, self._repeats = (array("i", each) for each in (refs, spans, repeats))
        self._digests, self._names = array("Q", digests), array("Q", names)
        self._formats, self._preambles = tuple(map(sys.intern, formats)), bytes(preambles)
        # How many it has, preambles aside.
        self.length = self._preambles.count(0)

    def __len__(self) -> int:
        return len(self._refs)

    def __iter__(self) -> Iterator[Entry]:
        return map(Entry, *self._columns(), map(bool, self._preambles))

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [*self][place]
        return Entry._make([*(column[place] for column in self._columns()), bool(self._preambles[place])])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entries) and vars(self) == vars(other)

    def _columns(self) -> tuple[Sequence[Any], ...]:
        return self._refs, self._spans, self._formats, self._digests, self._names, self._repeats

    def digests_among(self, wanted: Set[int]) -> Iterator[int]:
        return filter(wanted.__contains__, self._digests)

    @staticmethod
    def hashes(parts: Iterable["Entries"]) -> Hashes:
        digests, names = array("Q"), array("Q")
        for part in parts:
            for into, column in ((digests, part._digests), (names, part._names)):
                into.extend(
                    column if part.length == len(part) else compress(column, map(not_, part._preambles))
                )
        return Hashes(digests, names)
