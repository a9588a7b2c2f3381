"""Quick fixes, by the problem's code. The first of each problem's is the likeliest."""

import re
from collections.abc import Callable, Iterator

from compactd.authoring import templates
from compactd.spec.document import Document
from compactd.spec.lines import Lines
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.problem import Edit, Fix, Location, Problem, Span, insertion, shown
from compactd.spec.rules import persist_paths
from compactd.spec.scalars import quoted, written
from compactd.spec.shape import TEXT_KEYS, choices_of, field_at, fields_at
from compactd.text import one_line

_Fixes = Iterator[Fix | None]
_BEFORE_A_KEY = re.compile(r" *(?:- +)?")


def fixes_for(document: Document, problem: Problem) -> list[Fix]:
    fixes = [problem.fix]
    if problem.meant:
        new = problem.meant if problem.code == "wrong-type" else written(problem.meant)
        fixes.append(Fix(f"Change to {shown(problem.meant)}", (Edit(problem.span, new),)))
    if method := _BY_CODE.get(problem.code):
        fixes += method(_Fixer(document, problem))
    return [fix for fix in fixes if fix]


class _Fixer:
    def __init__(self, document: Document, problem: Problem) -> None:
        self._document, self._lines = document, Lines(document.text)
        self._span, self._at, self._has_guess = problem.span, problem.location, bool(problem.meant)

    def remove_key(self) -> _Fixes:
        yield self._removal(f"Remove {shown(self._span.of(self._document.text))}", self._span.start)

    def remove_source(self) -> _Fixes:
        if self._document.values[self._at[:-1]].holds(self._span):
            line = self._lines.at(self._document.values[self._at[:-1]].start)
            # The only source must stay, or the spec would fall back to showing every extract.
            if line.text.lstrip().startswith("- ") and len(self._document.children(*self._at[:-2])) > 1:
                yield self._removal("Remove this source", line.content.start)

    def add_missing_keys(self) -> _Fixes:
        parent = self._at[:-1]
        if len(parent) != 2 or parent[0] != "extracts":
            return
        missing = [
            key
            for key, field in fields_at(parent).items()
            if field.is_required() and (*parent, key) not in self._document.keys
        ]
        values = {key: templates.usual_value(str(parent[-1]), key) for key in missing}
        if "strategy" in values and self._document.get(*parent, "match"):
            values["strategy"] = "mechanical"
        pairs = [f"{key}: {value}" for key, value in values.items()]
        yield self._addition(f"Add {', '.join(map(shown, missing))}", parent, pairs)

    def choose_value(self) -> _Fixes:
        if not self._has_guess and self._document.get(*self._at) is not None:
            for choice in choices_of(field_at(self._at)):
                yield self._replacement(f"Change to '{choice}'", self._at, choice)

    def quote(self) -> _Fixes:
        if self._at and field_at(self._at) and self._at[-1] in TEXT_KEYS:
            typed = self._span.of(self._document.text)
            is_inline = self._lines.at(self._span.start) == self._lines.at(
                self._document.keys[self._at].start
            )
            if is_inline and self._document.get(*self._at) is not None:
                yield self._replacement("Put the value in quotes", self._at, quoted(one_line(typed)))

    def use_model(self) -> _Fixes:
        yield self._replacement("Have a model write it", (*self._at, "strategy"), "llm")

    def use_mechanical_or_remove(self) -> _Fixes:
        yield from self.remove_key()
        if self._at[-1] == "match" or self._at[-2] in MECHANICAL_EXTRACTS:
            yield self._replacement("Make the extract mechanical", (*self._at[:-1], "strategy"), "mechanical")

    def add_source(self) -> _Fixes:
        path = persist_paths(self._document)[(*self._at, "persist")]
        item = templates.filled_in(templates.source_for(self._at, path)).split("\n")
        yield self._addition("Add a source for it", ("reassemble", "sources"), item)

    def move_to_state_folder(self) -> _Fixes:
        if self._at[-1] != "persist":
            return
        usual = templates.usual_value(str(self._at[-2]), "persist")
        if usual not in persist_paths(self._document).values():
            yield self._replacement(f"Change to {shown(usual)}", self._at, usual)

    def bound_critical(self) -> _Fixes:
        get = self._document.get
        critical = [at for at in self._document.children("extracts") if get(*at, "priority") == "critical"]
        caps = [get(*at, "maxTokens") for at in critical]
        total, budget = sum(cap for cap in caps if type(cap) is int), get("reassemble", "budget")
        if self._at == ("reassemble", "budget"):
            yield self._replacement(f"Raise the budget to {total}", self._at, str(total))
        elif (*self._at, "maxTokens") not in self._document.keys and budget > total:
            # Half of what is left, so that the other extracts still have room.
            share = max(1, (budget - total) // (2 * caps.count(None)))
            yield self._addition(f"Add 'maxTokens: {share}'", self._at, [f"maxTokens: {share}"])
        title = "Use 'overflow: fill', which can shrink critical extracts"
        if ("reassemble", "overflow") in self._document.keys:
            yield self._replacement(title, ("reassemble", "overflow"), "fill")
        else:
            yield self._addition(title, ("reassemble",), ["overflow: fill"])

    def _replacement(self, title: str, at: Location, new: str) -> Fix | None:
        span = self._document.values[at]
        return Fix(title, (Edit(span, new),)) if span.end > span.start else None

    def _addition(self, title: str, at: Location, new_lines: list[str]) -> Fix | None:
        """Lines at the end of a mapping or list. None in flow style, where lines mean nothing."""
        span = self._document.values[at]
        first = self._lines.at(span.start)
        is_bare = not span.of(self._document.text).startswith(("{", "[", "*"))
        if not is_bare or first.text[: span.start - first.start].strip():
            return None
        margin = self._lines.newline + " " * first.indent
        end = self._lines.at(span.end).end
        return Fix(title, (insertion(end, "".join(margin + line for line in new_lines)),))

    def _removal(self, title: str, start: int) -> Fix | None:
        """What begins at `start`, with the lines under it."""
        line = self._lines.at(start)
        before = line.text[: start - line.start]
        text, spans = self._document.text, self._document.values.values()
        if not _BEFORE_A_KEY.fullmatch(before) or any(
            s.start < start < s.end and text[s.start] in "{[" for s in spans
        ):
            return None
        last = self._lines.last_under(line, len(before))
        if self._document.keys.get(self._at) == self._span:
            # A list's dashes may stand level with its key.
            last = max(last, self._lines.at(self._document.values[self._at].end))
        if before.strip():
            return Fix(title, (Edit(Span(start - 1, last.end), ""),))
        end = self._lines[last.number + 1].start if last.number + 1 < len(self._lines) else last.end
        return Fix(title, (Edit(Span(line.start, end), ""),))


_BY_CODE: dict[str, Callable[[_Fixer], _Fixes]] = {
    "unknown-key": _Fixer.remove_key,
    "duplicate-key": _Fixer.remove_key,
    "missing-key": _Fixer.add_missing_keys,
    "wrong-value": _Fixer.choose_value,
    "wrong-type": _Fixer.quote,
    "unknown-extract": _Fixer.use_model,
    "mechanical-only": _Fixer.use_mechanical_or_remove,
    "dangling-source": _Fixer.remove_source,
    "unused-extract": _Fixer.add_source,
    "duplicate-persist": _Fixer.move_to_state_folder,
    "unsafe-path": _Fixer.move_to_state_folder,
    "critical-over-budget": _Fixer.bound_critical,
}
