"""The assistant's closing answer to each request, and where the work stood at the cut."""

import functools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from compactd.assemble.view import EntryPath, Step, Tier, indented, ladder
from compactd.extract.base import Event, Extractor
from compactd.extract.outcome import outcome_label
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, head, head_and_tail, one_line
from compactd.transcript.model import AssistantMessage, Kind, Role, ToolResult, UserMessage

_LONGEST_CHARS = 5_000
_KEPT = 100
_TRAIL = 8
_RECENT = 4


@dataclass
class _Closed:
    event: Event
    finished: bool

    @functools.cached_property
    def entry(self) -> Json:
        ref, status = self.event.ref, "answered" if self.finished else "interrupted"
        text = head_and_tail(redact(self.event.message.text).strip(), _LONGEST_CHARS, ref)
        return {"turn": self.event.turn, "status": status, "text": text, "ref": ref}


class Replies(Extractor):
    roles = (Role.USER, Role.ASSISTANT, Role.TOOL)

    def __init__(self) -> None:
        self._closed: deque[_Closed] = deque(maxlen=_KEPT)
        # Of the turn under way: its answers, what it last said in passing, and its events since an answer.
        self._answer: Event | None = None
        self._remark: Event | None = None
        self._trail: tuple[Event, ...] = ()

    def see(self, event: Event) -> None:
        message = event.message
        if isinstance(message, UserMessage):
            if last := self._answer or self._remark:
                self._closed.append(_Closed(last, last is self._answer))
            self._answer, self._remark, self._trail = None, None, ()
        elif isinstance(message, ToolResult):
            # The plan shows what a todo call did.
            if not event.call or event.call.kind is not Kind.TODO:
                self._trail = (*self._trail[-_TRAIL:], event)
        elif message.text.strip() and (
            message.calls or (isinstance(message, AssistantMessage) and message.interrupted)
        ):
            self._remark, self._trail = event, (*self._trail[-_TRAIL:], event)
        elif message.text.strip():
            self._answer, self._trail = event, ()

    def data(self) -> Json:
        entries = [closed.entry for closed in self._closed]
        if self._answer:
            entries.append(_Closed(self._answer, finished=True).entry)
        if self._trail:
            events = [*self._trail] if self._remark in (None, *self._trail) else [self._remark, *self._trail]
            last = self._trail[-1]
            text = "\n".join(_describe(event) for event in events if event)
            entries.append({"turn": last.turn, "status": "in progress", "text": text, "ref": last.ref})
        return entries

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        for index, entry in enumerate(data):
            worth, age = importance(index, len(data), entry["text"]), len(data) - 1 - index
            if age == 0:
                rungs = [
                    (250, Tier.ESSENTIAL, 9.0),
                    (700, Tier.ESSENTIAL, 8),
                    (_LONGEST_CHARS, Tier.USEFUL, 7),
                ]
            elif entry["status"] == "interrupted":
                rungs = [(200, Tier.USEFUL if age < _RECENT else Tier.DETAIL, worth - 1)]
            elif age < _RECENT:
                rungs = [(300, Tier.ESSENTIAL, 6 + worth), (1_200, Tier.USEFUL, 2 + worth)]
            else:
                rungs = [(220, Tier.USEFUL, worth), (700, Tier.DETAIL, worth)]
            if entry["status"] == "answered":
                rungs.append((2 * _LONGEST_CHARS if age < _RECENT else 2_000, Tier.DETAIL, worth - 0.6))
            yield from ladder((index,), entry, rungs)

    def line(self, path: EntryPath, value: Json) -> str:
        lead = {"answered": "To", "interrupted": "Interrupted in", "in progress": "Last steps so far in"}
        return f"- {lead[value['status']]} [{value['turn']}]: {indented(value['text'])}"


def _describe(event: Event) -> str:
    if isinstance(event.message, AssistantMessage):
        return head_and_tail(one_line(redact(event.message.text)), 500, event.ref)
    action = head(one_line(redact(f"{event.call.name} {event.call.target}")), 140) if event.call else "a call"
    return f"→ {action} ({outcome_label(event.message, event.failed)})"
