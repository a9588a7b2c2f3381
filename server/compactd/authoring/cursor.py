"""Where the cursor is in a spec, told by indentation alone, since half-typed YAML seldom parses."""

import re
from typing import NamedTuple

from msgspec import Struct, field

from compactd.patterns import lazy_pattern
from compactd.spec.lines import YamlLine, YamlLines
from compactd.spec.problem import Location, Span
from compactd.spec.shape import WORD_LISTS

_KEY = r"""(?P<key>"[^"]*+"|'[^']*+'|[^\s#:{\["'][^:#]*+)"""
_ENTRY = lazy_pattern(rf"(?P<indent> *+)(?P<dash>-(?: ++|$))?(?:{_KEY}:(?:\s++|$))?(?P<value>.*)")
_FLOW_TOKEN = lazy_pattern(r"""[{}\[\],:]|"(?:[^"\\]|\\.)*+"|'[^']*+'|[^\s{}\[\],:][^{}\[\],:]*+""")
_PROPERTIES = lazy_pattern(r"(?:[&!]\S*+\s*+)*+(?:#.*)?")
_REST_OF_KEY = lazy_pattern(r"[\w.-]*")
_REST_OF_VALUE = lazy_pattern(r"(?:\s*+[^\s#]++)*")
_REST_OF_FLOW_VALUE = lazy_pattern(r"(?:\s*+[^\s#,}\]]++)*")


class Cursor(Struct, frozen=True):
    line: YamlLine
    # The mapping or list that the cursor is in.
    parent: Location
    # The key whose value is being typed. None while a key is.
    key: str | None
    # What a completion replaces.
    word: Span
    # The other keys of that mapping.
    siblings: frozenset[str]
    # What stands after the word on its line.
    rest: str
    # Nothing follows the word, on its line or indented under it, so a whole block can go here.
    has_room: bool = False


class _Level(NamedTuple):
    # An item of a list counts as half a column in, since its dash may stand level with the list's key.
    depth: float
    location: Location
    # It has a value on its own line, so deeper lines continue that value.
    is_text: bool = False


class _Outline(Struct):
    keys: list[tuple[Location, int]] = []
    _open: list[_Level] = field(default_factory=lambda: [_Level(-1, ())])

    def enter(self, line: YamlLine, entry: re.Match[str]) -> Location | None:
        """The mapping that the line's key is in. None inside a value that spans lines."""
        depth = len(entry["indent"]) + (0.5 if entry["dash"] else 0)
        while self._open[-1].depth >= depth:
            self._open.pop()
        if self._open[-1].is_text:
            return None
        if entry["dash"]:
            self._open.append(_Level(depth, (*self._open[-1].location, line.number)))
        parent = self._open[-1].location
        if entry["key"]:
            location = (*parent, _bare(entry["key"]))
            is_text = not _PROPERTIES.fullmatch(entry["value"]) and not entry["value"].endswith(("{", "["))
            self._open.append(_Level(entry.start("key"), location, is_text))
            self.keys.append((location, line.number))
        return parent


def cursor_at(lines: YamlLines, offset: int) -> Cursor | None:
    """None in a comment, and in text that spans lines. An item's index is its line's number."""
    line, outline, parent = lines.at(offset), _Outline(), None
    column = min(offset, line.end) - line.start
    before = line.text[:column]
    if re.search(r"(?:^|\s)#", before):
        return None
    for other in (lines[number] for number in range(len(lines))):
        if other.number == line.number:
            parent = outline.enter(line, _entry(before if other.is_blank else line.text))
        elif not other.is_blank:
            outline.enter(other, _entry(other.text))
    if parent is None or (column < line.indent and not line.is_blank):
        return None
    entry = _entry(before)
    start, key = entry.start("value"), entry["key"] and _bare(entry["key"])
    if entry["value"].startswith(("{", "[")):
        return _in_flow(line, (*parent, key) if key else parent, start, column)
    end = _matched_to(_REST_OF_VALUE if key else _REST_OF_KEY, line.text, column)
    siblings = frozenset(
        str(at[-1]) for at, number in outline.keys if at[:-1] == parent and number != line.number
    )
    rest = line.text[end:].strip()
    has_room = not rest and lines.last_under(line, start) == line
    return Cursor(line, parent, key, Span(line.start + start, line.start + end), siblings, rest, has_room)


def _in_flow(line: YamlLine, location: Location, start: int, column: int) -> Cursor | None:
    """Inside `{ ... }` or `[ ... ]` on one line."""
    # For each open bracket: its location, its keys, and whether it is a list's.
    brackets: list[tuple[Location, set[str], bool]] = []
    key: str | None = None
    word = None
    for token in _FLOW_TOKEN.finditer(line.text, start, column):
        if token[0] in ("{", "["):
            here = (*brackets[-1][0], 0 if brackets[-1][2] else key or "") if brackets else location
            brackets.append((here, set(), token[0] == "["))
        elif token[0] in ("}", "]"):
            brackets = brackets[:-1]
        if not brackets:
            return None
        if token[0] == ":" and word and key is None:
            brackets[-1][1].add(key := _bare(word[0]))
        elif token[0] in ("{", "[", "}", "]", ","):
            key = None
        word = None if token[0] in tuple("{}[],:") else token
    parent, keys, is_list = brackets[-1]
    if is_list:
        if parent[-2:] not in WORD_LISTS:
            return None
        parent, key = parent[:-1], str(parent[-1])
    end = _matched_to(_REST_OF_FLOW_VALUE if key else _REST_OF_KEY, line.text, column)
    later = re.findall(r",\s*+(\w++):", line.text[end:].partition("}")[0])
    span = Span(line.start + (word.start() if word else column), line.start + end)
    return Cursor(line, parent, key, span, frozenset([*keys, *later]), line.text[end:].strip())


def _entry(text: str) -> re.Match[str]:
    entry = _ENTRY.match(text)
    assert entry
    return entry


def _matched_to(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _bare(key: str) -> str:
    return key.strip().strip("\"'")
