"""An extract that a spec declares with a pattern.

Entries stand in the order of their last mention, so the last one is the current one: after 900, 400 and 900
they are 400, 900. What makes two matches the same entry is up to the spec: see `Matches._identity`.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

from compactd import limits
from compactd.assemble.view import EntryPath
from compactd.extract.base import Event, Extractor
from compactd.extract.outcome import outcome_label
from compactd.redaction import redact
from compactd.spec.model import Match
from compactd.spec.pattern import compile_pattern
from compactd.spec.typed import typed_fields
from compactd.text import Json, head_and_tail, strings, to_json
from compactd.transcript.model import Call, Role, ToolResult

_FIELD_CHARS = 2_000
# A sane pattern scans far faster than this, so long histories earn the time that they need.
_SECONDS_PER_CHAR = 1e-6


class _Origin(NamedTuple):
    ref: str
    # Set for text in a call's arguments, whose outcome comes with a later message.
    call_id: str | None = None
    outcome: str | None = None


class _Entry(NamedTuple):
    fields: dict[str, Json]
    origin: _Origin


class Matches(Extractor):
    roles = (Role.USER, Role.ASSISTANT, Role.TOOL)

    def __init__(self, match: Match) -> None:
        self._match = match
        self._pattern = compile_pattern(match.pattern)
        self._entries: dict[str | int, _Entry] = {}
        # By call id: the entries that were found in a call that has no result yet.
        self._awaiting: dict[str, tuple[str | int, ...]] = {}
        self._seconds_left = limits.PATTERN_SECONDS
        self.timed_out = False

    def see(self, event: Event) -> None:
        if event.message.role is Role.TOOL:
            self._settle(event)
        for text, origin in self._texts(event) if not self.timed_out else ():
            start = time.monotonic()
            try:
                self._search(redact(text), origin)
            except TimeoutError:
                self.timed_out = True
                return
            earned = len(text) * _SECONDS_PER_CHAR - (time.monotonic() - start)
            self._seconds_left = min(limits.PATTERN_SECONDS, max(self._seconds_left + earned, 0.001))

    def data(self) -> Json:
        return [_as_json(entry) for entry in self._entries.values()]

    def line(self, path: EntryPath, value: Json) -> str:
        """The outcome is the call's and not the value's, and is worth its tokens only if it is not `ok`."""
        if "outcome" in self._pattern.groupindex or "outcome" not in value:
            return super().line(path, value)
        line = super().line(path, {name: field for name, field in value.items() if name != "outcome"})
        return line if value["outcome"] == "ok" else f"{line} (its call: {value['outcome']})"

    def _texts(self, event: Event) -> Iterator[tuple[str, _Origin]]:
        message, searched = event.message, self._match.searched
        if message.role is Role.TOOL:
            if "tool" in searched and self._wants(event.call):
                yield message.text, _Origin(event.ref, outcome=outcome_label(message, event.failed))
            return
        if message.role in searched:
            yield message.text, _Origin(event.ref)
        if "call" in searched:
            for call in filter(self._wants, message.calls):
                yield "\n".join(strings(call.arguments)), _Origin(event.ref, call.id)

    def _wants(self, call: Call | None) -> bool:
        tool = self._match.tool
        return not tool or (call is not None and tool.lower() in (call.name.lower(), call.kind))

    def _search(self, text: str, origin: _Origin) -> None:
        identities = []
        for found in self._pattern.finditer(text, timeout=self._seconds_left, concurrent=True):
            if not found[0]:
                continue
            groups = found.groupdict() or {"text": found[0]}
            texts = {name: value and head_and_tail(value, _FIELD_CHARS) for name, value in groups.items()}
            fields = typed_fields(texts, self._match.format)
            identities.append(identity := self._identity(fields))
            self._entries.pop(identity, None)
            self._entries[identity] = _Entry(fields, origin)
        if origin.call_id is not None and identities:
            self._awaiting[origin.call_id] = tuple(identities)

    def _identity(self, fields: dict[str, Json]) -> str | int:
        """A match replaces the earlier entry that has the same identity."""
        if self._match.key:
            return to_json([fields.get(name) for name in self._match.key])
        return len(self._entries) if self._match.repeats else to_json(fields)

    def _settle(self, result: Event) -> None:
        assert isinstance(result.message, ToolResult)
        call_id = result.message.call_id
        for identity in self._awaiting.pop(call_id, ()):
            fields, origin = self._entries[identity]
            # A later mention may have replaced the entry while the call ran.
            if origin.call_id == call_id:
                outcome = outcome_label(result.message, result.failed)
                self._entries[identity] = _Entry(fields, origin._replace(outcome=outcome))


def _as_json(entry: _Entry) -> dict[str, Json]:
    """A group that is called `outcome` or `ref` keeps its own value."""
    added = {"outcome": entry.origin.outcome, "ref": entry.origin.ref}
    return entry.fields | {k: v for k, v in added.items() if v is not None and k not in entry.fields}
