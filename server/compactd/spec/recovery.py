"""Reading on past syntax errors: mend a copy of the text, and keep the way back to the real offsets."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator

import yaml
from msgspec.structs import replace

from compactd import limits
from compactd.patterns import lazy_pattern
from compactd.spec.lines import YamlLine, YamlLines
from compactd.spec.problem import Fix, Location, Problem, Replacement, Span, edited
from compactd.spec.shape import ALL_KEYS, fields_at
from compactd.spec.slips import ODD_SPACES, likely_slips
from compactd.spec.tree import Node, Unreadable, compose

_MOST_ERRORS = 20
# Each guess is tried by parsing again, so a long text gets fewer.
_CHARACTERS_REPARSED = 500_000
_FEWEST_TRIES = 4
_ODDLY_INDENTED = lazy_pattern(rf"(?:^|(?<=\r)) *+([{ODD_SPACES}])", re.M)
# Two words and a colon are only an unknown key.
_KEY_AND_VALUE = lazy_pattern(r"(\w++)(?::\S| ++(?!\w*+:)[^\s#])")
_CONFLICT_MARKER = lazy_pattern(r"(?:^|(?<=\r))(?:<{7}|>{7}) [^\r\n]*", re.M)


class _Shift:
    """Takes an offset in an edited text back to the text before the edits."""

    def __init__(self, edits: tuple[Replacement, ...]) -> None:
        self._edits = edits
        growth = itertools.accumulate((len(new) - (end - start) for (start, end), new in edits), initial=0)
        self._starts = [edit.span.start + grown for edit, grown in zip(edits, growth, strict=False)]

    def back(self, offset: int) -> int:
        if (index := bisect.bisect_left(self._starts, offset) - 1) < 0:
            return offset
        (start, end), new = self._edits[index]
        into = offset - self._starts[index]
        return end + into - len(new) if into >= len(new) else min(start + into, end)


class Recovery:
    def __init__(self, text: str) -> None:
        self.problems: list[Problem] = []
        # Text that had to be left out.
        self.lost: list[Span] = []
        self._given = self._text = text
        self._shifts: list[_Shift] = []
        self._tries = max(_FEWEST_TRIES, _CHARACTERS_REPARSED // (len(text) + 1))

    def original(self, span: Span) -> Span:
        for shift in reversed(self._shifts):
            span = Span(shift.back(span.start), shift.back(span.end))
        return span

    def read(self) -> Node | Unreadable | None:
        """The tree of the mended text, or the error that could not be passed. Raises `Refused`."""
        if marker := _CONFLICT_MARKER.search(self._text):
            self.problems.append(Problem("syntax", "A merge conflict is unresolved.", Span(*marker.span())))
            return Unreadable("a merge conflict", marker.start())
        self._blank_out_forbidden()
        outcome = _attempt(self._text)
        while isinstance(outcome, Unreadable):
            lines = YamlLines(self._text)
            if self._tries <= 0 or len(self.problems) >= _MOST_ERRORS:
                self._report(_unexplained(lines, outcome))
                break
            outcome = self._mend(lines, outcome)
        return outcome

    def _blank_out_forbidden(self) -> None:
        forbidden = yaml.reader.Reader.NON_PRINTABLE
        for found in itertools.islice(forbidden.finditer(self._text), _MOST_ERRORS // 2):
            span, message = Span(*found.span()), f"YAML does not allow the character U+{ord(found[0]):04X}."
            self._report(Problem("syntax", message, span, fix=Fix("Remove it", (Replacement(span, ""),))))
        self._text = forbidden.sub(" ", self._text)

    def _mend(self, lines: YamlLines, error: Unreadable) -> Node | Unreadable | None:
        suspect, stopped = _suspect(lines, error), lines.at(error.offset)
        if best := self._furthest(lines, suspect, likely_slips(lines, suspect, stopped)):
            problem, outcome = best
            self._report(problem)
        else:
            self._report(unexplained := _unexplained(lines, error))
            cuts = [_cut(unexplained, span) for span in _stretches(lines, suspect, stopped)]
            rest = _cut(unexplained, Span(suspect.start, len(self._text)))
            best = self._furthest(lines, suspect, cuts)
            problem, outcome = best or (rest, _attempt(self._text[: suspect.start]))
            self.lost.append(self.original(problem.span))
        assert problem.fix
        self._text = edited(self._text, problem.fix.edits)
        self._shifts.append(_Shift(problem.fix.edits))
        return outcome

    def _furthest(
        self, lines: YamlLines, suspect: YamlLine, guesses: Iterable[Problem]
    ) -> tuple[Problem, Node | Unreadable | None] | None:
        """The guess that lets the parser read furthest, if any gets it past the suspect line."""
        best, best_score = None, (suspect.start, 0)
        for problem in guesses:
            if self._tries <= 0:
                break
            self._tries -= 1
            assert problem.fix
            outcome = _attempt(text := edited(self._text, problem.fix.edits))
            if isinstance(outcome, Unreadable):
                next_suspect = _suspect(YamlLines(text), outcome).content.start
                score = (lines.at(_Shift(problem.fix.edits).back(next_suspect)).start, 0)
            elif misplaced := _misplaced(outcome):
                score = (len(self._text) + 1, -misplaced)
            else:
                return problem, outcome
            if score > best_score and score[0] > problem.span.start:
                best, best_score = (problem, outcome), score
        return best

    def _report(self, problem: Problem) -> None:
        if fix := problem.fix:
            # A fix that rewrites text which the copy has already changed would put the copy's in its place.
            is_safe = all(span.of(self._text) == self.original(span).of(self._given) for span, _ in fix.edits)
            edits = tuple(Replacement(self.original(span), new) for span, new in fix.edits)
            fix = Fix(fix.title, edits) if is_safe else None
        self.problems.append(replace(problem, span=self.original(problem.span), fix=fix))


def _attempt(text: str) -> Node | Unreadable | None:
    try:
        root = compose(text)
    except Unreadable as error:
        return error
    # With odd spaces the text may parse, as a flat mapping of keys that nobody meant.
    if root and (odd := {found.start(1) for found in _ODDLY_INDENTED.finditer(text)}):
        pending = [root]
        for node in pending:
            if node.kind != "mapping" and node.span.start in odd:
                return Unreadable("the line starts with an odd space", node.span.start)
            pending += node.children if text[node.span.start : node.span.start + 1] != "*" else []
    # So may a line without its colon.
    for location, key in _keys(root):
        found = _KEY_AND_VALUE.match(text, key.span.start) if key.is_bare and key.text else None
        if found and found[1] in fields_at(location) and _begins_line(text, key.span.start):
            return Unreadable("a key has no colon", key.span.start)
    return root


def _begins_line(text: str, offset: int) -> bool:
    return text[:offset].rstrip(" -")[-1:] in ("", "\r", "\n")


def _places(node: Node | None, location: Location = ()) -> Iterator[tuple[Location, Node]]:
    """Each node where a spec has a mapping."""
    if node and (fields_at(location) or location == ("extracts",)):
        yield location, node
        pairs = zip(node.children[::2], node.children[1::2], strict=False) if node.kind == "mapping" else ()
        for key, value in pairs:
            yield from _places(value, (*location, key.text))
    elif node and node.kind == "list" and location == ("reassemble", "sources"):
        for index, item in enumerate(node.children):
            yield from _places(item, (*location, index))


def _keys(root: Node | None) -> Iterator[tuple[Location, Node]]:
    """Text that stands in place of a mapping counts as its key."""
    # Aliases can multiply them.
    return itertools.islice(
        (
            (location, key)
            for location, node in _places(root)
            for key in (node.children[::2] if node.kind == "mapping" else [node])
        ),
        limits.SPEC_NODES,
    )


def _misplaced(root: Node | None) -> int:
    """How many keys stand where they do not belong. Several indentations parse, and one is meant."""
    return sum(
        key.text in ALL_KEYS if location == ("extracts",) else key.text not in fields_at(location)
        for location, key in _keys(root)
        if key.text
    )


def _suspect(lines: YamlLines, error: Unreadable) -> YamlLine:
    line = lines.at(error.offset if error.opened is None else min(error.opened, error.offset))
    return (lines.above(line) or line) if line.is_blank and "tab" not in error.reason else line


def _unexplained(lines: YamlLines, error: Unreadable) -> Problem:
    line = _suspect(lines, error)
    start, end = line.content
    if lines.at(error.offset) == line and start < error.offset < end:
        start = error.offset
    return Problem("syntax", f"Not valid YAML: {error.reason}.", Span(start, end))


def _stretches(lines: YamlLines, suspect: YamlLine, stopped: YamlLine) -> list[Span]:
    """What could be left out: a line with all that is under it, or the line alone."""
    return list(
        dict.fromkeys(
            Span(line.start, last.end)
            for line in (suspect, stopped)
            for last in (lines.last_under(line, line.indent), line)
            if last.end > line.start
        )
    )


def _cut(problem: Problem, span: Span) -> Problem:
    return replace(problem, span=span, fix=Fix("", (Replacement(span, ""),)))
