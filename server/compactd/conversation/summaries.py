"""Summaries that come back as ordinary messages, from hosts that have no role for one."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from compactd.conversation.handoffs import holds_note
from compactd.conversation.markers import SUMMARY_TITLE, is_own_summary
from compactd.conversation.model import (
    HostMessage,
    Message,
    Record,
    SummaryMessage,
    SystemMessage,
    ToolResult,
    UserMessage,
)


def leading_summary(records: Sequence[Record]) -> str:
    _, message = first_said(records)
    return message.text if isinstance(message, SummaryMessage) else ""


def with_leading_summary(records: list[Record], is_known: Callable[[str, Record], bool]) -> list[Record]:
    """Such hosts send the summary as the first thing that the user or the assistant says.

    A title shows that only where a conversation begins. Later a user may have typed it, so `is_known` must
    vouch for the text or its record.
    """
    position, message = first_said(records)
    if not message or isinstance(message, ToolResult) or message.calls or holds_note(message.text):
        return records
    text = message.text.strip()
    if not (is_own_summary(text) or (text.startswith(SUMMARY_TITLE) and is_known(text, records[position]))):
        return records
    return [*records[:position], in_its_part(records[position], is_preamble=True), *records[position + 1 :]]


def in_its_part(record: Record, is_preamble: bool) -> Record:
    """The record as a summary, or as none. Read out of its request, a record may look like either."""
    if record.is_preamble == is_preamble:
        return record
    messages = [_as_summary(m) if is_preamble else _as_typed(m) for m in record.messages]
    return replace(record, messages=messages)


def _as_summary(message: Message) -> Message:
    stays = isinstance(message, SystemMessage | HostMessage)
    return message if stays else SummaryMessage(message.text, message.timestamp)


def _as_typed(message: Message) -> Message:
    stays = not isinstance(message, SummaryMessage) or is_own_summary(message.text)
    return message if stays else UserMessage(message.text, message.timestamp)


def first_said(records: Sequence[Record]) -> tuple[int, Message | None]:
    for position, record in enumerate(records):
        for message in record.messages:
            if not isinstance(message, SystemMessage | HostMessage):
                return position, message
    return 0, None
