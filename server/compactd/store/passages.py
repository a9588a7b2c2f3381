"""Archived messages as text to search and to read back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compactd.redaction import redact
from compactd.text import head, one_line, to_json
from compactd.transcript.model import (
    Call,
    Message,
    ToolResult,
)

PASSAGE_CHARS = 3_000
_LONGEST_LINE = 12_000


class Passage(NamedTuple):
    ref: str
    role: str
    # For tool output, its call.
    source: str
    text: str


def passages(messages: Iterable[Message]) -> Iterator[Passage]:
    """A message's passages, joined, are its whole text."""
    calls: dict[str, Call] = {}
    seen: set[str] = set()
    for message in messages:
        calls.update((call.id, call) for call in message.calls)
        # Equal messages share a ref.
        if message.ref in seen:
            continue
        seen.add(message.ref)
        call = calls.get(message.call_id) if isinstance(message, ToolResult) else None
        source = head(one_line(redact(f"{call.name} {call.target}")), 160) if call else ""
        for piece in _pieces(redact(_full_text(message))):
            yield Passage(message.ref, message.role, source, piece)


def _full_text(message: Message) -> str:
    blocks = [message.text] if message.text else []
    for call in message.calls:
        blocks.append(f"[call: {call.name}]")
        blocks += (f"{name}: {_plain(value)}" for name, value in call.arguments.items())
    return "\n".join(blocks)


def _plain(value: object) -> str:
    """Text as it is, even inside a list of edits, so that its lines can be found."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return "".join(f"\n{key}: {_plain(field)}" for item in value for key, field in item.items())
    return value if isinstance(value, str) else to_json(value)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        soon, late = start + PASSAGE_CHARS, start + _LONGEST_LINE
        end = text.find("\n", soon, late) + 1
        if not end and len(text) <= late:
            break
        end = end or text.rfind("\n", start, soon) + 1 or text.find(" ", soon, late) + 1 or late
        yield text[start:end]
        start = end
    yield text[start:]
