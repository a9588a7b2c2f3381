"""Messages in their context: each result with its call, and each message with its turn."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.model import AssistantMessage, Call, HostMessage, Message, ToolResult, UserMessage
from compactd.conversation.refs import Cited

# Calls that never get a result, and jobs that never end, must not pile up.
_MOST_PENDING = 200


class Event(NamedTuple):
    ref: str
    message: Message
    # For a tool result: its call, and whether the host says that it failed.
    call: Call | None
    failed: bool
    # How many human messages, and how many messages, there have been up to and with this one.
    turn: int
    position: int
    # The call was the user's own, typed at the host's shell prompt.
    is_users_call: bool = False

    @property
    def where(self) -> tuple[int, int, str]:
        """The first fields of a fact."""
        return self.position, self.turn, self.ref


class Pending(NamedTuple):
    call: Call
    where: tuple[int, int, str]
    is_users: bool
    # It was cut off, or a result that names no call may be its own. So it is not known to lack one.
    is_doubtful: bool


class Events(Struct):
    turn: int = 0
    position: int = 0
    # By call id, the calls that have no result yet; and by job id, those that go on running.
    awaiting: dict[str, Pending] = {}
    running: dict[str, Call] = {}

    def read(self, messages: Iterable[Cited]) -> Iterator[Event]:
        for ref, message in messages:
            self.position += 1
            if isinstance(message, ToolResult):
                pending = self.awaiting.pop(message.call_id, None)
                call, is_users = self._answered(message, pending), bool(pending and pending.is_users)
                yield Event(ref, message, call, message.failed, self.turn, self.position, is_users)
                continue
            self.turn += isinstance(message, UserMessage)
            for call in message.calls:
                is_cut_off = isinstance(message, AssistantMessage) and message.interrupted
                where = self.position, self.turn, ref
                self.awaiting[call.id] = Pending(call, where, isinstance(message, HostMessage), is_cut_off)
                if len(self.awaiting) > _MOST_PENDING:
                    del self.awaiting[next(iter(self.awaiting))]
            yield Event(ref, message, None, False, self.turn, self.position)

    def copy(self) -> "Events":
        return replace(self, awaiting=dict(self.awaiting), running=dict(self.running))

    def _answered(self, result: ToolResult, pending: Pending | None) -> Call | None:
        """What a poll or a notification says of a job is that job's result."""
        call = pending.call if pending else None
        if not (call or result.ends_job):
            self.awaiting = {key: each._replace(is_doubtful=True) for key, each in self.awaiting.items()}
        job = result.ends_job or (call.job if call else "")
        if started := self.running.get(job):
            # Its files were changed when it began.
            call = replace(started, job=job, reads=(), writes=(), removes=(), changes=())
        if call and result.job:
            self.running[result.job] = call
            if len(self.running) > _MOST_PENDING:
                del self.running[next(iter(self.running))]
        return call
