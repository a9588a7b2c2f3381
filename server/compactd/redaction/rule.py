"""A row of the tables, and how rows are applied."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from compactd.redaction.page import Page, Span, compiled


class Rule(NamedTuple):
    name: str
    # Lower-case text, one of which is in every line that the pattern matches. Other lines are not searched.
    hints: Sequence[str]
    # It is given one line. Its group `secret` is replaced. To keep redaction linear, a repeat that can be
    # followed by a failure needs an upper bound, or a start that cannot occur inside the repeat.
    pattern: str
    is_secret: Callable[[str], bool]


def matches(page: Page, lines: Sequence[Span], rules: Iterable[Rule]) -> Iterator[Span]:
    together = "\n".join([page.lowered[start:end] for start, end in lines])
    for rule in (rule for rule in rules if _is_hinted(rule, together)):
        for start, end in lines:
            if _is_hinted(rule, page.lowered[start:end]):
                for found in compiled(rule.pattern).finditer(page.text, start, end):
                    if rule.is_secret(found["secret"]):
                        yield found.span("secret")


def _is_hinted(rule: Rule, lowered: str) -> bool:
    return any(map(lowered.__contains__, rule.hints))
