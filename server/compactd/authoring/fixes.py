"""Quick fixes, by the problem's code. The first of each problem's is the likeliest.

Two rules hold for all of them. A fix loses none of the author's text but the one wrong word: what has to go
is commented out. And a fix is tried before it is offered, so that none brings an error or leaves its own.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from compactd.authoring import templates
from compactd.patterns import lazy_pattern
from compactd.spec.defaults import title_of, usual_path
from compactd.spec.globs import looks_like_glob
from compactd.spec.lines import YamlLine, YamlLines
from compactd.spec.locations import BUILT_IN
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.parse import parse_from
from compactd.spec.parsed import ParsedSpec
from compactd.spec.problem import Fix, Location, Problem, Replacement, Span, edited, insertion, shown
from compactd.spec.quoting import COMMENT, QUOTE_IT, as_block
from compactd.spec.rules import persist_paths
from compactd.spec.scalars import in_quotes, quoted, written
from compactd.spec.shape import TEXT_KEYS, choices_of, field_at, fields_at

_Fixes = Iterator[Fix | None]
# A source dangles, say, because `extracts` is misspelt. Acting on that would undo sound work.
_MAY_FOLLOW_FROM_AN_ERROR = {"dangling-source", "unused-extract", "nothing-to-remove"}
_BEFORE_A_KEY = lazy_pattern(r" *(?:- +)?")


def fixes_for(parsed: ParsedSpec, problem: Problem) -> list[Fix]:
    if problem.code in _MAY_FOLLOW_FROM_AN_ERROR and parsed.spec is None:
        return []
    fixes = [problem.fix]
    if problem.meant:
        new = problem.meant if problem.code == "wrong-type" else written(problem.meant)
        fixes.append(Fix(f"Change to {shown(problem.meant)}", (Replacement(problem.span, new),)))
    if method := _BY_CODE.get(problem.code):
        fixes += method(_Fixer(parsed, problem))
    return [fix for fix in fixes if fix and _is_sound(parsed, problem, fix)]


def _is_sound(before: ParsedSpec, problem: Problem, fix: Fix) -> bool:
    after = parse_from(before.origin, edited(before.document.text, fix.edits))
    errors = [each for each in after.problems if each.severity == "error"]
    others = Counter(each.code for each in before.problems if each.severity == "error" and each != problem)
    if not Counter(each.code for each in errors) <= others:
        return False
    growth = 0
    for (start, end), new in fix.edits:
        changed = Span(start + growth, start + growth + len(new))
        if new.strip() and any(changed.holds(error.span) for error in errors):
            return False
        growth += len(new) - (end - start)
    return True


class _Fixer:
    def __init__(self, parsed: ParsedSpec, problem: Problem) -> None:
        self._document, self._effective, self._problems = parsed.document, parsed.effective, parsed.problems
        self._lines, self._step = YamlLines(parsed.document.text), templates.indent_step(parsed.document)
        self._span, self._at, self._has_guess = problem.span, problem.location, bool(problem.meant)

    def move_or_comment_out(self) -> _Fixes:
        holder, key = self._at[:-1], self._at[-1]
        homes = [home for home in fields_at(holder) if key in fields_at((*holder, home))]
        if homes:
            yield self._move((*holder, homes[0]))
        elif not self._has_guess and not self._may_be_misnamed():
            yield from self.comment_out_key()

    def comment_out_key(self) -> _Fixes:
        yield self._commenting(f"Comment out {shown(self._span.of(self._document.text))}", self._span.start)

    def comment_out_repeat(self) -> _Fixes:
        """A second block is more likely meant to join the first, which takes a person."""
        line = self._lines.at(self._span.start)
        value = line.text[self._span.end - line.start :].partition("#")[0].strip(": \t")
        if value[:1] in ("|", ">") or (value and value[0] not in "{[&"):
            yield from self.comment_out_key()

    def comment_out_source(self) -> _Fixes:
        item = self._document.values[self._at[:-1]]
        line = self._lines.at(item.start)
        # The only source must stay, or the spec would fall back to showing every extract.
        has_others = len(self._document.children(*self._at[:-2])) > 1
        if item.holds(self._span) and line.text.lstrip().startswith("- ") and has_others:
            yield self._commenting("Comment out this source", line.content.start)

    def add_missing_key(self) -> _Fixes:
        holder = self._at[:-1]
        if self._at == ("extracts",):
            yield from self._start_from_built_in()
        elif self._at[-1] == "description" and not self._has_guess and not self._has_stray_text(holder):
            line = f"description: {written(title_of(str(holder[-1])))}"
            yield self._addition("Add a 'description', for a model", holder, [line])

    def choose_value(self) -> _Fixes:
        if not self._has_guess and self._document.get(*self._at) is not None:
            for choice in choices_of(field_at(self._at)):
                yield self._replacement(f"Change to '{choice}'", self._at, choice)

    def mend_type(self) -> _Fixes:
        if not self._at and self._document.value is None:
            yield from self._start_from_built_in()
        elif self._at[2:] == ("match",) and isinstance(pattern := self._document.get(*self._at), str):
            key = "glob" if looks_like_glob(pattern) else "pattern"
            yield Fix(f"Make it the '{key}'", (Replacement(self._span, f"{{{key}: {quoted(pattern)}}}"),))
        elif self._at in self._document.keys and field_at(self._at) and self._at[-1] in TEXT_KEYS:
            key_span, typed = self._document.keys[self._at], self._span.of(self._document.text)
            if self._lines.at(self._span.start) != self._lines.at(key_span.start):
                yield as_block(key_span)
            elif self._document.get(*self._at) is not None:
                yield Fix(QUOTE_IT, (Replacement(self._span, in_quotes(typed)),))

    def quote_with_comment(self) -> _Fixes:
        """As in `the # of retries`. Only the author knows whether that is a comment."""
        text, end = self._document.text, self._lines.at(self._span.end).content.end
        if COMMENT.fullmatch(text, self._span.end, end):
            whole = Span(self._span.start, end)
            yield Fix(
                f"{QUOTE_IT}, with what follows the '#'", (Replacement(whole, in_quotes(whole.of(text))),)
            )

    def use_model(self) -> _Fixes:
        yield self._replacement("Have a model write it", (*self._at, "strategy"), "llm")

    def use_mechanical_or_comment_out(self) -> _Fixes:
        if self._at[-1] == "match" or self._at[-2] in MECHANICAL_EXTRACTS:
            yield self._replacement("Make the extract mechanical", (*self._at[:-1], "strategy"), "mechanical")
        yield from self.comment_out_key()

    def add_source(self) -> _Fixes:
        name, persist = str(self._at[-1]), (*self._at, "persist")
        path = name if self._document.get(*persist) is None else persist_paths(self._effective)[persist]
        item = templates.filled_in(templates.source_for(name, path)).split("\n")
        yield self._addition("Add a source for it", ("reassemble", "sources"), item)

    def move_to_state_folder(self) -> _Fixes:
        if self._at[-1] != "persist" or self._at not in self._document.values:
            return
        usual, paths = usual_path(str(self._at[-2])), persist_paths(self._effective)
        if usual in paths.values():
            return
        places = [self._at]
        # Its sources go with it, unless another extract is still written there.
        if [*paths.values()].count(paths[self._at]) == 1:
            sources = ((*at, "source") for at in self._document.children("reassemble", "sources"))
            places += (at for at in sources if self._document.get(*at) == self._document.get(*self._at))
        spans = sorted({self._document.values[at] for at in places})
        yield Fix(f"Change to {shown(usual)}", tuple(Replacement(span, usual) for span in spans))

    def bound_critical(self) -> _Fixes:
        get = self._effective.get
        critical = [at for at in self._effective.children("extracts") if get(*at, "priority") == "critical"]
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

    def _has_stray_text(self, holder: Location) -> bool:
        """The author's description may be there, under a wrong key."""
        return any(not field_at(at) for at in self._document.children(*holder))

    def _may_be_misnamed(self) -> bool:
        """An unknown key that holds a block, or stands where a key is missing, needs another name."""
        missing = (p.location[:-1] for p in self._problems if p.code == "missing-key")
        return bool(self._document.children(*self._at)) or self._at[:-1] in missing

    def _start_from_built_in(self) -> _Fixes:
        """Not beside an unknown key, which may be the author's extracts under a wrong name."""
        if all(field_at(at) for at in self._document.children()):
            line = f"extends: {BUILT_IN}{self._lines.newline}"
            yield Fix("Start from the built-in spec", (insertion(0, line),))

    def _replacement(self, title: str, at: Location, new: str) -> Fix | None:
        """Of one word. Anything longer is the author's work."""
        span = self._document.values.get(at)
        if not span or len(span.of(self._document.text).split()) != 1:
            return None
        return Fix(title, (Replacement(span, new),))

    def _addition(self, title: str, at: Location, new_lines: list[str]) -> Fix | None:
        """Lines at the end of a mapping or list. None in flow style, where lines mean nothing."""
        if not (span := self._document.values.get(at)):
            return None
        first = self._lines.at(span.start)
        if span.start == span.end:
            indent = " " * first.indent + self._step
        elif span.of(self._document.text)[0] in "{[*" or first.text[: span.start - first.start].strip():
            return None
        else:
            indent = " " * first.indent
        margin = self._lines.newline + indent
        end = self._lines.at(span.end).end
        return Fix(title, (insertion(end, "".join(margin + line for line in new_lines)),))

    def _move(self, home: Location) -> Fix | None:
        """A key, with what is under it, into the mapping beside it where it belongs."""
        lines = self._block(self._span.start)
        if not lines or lines[0].content.start != self._span.start:
            return None
        title = f"Move {shown(str(self._at[-1]))} under '{home[-1]}'"
        indent = lines[0].indent
        if home not in self._document.keys:
            opening = insertion(lines[0].start, f"{' ' * indent}{home[-1]}:{self._lines.newline}")
            return Fix(title, (opening, *(insertion(line.start, self._step) for line in lines if line.text)))
        moved = [line.text[min(indent, line.indent) :] for line in lines]
        if not (addition := self._addition(title, home, moved)):
            return None
        after = lines[-1].number + 1
        end = self._lines[after].start if after < len(self._lines) else lines[-1].end
        return Fix(title, tuple(sorted([*addition.edits, Replacement(Span(lines[0].start, end), "")])))

    def _commenting(self, title: str, start: int) -> Fix | None:
        if not (lines := self._block(start)):
            return None
        column = start - lines[0].start
        later = (line.start + min(column, line.indent) for line in lines[1:] if line.text.strip())
        return Fix(title, tuple(insertion(offset, "# ") for offset in (start, *later)))

    def _block(self, start: int) -> list[YamlLine]:
        """The lines of what begins at `start`. None inside brackets, where a line may hold other things."""
        line = self._lines.at(start)
        before = line.text[: start - line.start]
        text, spans = self._document.text, self._document.values.values()
        in_brackets = any(span.start < start < span.end and text[span.start] in "{[" for span in spans)
        if in_brackets or not _BEFORE_A_KEY.fullmatch(before):
            return []
        last = self._lines.last_under(line, len(before))
        if self._document.keys.get(self._at) == self._span:
            # A list's dashes may stand level with its key.
            last = max(last, self._lines.at(self._document.values[self._at].end))
        return [self._lines[number] for number in range(line.number, last.number + 1)]


_BY_CODE: dict[str, Callable[[_Fixer], _Fixes]] = {
    "unquoted-colon": _Fixer.quote_with_comment,
    "unknown-key": _Fixer.move_or_comment_out,
    "duplicate-key": _Fixer.comment_out_repeat,
    "missing-key": _Fixer.add_missing_key,
    "wrong-value": _Fixer.choose_value,
    "wrong-type": _Fixer.mend_type,
    "unknown-extract": _Fixer.use_model,
    "mechanical-only": _Fixer.use_mechanical_or_comment_out,
    "nothing-to-remove": _Fixer.comment_out_key,
    "dangling-source": _Fixer.comment_out_source,
    "unused-extract": _Fixer.add_source,
    "duplicate-persist": _Fixer.move_to_state_folder,
    "unsafe-path": _Fixer.move_to_state_folder,
    "persist-taken": _Fixer.move_to_state_folder,
    "critical-over-budget": _Fixer.bound_critical,
}
