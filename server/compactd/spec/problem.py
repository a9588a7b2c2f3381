"""What is wrong with a spec, where, and the edits that would mend it."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from compactd.errors import closest
from compactd.text import head

# Where a value sits in the document: keys and list indexes from the root.
Location = tuple[str | int, ...]
Severity = Literal["error", "warning"]


class Span(NamedTuple):
    """Offsets in characters, in the text without its byte order mark."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def touches(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Replacement(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    title: str
    # In order, and not overlapping.
    edits: tuple[Replacement, ...]


class Problem(Struct, frozen=True):
    code: str
    message: str
    span: Span
    severity: Severity = "error"
    # What it is about. For a missing key, where that key belongs.
    location: Location = ()
    # The word that the text at `span` was probably meant to be.
    meant: str | None = None
    # Set where reading on past the problem has shown that the fix works.
    fix: Fix | None = None


def insertion(offset: int, text: str) -> Replacement:
    return Replacement(Span(offset, offset), text)


def edited(text: str, edits: Iterable[Replacement]) -> str:
    pieces, done = [], 0
    for span, new in edits:
        pieces += [text[done : span.start], new]
        done = span.end
    return "".join([*pieces, text[done:]])


def shown(text: str) -> str:
    """The user's text inside a message: short, on one line, with nothing invisible."""
    visible = (char if char.isprintable() else ascii(char)[1:-1] for char in head(text, 120))
    return f"'{''.join(visible)}'"


def guess(word: str, choices: Iterable[str]) -> tuple[str | None, str]:
    """The choice that `word` misspells, and a sentence that offers it."""
    meant = closest(unicodedata.normalize("NFKC", word[:100]), choices)
    return meant, f" Did you mean {shown(meant)}?" if meant else ""
