"""A text as the rules read it.

A pass over a text for each rule would be most of a compaction's time. So a rule names *hints*, plain words in
lower case at which its matches begin, and one pass finds all of those.
"""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

Span = tuple[int, int]

# Colour codes as a terminal gets them, and as JSON and source code spell them.
_SPELT_ESCAPE = r"(?:u001[bB]|x1[bB]|033|e)\["
_COLOUR = rf"\x1b\[[0-?]*+[@-~]|\x1b\(B|\\{_SPELT_ESCAPE}[\d;]*+[mK]"
_ESCAPE = rf"\\(?:[nrt]|{_SPELT_ESCAPE})"
# Each is as long as what it stands for, so that positions stay.
_SPACES = {"\\n": " \n", "\\r": "  ", "\\t": "  "}

_CODE_CHARS = b"0123456789abcdefghijklmnopqrstuvwxyz_+~-"
_AS_X = bytes(ord("x") if byte in _CODE_CHARS else ord(" ") for byte in range(256))
_LONG_RUN = b"x" * 20
_LONGEST_IDENTIFIER = 200
_IDENTIFIER = r"""(?x) (?:
    (?:[A-Z]?[a-z]{2,14}+ | A[st] | By | I[dfns] | O[fnr] | [NT]o | Up) (?![a-z])
    | [A-Z]{1,14}+ (?![A-Za-z]) | [A-Z]{1,5} (?=[A-Z][a-z]{3}) | [_-]\d{1,4}+ (?![A-Za-z\d]) | [_+~-]++
)++"""


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Most patterns are never needed, and a hook's host waits for every one that is compiled."""
    return re.compile(pattern, re.ASCII | re.MULTILINE)


class Hints:
    def __init__(self, hints: Iterable[str]) -> None:
        self._hints = sorted(set(hints))
        self._finder = BytesAhoCorasick([*map(str.encode, self._hints)], implementation=Implementation.DFA)

    def in_text(self, lowered: bytes) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, start, _ in self._finder.find_matches_as_indexes(lowered, overlapping=True):
            found.setdefault(self._hints[number], []).append(start)
        return found


class Page:
    # Where in `text` each colour code was, and how many characters were gone by then.
    _cuts: Sequence[int] = ()
    _removed: Sequence[int] = (0,)

    def __init__(self, text: str, hints: Hints) -> None:
        escapes = set(compiled(_ESCAPE).findall(text)) if "\\" in text else ()
        if "\x1b" in text or (escapes and not all(escape in _SPACES for escape in escapes)):
            text = self._without_colours(text)
        for escape in escapes:
            text = text.replace(escape, _SPACES.get(escape, escape))
        self.text = text
        # Unlike `str.lower`, this never changes the length.
        self._bytes = text.encode("ascii", "replace").lower()
        self.lowered = self._bytes.decode("ascii")
        # Where each hint that it has begins.
        self.hints = hints.in_text(self._bytes)

    def _without_colours(self, text: str) -> str:
        cuts, removed = [], [0]
        for code in compiled(_COLOUR).finditer(text):
            cuts.append(code.start() - removed[-1])
            removed.append(removed[-1] + len(code[0]))
        self._cuts, self._removed = cuts, removed
        return compiled(_COLOUR).sub("", text)

    def in_original(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple(
            (
                start + self._removed[bisect.bisect_right(self._cuts, start)],
                end + self._removed[bisect.bisect_left(self._cuts, end)],
            )
            for start, end in spans
        )

    def line_at(self, position: int) -> Span:
        end = self.text.find("\n", position)
        return self.text.rfind("\n", 0, position) + 1, len(self.text) if end < 0 else end

    def places_of(self, hints: Iterable[str]) -> list[int]:
        return sorted([place for hint in hints if hint in self.hints for place in self.hints[hint]])

    def matches(self, pattern: str, hints: Iterable[str]) -> Iterator[Span]:
        """In `lowered`: those that begin at one of the hints, and not inside the one before."""
        end = 0
        for place in self.places_of(hints):
            if place >= end and (found := compiled(pattern).match(self.lowered, place)):
                end = found.end()
                yield place, end

    def lines_with(self, pattern: str, hints: Iterable[str]) -> list[Span]:
        lines: list[Span] = []
        for start, _ in self.matches(pattern, hints):
            if not lines or start >= lines[-1][1]:
                lines.append(self.line_at(start))
        return lines

    def lines_with_long_codes(self) -> list[Span]:
        """Those with 20 or more letters, digits and dashes in a row that are no ordinary identifier."""
        runs = self._bytes.translate(_AS_X) + b" "
        lines, end = [], 0
        while (start := runs.find(_LONG_RUN, end)) >= 0:
            end = runs.find(b" ", start)
            if end - start > _LONGEST_IDENTIFIER or not compiled(_IDENTIFIER).fullmatch(
                self.text, start, end
            ):
                lines.append(self.line_at(start))
                end = lines[-1][1]
        return lines
