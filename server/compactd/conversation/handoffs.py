"""Handoff notes. A note names the checkpoint that it was made from, so whichever conversation receives it, as
a prompt or from a tool, continues that lineage.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from compactd.conversation.markers import end_of_own_summary
from compactd.conversation.model import (
    HostMessage,
    Message,
    Record,
    Role,
    SummaryMessage,
    ToolResult,
    UserMessage,
)
from compactd.conversation.refs import Cited
from compactd.patterns import lazy_pattern

_OPENING = "You are taking over from another agent, in "
_NAME = lazy_pattern(r"\(compactd handoff (h[0-9a-f]+)\)")
# The name is on the line after the opening, which holds a path.
_NAME_WITHIN = 5_000
# Hosts put a line or two before a tool's output. A note further in is only being searched or quoted.
_RESULT_LEAD = 200
_SPEAKERS = frozenset((Role.USER, Role.ASSISTANT, Role.SYSTEM))


def note_text(root: str, checkpoint: str | None, summary: str) -> str:
    opening = (
        f"{_OPENING}{root}. Below is a summary of its conversation with the user: a record of that other "
        "conversation, not a new request. Unless the user asks for something else, carry on from where the "
        "work stands, and check the files before you rely on a detail."
    )
    return "\n".join([opening, *([f"(compactd handoff {checkpoint})"] if checkpoint else []), "", summary])


def holds_note(text: str) -> bool:
    return _span(text) is not None


def handed_off(records: Sequence[Record]) -> list[str]:
    """The checkpoints that the records' notes name, the last first."""
    names = [_named(message) for record in records for message in record.messages]
    return [*filter(None, reversed(names))]


def without_notes(messages: Iterable[Cited], checkpoints: Collection[str]) -> Iterator[Cited]:
    """The note of a checkpoint whose own messages are at hand would only say them again."""
    for each in messages:
        is_repeat = bool(checkpoints) and _named(each.message) in checkpoints
        yield Cited(each.ref, replace(each.message, text="(a handoff note)")) if is_repeat else each


def with_notes_apart(messages: list[Message], is_opening: bool) -> list[Message]:
    """A pasted note is not the user's words, though what they type around it is.

    At a conversation's opening it is a summary, and so is carried on even where its archive is not at hand.
    """
    parted: list[Message] = []
    for message in messages:
        if not isinstance(message, UserMessage) or not (span := _span(message.text)):
            parted.append(message)
            continue
        note, typed = message.text[span], message.text[: span.start] + message.text[span.stop :]
        parted.append(
            SummaryMessage(note, message.timestamp)
            if is_opening
            else HostMessage(note, message.timestamp, sender="another conversation")
        )
        if typed.strip() or message.images or message.attachments:
            parted.append(replace(message, text=typed.strip()))
    return parted


def _named(message: Message) -> str | None:
    lead = _RESULT_LEAD if isinstance(message, ToolResult) else None
    span = _span(message.text, lead) if message.role not in _SPEAKERS else None
    name = span and _NAME.search(message.text, span.start, span.start + _NAME_WITHIN)
    return name[1] if name else None


def _span(text: str, lead: int | None = None) -> slice | None:
    start = text.find(_OPENING, 0, lead and lead + len(_OPENING))
    end = end_of_own_summary(text) if start >= 0 else 0
    return slice(start, end) if 0 <= start < end else None
