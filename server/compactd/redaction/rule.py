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
    lowered = [page.lowered[start:end] for start, end in lines]
    together = "\n".join(lowered)
    hinted = [(rule, hint) for rule in rules for hint in rule.hints if hint in together]
    for rule, hint in hinted:
        for start, end in (span for span, line in zip(lines, lowered, strict=True) if hint in line):
            for found in compiled(rule.pattern).finditer(page.text, start, end):
                if rule.is_secret(found["secret"]):
                    yield found.span("secret")
