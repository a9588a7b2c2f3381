"""Archived messages as text to search and to read back."""

from collections.abc import Iterator
from typing import NamedTuple

from compactd.redaction import redact
from compactd.text import head, one_line, to_json
from compactd.transcript.model import Call, Message

PASSAGE_CHARS = 3_000
_LONGEST_LINE = 12_000


class Passage(NamedTuple):
    ref: str
    role: str
    # For tool output, its call.
    source: str
    text: str


def source_of(call: Call | None) -> str:
    return head(one_line(redact(f"{call.name} {call.target}")), 160) if call else ""


def full_text(message: Message) -> str:
    """Not yet redacted."""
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


def pieces(text: str) -> Iterator[tuple[int, int]]:
    """Where each passage starts and ends. Together they are the whole text."""
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        soon, late = start + PASSAGE_CHARS, start + _LONGEST_LINE
        end = text.find("\n", soon, late) + 1
        if not end and len(text) <= late:
            break
        end = end or text.rfind("\n", start, soon) + 1 or text.find(" ", soon, late) + 1 or late
        yield start, end
        start = end
    yield start, len(text)
