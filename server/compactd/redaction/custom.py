"""The patterns of the `redact` setting, in force for one request.

Anyone's pattern may backtrack for ever, so they share an allowance of time, which grows with the text that
they are given. What could not be searched in time is hidden, since it may hold a secret.
"""

import contextlib
import time
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING

from compactd.errors import Warnings
from compactd.redaction.page import Span

if TYPE_CHECKING:
    import regex

# Fifty ordinary patterns together take less than a text earns.
_SPARE_SECONDS = 1.0
_SECONDS_PER_TEXT = 2e-4
_SECONDS_PER_CHAR = 2e-6


class CustomPatterns:
    def __init__(self, patterns: Mapping[str, "regex.Pattern[str]"], warnings: Warnings) -> None:
        """The keys name the patterns in warnings. A pattern is never quoted: it may spell out a secret."""
        self.patterns = patterns
        self._warnings = warnings
        self._seconds_left = _SPARE_SECONDS

    def spans(self, text: str) -> Iterator[Span]:
        earned = _SECONDS_PER_TEXT + len(text) * _SECONDS_PER_CHAR
        self._seconds_left = min(max(self._seconds_left, 0), _SPARE_SECONDS) + earned
        for name, pattern in self.patterns.items():
            position = 0
            try:
                while position < len(text) and (found := self._search(pattern, text, position)):
                    yield found.span("secret") if found.groupdict().get("secret") else found.span()
                    position = max(found.end(), position + 1)
            except TimeoutError:
                self._warnings.add(
                    "slow-pattern",
                    f"{name} is too slow, so the text that it could not search is hidden. "
                    "Simplify it: a repeat inside a repeat is the usual cause",
                )
                yield 0, len(text)
                return

    def _search(self, pattern: "regex.Pattern[str]", text: str, position: int) -> "regex.Match[str] | None":
        if self._seconds_left <= 0:
            raise TimeoutError
        # This thread's own time, so that a busy machine hides nothing.
        start = time.thread_time()
        try:
            return pattern.search(text, position, timeout=self._seconds_left)
        finally:
            self._seconds_left -= time.thread_time() - start


in_force: ContextVar[CustomPatterns | None] = ContextVar("redact", default=None)


@contextlib.contextmanager
def using(patterns: Mapping[str, "regex.Pattern[str]"], warnings: Warnings) -> Iterator[None]:
    """Tasks and `asyncio.to_thread` inherit the patterns. A bare thread or executor does not."""
    token = in_force.set(CustomPatterns(patterns, warnings) if patterns else None)
    try:
        yield
    finally:
        in_force.reset(token)
