"""The message model. Nothing outside `hosts` knows which host wrote a transcript."""

from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from compactd.conversation.identity import UNIDENTIFIED, Identity
from compactd.conversation.patches import Change as Change
from compactd.conversation.shell.syntax import NO_SCRIPT, Script
from compactd.text import Json, strings

# Whatever looks back from the host's context, or from the end, looks at no more records than this. So older
# ones need not be read.
RECENT_RECORDS = 300


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SUMMARY = "summary"
    INJECTED = "injected"
    SYSTEM = "system"


_PREAMBLE_ROLES = frozenset((Role.SYSTEM, Role.SUMMARY, Role.INJECTED))


class Kind(StrEnum):
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    SHELL = "shell"
    SEARCH = "search"
    TODO = "todo"
    # Asks the user.
    ASK = "ask"
    # Hands work to a sub-agent.
    AGENT = "agent"
    # Changes the world outside the files: sends, refunds, deploys. Looking at it is READ or SEARCH.
    ACT = "act"
    # What cannot be told, and a wrapper whose nested calls are given separately.
    OTHER = "other"


class Todo(NamedTuple):
    text: str
    # pending, in_progress, done or cancelled; `deleted` in a change; empty when a change leaves it.
    status: str
    id: str = ""


class Call(Struct):
    id: str
    name: str
    kind: Kind
    arguments: dict[str, Any]
    command: str = ""
    # Where it ran; absolute when the host says.
    directory: str = ""
    # The id of the running command whose output it fetches.
    job: str = ""
    # The id of the command or sub-agent that it stops.
    stops: str = ""
    # Paths use forward slashes, and are absolute whenever the directory is known.
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # Those of `writes` that no longer exist afterwards.
    removes: tuple[str, ...] = ()
    # Those of `writes` that a command made even if it failed, as in `echo x > a; false`.
    writes_if_failed: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    # The whole list, or changes to single items.
    todos: tuple[Todo, ...] | None = None
    todo_changes: tuple[Todo, ...] = ()
    # A plan that is put to the user for approval.
    proposal: str = ""
    skill: str = ""
    # What a sub-agent is to do. It is whole, since half of a secret could not be redacted.
    task: str = ""
    # `command`, parsed.
    script: Script = NO_SCRIPT
    # Neither its name nor its arguments say what it does.
    unknown: bool = False

    @property
    def left_as_they_were(self) -> set[str]:
        """Those of `writes` in which every edit puts a text in its own place."""
        same = {path for path, old, new in self.changes if old == new}
        return same and same - {path for path, old, new in self.changes if old != new} - {*self.removes}

    @property
    def target(self) -> str:
        """What the call is about, in the agent's own text."""
        return self.command or ", ".join(self.writes or self.reads) or " ".join(strings(self.arguments))


class Message(Struct):
    """Requests share messages, so nothing may change one once its reader has returned it."""

    role: ClassVar[Role]

    text: str = ""
    # Milliseconds since the epoch.
    timestamp: int | None = None
    calls: tuple[Call, ...] = ()
    # They take room in the context.
    images: int = 0
    # A call or result that was never a message of its own in this context: it was nested in a script, or
    # comes from a sub-agent's file or a host's event. It takes no tokens, and cannot be pruned.
    unseen: bool = False
    # The sub-agent whose work it is.
    agent: str = ""
    # What the host recorded here. Empty means unknown or unchanged.
    directory: str = ""
    branch: str = ""
    # The names or paths of attached files.
    attachments: tuple[str, ...] = ()


class UserMessage(Message):
    """Typed by a human, and nothing else."""

    role = Role.USER

    # What a question tool asked, when this is the answer.
    question: str = ""
    # "goal" for a goal that the user set, or the name of the channel through which they wrote.
    via: str = ""
    speaker: str = ""


class AssistantMessage(Message):
    role = Role.ASSISTANT

    # It takes room in the context, and is never extracted.
    thinking: str = ""
    interrupted: bool = False
    # The provider's counts for the request and for this reply.
    input_tokens: int = 0
    output_tokens: int = 0


class ToolResult(Message):
    role = Role.TOOL

    call_id: str = ""
    failed: bool = False
    # The user did not let the call run. It counts as failed, and is nothing to fix.
    refused: bool = False
    exit_code: int | None = None
    # The host did not record how it ended, or it was stopped. Not to have failed then proves nothing.
    status_hidden: bool = False
    # The command or sub-agent goes on running, under this id.
    job: str = ""
    # This is how the job with this id ended. A notification has no `call_id`.
    ends_job: str = ""
    todos: tuple[Todo, ...] | None = None


class HostMessage(Message):
    """Put into the conversation by the host. Its calls are commands that the user ran."""

    role = Role.INJECTED

    # The skill that it loads.
    skill: str = ""
    # The teammate or other agent whose words these are.
    sender: str = ""


class SummaryMessage(Message):
    """Written by an earlier compaction."""

    role = Role.SUMMARY


class SystemMessage(Message):
    """The prompt and tool list, which no compaction removes."""

    role = Role.SYSTEM


class Record(Struct):
    """One of the host's own messages: the unit that is cut, archived and rolled back."""

    raw: Json
    messages: list[Message]
    # Its place in the host's list, and the host's name for it.
    index: int = 0
    entry_id: str | None = None
    identity: Identity = UNIDENTIFIED
    # What the context holds instead of `messages`, once pruned.
    pruned: list[Message] | None = None
    # What the host sent, when that held stubs and `raw` came from the archive.
    stubbed: Json = None

    @property
    def shown(self) -> list[Message]:
        return self.messages if self.pruned is None else self.pruned

    @property
    def is_preamble(self) -> bool:
        """Whether hosts send it again with every request, as they do a system prompt or a summary."""
        is_preamble = False
        for message in self.messages:
            if message.role not in _PREAMBLE_ROLES:
                return False
            is_preamble = is_preamble or not isinstance(message, HostMessage)
        return is_preamble

    @property
    def timestamp(self) -> int | None:
        return self.messages[0].timestamp if self.messages else None

    @property
    def unseen(self) -> bool:
        """Whether it comes from a header, an event or another file, and is none of the host's messages.

        It is archived like any other. No tail starts at it, and `rollback` must leave it out.
        """
        return bool(self.messages) and self.messages[-1].unseen and all(m.unseen for m in self.messages)

    def has(self, role: Role) -> bool:
        return any(message.role is role for message in self.messages)


class HostCompaction(NamedTuple):
    """The latest compaction that the transcript itself records. Positions count records."""

    summary: str
    first_kept: int
    position: int


class Transcript(Struct):
    format: str
    records: list[Record] = []
    # The index that follows the last record.
    end_index: int = 0
    session_id: str | None = None
    path: str | None = None
    compaction: HostCompaction | None = None
    # Where the conversation started, if the host says.
    directory: str = ""
    # The type of each line that was left out although it seems to hold a message.
    unknown: list[str] = []
