"""A text's lines, ended as both YAML 1.2 and editors end them: by LF, CRLF or CR, and nothing else."""

import bisect
import re
from typing import NamedTuple

from compactd.patterns import lazy_pattern
from compactd.spec.problem import Span

_BREAK = lazy_pattern(r"\r\n|\r|\n")


class YamlLine(NamedTuple):
    number: int
    start: int
    # Without its ending.
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" "))

    @property
    def is_blank(self) -> bool:
        """Also true of a comment."""
        return self.text.lstrip()[:1] in ("", "#")

    @property
    def content(self) -> Span:
        end = self.start + len(self.text.rstrip())
        return Span(min(end, self.end - len(self.text.lstrip())), end)

    def span(self, found: re.Match[str], group: int | str = 0) -> Span:
        return Span(self.start + found.start(group), self.start + found.end(group))


class YamlLines:
    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *(found.end() for found in _BREAK.finditer(text))]
        self.newline = first[0] if (first := _BREAK.search(text)) else "\n"

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, number: int) -> YamlLine:
        start = self._starts[number]
        end = self._starts[number + 1] if number + 1 < len(self) else len(self.text)
        return YamlLine(number, start, self.text[start:end].rstrip("\r\n"))

    def at(self, offset: int) -> YamlLine:
        return self[bisect.bisect_right(self._starts, offset) - 1]

    def above(self, line: YamlLine) -> YamlLine | None:
        """The nearest line above that is not blank."""
        earlier = (self[number] for number in reversed(range(line.number)))
        return next((other for other in earlier if not other.is_blank), None)

    def last_under(self, line: YamlLine, column: int) -> YamlLine:
        """The last of the lines after `line` that are indented past `column`, or `line` itself."""
        for number in range(line.number + 1, len(self)):
            if not (later := self[number]).is_blank:
                if later.indent <= column:
                    break
                line = later
        return line
