"""An extract that a spec declares with a pattern."""

import time
from collections.abc import Iterator

from compactd import limits
from compactd.extract.base import Event, Extractor
from compactd.redaction import redact
from compactd.spec.model import Match
from compactd.spec.pattern import compile_pattern
from compactd.text import Json, head_and_tail, strings, to_json
from compactd.transcript.model import Call, Role

_FIELD_CHARS = 2_000
# A sane pattern scans far faster than this, so long histories earn the time that they need.
_SECONDS_PER_CHAR = 1e-6


class Matches(Extractor):
    roles = (Role.USER, Role.ASSISTANT, Role.TOOL)

    def __init__(self, match: Match) -> None:
        self._match = match
        self._pattern = compile_pattern(match.pattern)
        self._entries: dict[str, Json] = {}
        self._seconds_left = limits.PATTERN_SECONDS
        self.timed_out = False

    def see(self, event: Event) -> None:
        for text in self._texts(event) if not self.timed_out else ():
            start = time.monotonic()
            try:
                self._search(redact(text), event.message.ref)
            except TimeoutError:
                self.timed_out = True
                return
            earned = len(text) * _SECONDS_PER_CHAR - (time.monotonic() - start)
            self._seconds_left = min(limits.PATTERN_SECONDS, max(self._seconds_left + earned, 0.001))

    def _search(self, text: str, ref: str) -> None:
        for found in self._pattern.finditer(text, timeout=self._seconds_left, concurrent=True):
            if found[0]:
                groups = found.groupdict() or {"text": found[0]}
                fields = {
                    name: value and head_and_tail(value, _FIELD_CHARS) for name, value in groups.items()
                }
                self._entries.setdefault(
                    to_json(fields), fields if "ref" in fields else fields | {"ref": ref}
                )

    def _texts(self, event: Event) -> Iterator[str]:
        message, role = event.message, self._match.role
        if role == "call" or (role == "assistant" and self._match.tool):
            yield from ("\n".join(strings(call.arguments)) for call in message.calls if self._wants(call))
        elif role in (None, message.role) or (role == "toolResult" and message.role is Role.TOOL):
            yield from [message.text] if self._wants(event.call) else ()

    def _wants(self, call: Call | None) -> bool:
        tool = self._match.tool
        return not tool or (call is not None and tool.lower() in (call.name.lower(), call.kind))

    def data(self) -> Json:
        return list(self._entries.values())
