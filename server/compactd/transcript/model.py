"""The message model. Nothing outside `readers` and `tools` knows which host wrote a transcript."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from compactd.text import Json, strings


class Role(StrEnum):
    USER = "user"  # Typed by a human, and nothing else.
    ASSISTANT = "assistant"
    TOOL = "tool"
    SUMMARY = "summary"  # Written by an earlier compaction.
    INJECTED = "injected"  # Put into the conversation by the host.
    SYSTEM = "system"  # The prompt and tool list, which no compaction removes.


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
    role: Role
    text: str = ""
    # Milliseconds since the epoch.
    timestamp: int | None = None
    calls: tuple[Call, ...] = ()
    # Of a tool result.
    call_id: str = ""
    failed: bool = False
    # The user did not let the call run. It counts as failed, and is nothing to fix.
    refused: bool = False
    exit_code: int | None = None
    # The command is still running, under this id.
    job: str = ""
    todos: tuple[Todo, ...] | None = None
    # Of an assistant message: it was stopped short; the provider's counts for its request and for itself.
    interrupted: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    # Of injected text: the skill that it loads.
    skill: str = ""
    # These take room in the context and are never extracted.
    images: int = 0
    thinking: str = ""
    ref: str = ""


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
