"""Text that YAML cuts short without an error: at a `#`, or at a comma between brackets."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from compactd.patterns import lazy_pattern
from compactd.spec.document import Document
from compactd.spec.problem import Fix, Location, Problem, Replacement, Span, shown
from compactd.spec.quoting import COMMENT, QUOTE_IT
from compactd.spec.scalars import in_quotes
from compactd.spec.shape import field_at

_MOST_CUTS = 50
_FREE_TEXT = ("description", "pattern", "glob", "format", "as", "title")
_HEADING = lazy_pattern(r"[ \t]+(#{1,6} [^\r\n]*[^\s])")
_GLUED_COMMENT = lazy_pattern(r"[ \t]+(#[^\s#][^\r\n]*)")


def with_cut_values(document: Document, problems: list[Problem]) -> list[Problem]:
    """Each cut value stands in for the problems of its pieces, which the whole may not have."""
    for cut in islice(_cut_values(document), _MOST_CUTS):
        others = [p for p in problems if p.location != cut.location and not cut.span.holds(p.span)]
        is_fatal = _errors(others) < _errors(problems)
        problems = [*others, replace(cut, severity="error") if is_fatal else cut]
    return problems


def _errors(problems: list[Problem]) -> int:
    return sum(problem.severity == "error" for problem in problems)


def _cut_values(document: Document) -> Iterator[Problem]:
    for at, span in document.values.items():
        is_bare = span.of(document.text)[:1] not in tuple("'\"|>{[*")
        if at and at[-1] in _FREE_TEXT and is_bare and field_at(at) and not document.children(*at):
            yield from _at_comma(document, at, span) or _at_comment(document, at, span)


def _at_comment(document: Document, at: Location, span: Span) -> list[Problem]:
    is_empty = span.start == span.end
    may_be_heading = is_empty and at[-1] in ("as", "title")
    found = _GLUED_COMMENT.match(document.text, span.end) or (
        may_be_heading and _HEADING.match(document.text, span.end)
    )
    if not found:
        return []
    whole = Span(
        found.start(1) if is_empty else span.start, found.start(1) + len(COMMENT.sub("", found[1]).rstrip())
    )
    rest = "is empty" if is_empty else "ends before it"
    message = f"YAML reads the '#' as the start of a comment, so '{at[-1]}' {rest}. Put the value in quotes."
    return [_cut("commented-out", message, document, at, whole)]


def _at_comma(document: Document, at: Location, span: Span) -> list[Problem]:
    """In `{ as: Files, old and new }`, the words after the comma are a key with no colon."""
    siblings, end = document.children(*at[:-1]), span.end
    for later in siblings[siblings.index(at) + 1 :]:
        key = document.keys[later]
        if document.text[end : key.start].strip() != "," or document.text.startswith(":", key.end):
            break
        end = key.end
    if end == span.end or span.start == span.end:
        return []
    message = (
        f"Between brackets a comma ends a value, so '{at[-1]}' is only {shown(span.of(document.text))}. "
        "Put the value in quotes."
    )
    return [_cut("unquoted-comma", message, document, at, Span(span.start, end))]


def _cut(code: str, message: str, document: Document, at: Location, whole: Span) -> Problem:
    fix = Fix(QUOTE_IT, (Replacement(whole, in_quotes(whole.of(document.text))),))
    return Problem(code, message, whole, "warning", at, fix=fix)
