"""The message model. Nothing outside `readers` and `tools` knows which host wrote a transcript."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from compactd.text import Json, strings


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SUMMARY = "summary"
    INJECTED = "injected"
    SYSTEM = "system"


_FRAME_ROLES = (Role.SYSTEM, Role.SUMMARY)


class Kind(StrEnum):
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    SHELL = "shell"
    SEARCH = "search"
    TODO = "todo"
    OTHER = "other"


class Todo(NamedTuple):
    text: str
    # pending, in_progress, done or cancelled; `deleted` in a change; empty when a change leaves it.
    status: str
    id: str = ""


class Change(NamedTuple):
    """Text that a call puts into a file. `old` is None when `new` is the whole file."""

    path: str
    old: str | None
    new: str


@dataclass(slots=True)
class Call:
    id: str
    name: str
    kind: Kind
    arguments: dict[str, Any]
    command: str = ""
    directory: str = ""
    background: bool = False
    # The id of the running command whose output it fetches.
    job: str = ""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    # The whole list, or changes to single items.
    todos: tuple[Todo, ...] | None = None
    todo_changes: tuple[Todo, ...] = ()
    # A plan that is put to the user for approval.
    proposal: str = ""
    skill: str = ""

    @property
    def target(self) -> str:
        """What the call is about, in the agent's own text."""
        return self.command or ", ".join(self.writes or self.reads) or " ".join(strings(self.arguments))


@dataclass(slots=True)
class Message:
    """Requests share messages, so nothing may change one once its reader has returned it."""

    role: ClassVar[Role]

    text: str = ""
    # Milliseconds since the epoch.
    timestamp: int | None = None
    calls: tuple[Call, ...] = ()
    # They take room in the context.
    images: int = 0
    ref: str = ""


@dataclass(slots=True)
class UserMessage(Message):
    """Typed by a human, and nothing else."""

    role = Role.USER


@dataclass(slots=True)
class AssistantMessage(Message):
    role = Role.ASSISTANT

    # It takes room in the context, and is never extracted.
    thinking: str = ""
    interrupted: bool = False
    # The provider's counts for the request and for this reply.
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(slots=True)
class ToolResult(Message):
    role = Role.TOOL

    call_id: str = ""
    failed: bool = False
    # The user did not let the call run. It counts as failed, and is nothing to fix.
    refused: bool = False
    exit_code: int | None = None
    # The command is still running, under this id.
    job: str = ""
    todos: tuple[Todo, ...] | None = None


@dataclass(slots=True)
class HostMessage(Message):
    """Put into the conversation by the host. Its calls are commands that the user ran."""

    role = Role.INJECTED

    # The skill that it loads.
    skill: str = ""


@dataclass(slots=True)
class SummaryMessage(Message):
    """Written by an earlier compaction."""

    role = Role.SUMMARY


@dataclass(slots=True)
class SystemMessage(Message):
    """The prompt and tool list, which no compaction removes."""

    role = Role.SYSTEM


@dataclass(slots=True)
class Record:
    """One of the host's own messages: the unit that is cut, archived and rolled back."""

    raw: Json
    messages: list[Message]
    # Its place in the host's list, and the host's name for it.
    index: int = 0
    entry_id: str | None = None
    # A fingerprint of its content; see `identity`.
    key: int = 0
    # What the context holds instead of `messages`, once pruned.
    pruned: list[Message] | None = None
    # What the host sent, when that held stubs and `raw` came from the archive.
    stubbed: Json = None

    @property
    def shown(self) -> list[Message]:
        return self.messages if self.pruned is None else self.pruned

    @property
    def is_frame(self) -> bool:
        """Whether hosts send it again with every request, as they do a system prompt or a summary."""
        for message in self.messages:
            if message.role not in _FRAME_ROLES:
                return False
        return bool(self.messages)

    def has(self, role: Role) -> bool:
        return any(message.role is role for message in self.messages)


class HostCompaction(NamedTuple):
    """The latest compaction that the transcript itself records. Positions count records."""

    summary: str
    first_kept: int
    position: int


@dataclass(slots=True)
class Transcript:
    format: str
    records: list[Record] = field(default_factory=list)
    # The index that follows the last record.
    end_index: int = 0
    session_id: str | None = None
    path: str | None = None
    compaction: HostCompaction | None = None
