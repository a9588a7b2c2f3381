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
    hinted = {rule.name: rule for rule in rules for hint in rule.hints if hint in together}
    for rule in hinted.values():
        for start, end in lines:
            if len(lines) == 1 or any(map(page.lowered[start:end].__contains__, rule.hints)):
                for found in compiled(rule.pattern).finditer(page.text, start, end):
                    if rule.is_secret(found["secret"]):
                        yield found.span("secret")
