"""What fills a context, and what the last compaction took out of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from compactd.api.lifecycle import Breakdown, ContextResult, Dropped, LargeResult, Share
from compactd.api.params import ContextParams
from compactd.archive.history import History
from compactd.archive.model import Checkpoint, cited
from compactd.archive.passages import source_of
from compactd.compaction import redacted
from compactd.compaction.breakdown_text import context_text
from compactd.compaction.conversation import Conversation
from compactd.compaction.lineage import Coverage, place, stated_summary
from compactd.conversation.model import (
    AssistantMessage,
    Call,
    Message,
    Record,
    SummaryMessage,
    SystemMessage,
    ToolResult,
    UserMessage,
)
from compactd.hosts.registry import HOSTS
from compactd.text import head, one_line, strings
from compactd.tokens.counting import Meter, estimate
from compactd.tokens.sizing import IMAGE_TOKENS, MESSAGE_OVERHEAD

_LARGEST_SHOWN = 5
_REQUEST_CHARS = 100


def breakdown(history: History, params: ContextParams, conversation: Conversation) -> ContextResult:
    records, transcript = conversation.records, conversation.transcript
    coverage = place(conversation, len(records), redo=False)
    first_live, summary = coverage.first_live, stated_summary(conversation)
    # A host's file records each compaction, so one that it does not record has not changed the context.
    if transcript.path and not HOSTS[transcript.format].reader.is_api:
        first_live = conversation.host_first_kept
    elif coverage.lineage:
        summary = summary or coverage.lineage[-1].summary.text
    # The turns that the request leaves out are in the archive.
    archived_turns = [_turns_in(history, checkpoint) for checkpoint in coverage.lineage]
    turns = sum(archived_turns) if archived_turns else _turns(records[: coverage.first_live])
    turns -= _turns(records[first_live : coverage.first_live])

    tally = _Tally(conversation.meter, turns)
    prompts = [m for record in records for m in record.messages if isinstance(m, SystemMessage)]
    if params.system_tokens:
        tally.add("system", params.system_tokens)
    else:
        # A file holds the prompt again each time that it has changed.
        tally.read(prompts[-1:] if transcript.path else prompts)
    tally.add("tool definitions", params.tool_tokens)
    tally.read([SummaryMessage(summary)] if summary else [])
    tally.read(m for m in _shown(records[first_live:]) if not isinstance(m, SystemMessage | SummaryMessage))
    tally.add("other", (params.used_tokens or _reported(conversation)) - tally.breakdown().tokens)

    dropped = _dropped(history, conversation, coverage, sum(archived_turns[:-1]))
    result = ContextResult(**dict(tally.breakdown()), window=params.context_window, dropped=dropped, text="")
    result.text = context_text(result)
    return result


class _Tally:
    def __init__(self, meter: Meter, turn: int) -> None:
        self._meter, self._turn = meter, turn
        self._kinds: defaultdict[str, list[int]] = defaultdict(list)
        self._tools: Counter[str] = Counter()
        self._call_counts: Counter[str] = Counter()
        self._calls: dict[str, Call] = {}
        self._results: list[tuple[int, int, Call | None]] = []
        self.requests: list[str] = []

    def add(self, kind: str, tokens: int) -> None:
        if tokens > 0:
            self._kinds[kind].append(tokens)

    def read(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if isinstance(message, UserMessage):
                self._turn += 1
                self.requests.append(
                    f"[{self._turn}] {head(one_line(redacted.text(message.text)), _REQUEST_CHARS)}"
                )
            if not message.unseen:
                self._measure(message)

    def breakdown(self) -> Breakdown:
        kinds = [Share(name=name, tokens=sum(sizes), count=len(sizes)) for name, sizes in self._kinds.items()]
        largest = sorted(self._results, key=lambda result: -result[0])[:_LARGEST_SHOWN]
        return Breakdown(
            tokens=sum(kind.tokens for kind in kinds),
            kinds=sorted(kinds, key=lambda kind: -kind.tokens),
            tools=[
                Share(name=redacted.text(n), tokens=t, count=self._call_counts[n])
                for n, t in self._tools.most_common()
            ],
            largest=[LargeResult(source=source_of(call), tokens=t, turn=turn) for t, turn, call in largest],
        )

    def _measure(self, message: Message) -> None:
        overhead = MESSAGE_OVERHEAD
        if isinstance(message, ToolResult):
            tokens, call = self._size([message.text]) + overhead, self._calls.get(message.call_id)
            self.add("tool results", tokens)
            self._results.append((tokens, self._turn, call))
            self._tools[call.name if call else "(unknown)"] += tokens
        elif message.text or not message.calls:
            self.add(message.role, self._size([message.text]) + overhead)
            overhead = 0
        for call in message.calls:
            self.add("tool calls", tokens := self._size([*strings(call.arguments)]) + overhead)
            self._calls[call.id], overhead = call, 0
            self._tools[call.name] += tokens
            self._call_counts[call.name] += 1
        if isinstance(message, AssistantMessage):
            self.add("thinking", self._size([message.thinking]))
        for _ in range(message.images):
            self.add("images", IMAGE_TOKENS)

    def _size(self, texts: Sequence[str]) -> int:
        return self._meter.scaled(estimate(texts))


def _dropped(history: History, conversation: Conversation, coverage: Coverage, turn: int) -> Dropped | None:
    """`turn` is the last one before the lineage's last checkpoint."""
    last, records = next(reversed(coverage.lineage), None), conversation.records
    if last:
        gone = [record for _, record in history.load(last.entries) or ()]
        summary, timestamp = last.summary.text, last.created
    elif compaction := conversation.transcript.compaction:
        gone, summary, timestamp = records[: compaction.first_kept], compaction.summary, None
    else:
        return None
    gone = [record for record in gone if not record.is_preamble]
    tally = _Tally(conversation.meter, turn)
    tally.read(_shown(gone))
    return Dropped(
        **dict(tally.breakdown()),
        checkpoint=last.id if last else None,
        timestamp=timestamp,
        messages=sum(not record.unseen for record in gone),
        summary_tokens=conversation.meter(summary),
        requests=tally.requests,
    )


def _reported(conversation: Conversation) -> int:
    """The provider's last count, if the context has not shrunk since. It includes what no file shows."""
    transcript = conversation.transcript
    if not transcript.path or any(record.pruned is not None for record in conversation.records):
        return 0
    since = conversation.records[transcript.compaction.position if transcript.compaction else 0 :]
    replies = [
        m for m in _shown(since) if isinstance(m, AssistantMessage) and m.input_tokens and not m.unseen
    ]
    return replies[-1].input_tokens + replies[-1].output_tokens if replies else 0


def _shown(records: Iterable[Record]) -> Iterator[Message]:
    return (message for record in records for message in record.shown)


def _turns(records: Iterable[Record]) -> int:
    return sum(isinstance(message, UserMessage) for record in records for message in record.messages)


def _turns_in(history: History, checkpoint: Checkpoint) -> int:
    segment = history.load(checkpoint.entries) or ()
    return sum(isinstance(message, UserMessage) for _, message in cited(segment))
