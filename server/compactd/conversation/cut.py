"""Where the history may be cut."""

from collections.abc import Callable, Iterator, Sequence

from compactd.conversation.model import AssistantMessage, Record, Role, ToolResult

_FEWEST_KEPT = 5


def cut_points(records: Sequence[Record]) -> Iterator[int]:
    """The positions at which a tail may start, last first. None has a result without its call."""
    first_call: dict[str, int] = {}
    for position, record in enumerate(records):
        for message in record.messages:
            for call in message.calls:
                first_call.setdefault(call.id, position)
    awaited: set[str] = set()
    for position in reversed(range(len(records))):
        messages = records[position].messages
        for message in reversed(messages):
            if (
                isinstance(message, ToolResult)
                and (message.call_id or not message.ends_job)
                and first_call.get(message.call_id, len(records)) <= position
            ):
                awaited.add(message.call_id)
            for call in message.calls:
                awaited.discard(call.id)
        if (
            messages
            and not isinstance(messages[0], ToolResult)
            and not messages[0].unseen
            and not awaited
            and not _continues(records, position)
        ):
            yield position


def _continues(records: Sequence[Record], position: int) -> bool:
    """Whether the record follows its own reasoning, which providers refuse to see apart from it."""
    before = records[position - 1].messages if position else []
    only_reasoning = all(isinstance(m, AssistantMessage) and not m.text and not m.calls for m in before)
    return bool(before) and only_reasoning and records[position].has(Role.ASSISTANT)


def choose_cut(records: Sequence[Record], keep_tokens: int, size: Callable[[Record], int]) -> int:
    """The position of the first record to keep."""
    if keep_tokens == 0:
        return len(records)
    cut = _last_cut(records, keep_tokens, size)
    # A header is nothing to compact.
    return 0 if all(record.unseen for record in records[:cut]) else cut


def _last_cut(records: Sequence[Record], keep_tokens: int, size: Callable[[Record], int]) -> int:
    cut, tail_tokens, kept = len(records), 0, 0
    for point in cut_points(records):
        longer = tail_tokens + sum(map(size, records[point:cut]))
        if longer > 2 * keep_tokens and cut < len(records):
            return cut
        kept += sum(not record.unseen for record in records[point:cut])
        cut, tail_tokens = point, longer
        if tail_tokens >= keep_tokens and kept >= _FEWEST_KEPT:
            return cut
    return 0 if tail_tokens < keep_tokens else cut
