"""What an extractor is given, and what it gives."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

from compactd.assemble.view import View
from compactd.extract.outcome import has_failed
from compactd.text import Json
from compactd.transcript.model import Call, Kind, Message, Role, ToolResult, UserMessage
from compactd.transcript.refs import Cited


class Event(NamedTuple):
    ref: str
    message: Message
    # For a tool result: its call, and whether it failed, whatever the host says.
    call: Call | None
    failed: bool
    # How many human messages, and how many messages, there have been up to and with this one.
    turn: int
    position: int


class Events:
    """Turns messages into events, pairing each result with its call."""

    def __init__(self) -> None:
        self._awaiting: dict[str, Call] = {}
        self._jobs: dict[str, Call] = {}
        self._turn = self._position = 0

    def read(self, messages: Iterable[Cited]) -> Iterator[Event]:
        for ref, message in messages:
            self._position += 1
            self._turn += isinstance(message, UserMessage)
            for call in message.calls:
                self._awaiting[call.id] = call
            answered = self._answered(message) if isinstance(message, ToolResult) else None
            yield Event(ref, message, answered, has_failed(answered, message), self._turn, self._position)

    def _answered(self, result: ToolResult) -> Call | None:
        """Output that is fetched from a running command is that command's."""
        call = self._awaiting.pop(result.call_id, None)
        if call and (started := self._jobs.get(call.job)):
            call = replace(call, kind=Kind.SHELL, command=started.command, directory=started.directory)
        if call and result.job:
            self._jobs[result.job] = call
        return call

    def fork(self) -> "Events":
        twin = copy.copy(self)
        twin._awaiting, twin._jobs = dict(self._awaiting), dict(self._jobs)
        return twin


class Extractor(View):
    """Its state is plain containers of values that are replaced, never changed, so that `fork` is cheap."""

    roles: ClassVar[tuple[Role, ...]]

    def see(self, event: Event) -> None:
        raise NotImplementedError

    def data(self) -> Json:
        """The artifact, with secrets redacted."""
        raise NotImplementedError

    def fork(self) -> Self:
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin
