"""What can be wrong with a `match`, in words for someone who seldom writes a regular expression."""

import re
from collections.abc import Iterator

from compactd.spec.document import Document
from compactd.spec.pattern import PatternError, field_names
from compactd.spec.problem import Edit, Fix, Location, Problem, guess, shown
from compactd.spec.scalars import quoted
from compactd.text import head

_MOST_PATTERNS = 50
_GLOB = re.compile(r"\*[\w*?./ -]*")
_GLOB_PIECES = {"*": r"\S*", "?": r"\S", ".": r"\."}


def pattern_problems(document: Document, extracts: list[Location]) -> Iterator[Problem]:
    places = [(*extract, "match", "pattern") for extract in extracts]
    for count, at in enumerate(at for at in places if isinstance(document.get(*at), str)):
        if count == _MOST_PATTERNS:
            message = f"The spec has more than the limit of {_MOST_PATTERNS} patterns."
            yield document.at_value(at, "limit", message, "error")
            return
        try:
            fields = field_names(document.get(*at))
        except PatternError as error:
            yield _unusable(document, at, error)
        else:
            yield from _backspace(document, at)
            yield from _key(document, (*at[:-1], "key"), fields)


def _unusable(document: Document, at: Location, error: PatternError) -> Problem:
    pattern, span = document.get(*at), document.value_span(at)
    if _GLOB.fullmatch(pattern):
        expression = re.sub(r"\*+|[?.]", lambda found: _GLOB_PIECES[found[0][0]], pattern)
        meant = quoted(expression + r"\b" if pattern[-1].isalnum() else expression)
        message = f"A pattern is a regular expression, not a file glob. Write {head(meant, 120)}."
        fix = Fix("Write it as a regular expression", (Edit(span, meant),))
        return Problem("bad-pattern", message, span, "error", at, fix=fix)
    reason = str(error)
    if reason.startswith("nothing to repeat"):
        reason += r". '*', '+' and '?' repeat what stands before them; for the character itself, write '\*'"
    return Problem(
        "bad-pattern", f"The pattern is no usable regular expression: {reason}.", span, "error", at
    )


def _backspace(document: Document, at: Location) -> Iterator[Problem]:
    if "\b" in (pattern := document.get(*at)):
        span, meant = document.value_span(at), quoted(pattern.replace("\b", r"\b"))
        message = (
            rf"In double quotes, \b is a backspace and not the edge of a word. Write {head(meant, 120)}."
        )
        fix = Fix("Keep the backslashes", (Edit(span, meant),))
        yield Problem("backspace", message, span, "warning", at, fix=fix)


def _key(document: Document, key: Location, fields: list[str]) -> Iterator[Problem]:
    for at in document.children(*key) or [key]:
        if isinstance(name := document.get(*at), str) and name not in fields:
            meant, hint = guess(name, fields)
            message = f"The pattern has no group called {shown(name)}. Its fields are {', '.join(fields)}."
            yield document.at_value(at, "wrong-value", message + hint, "error", meant)
