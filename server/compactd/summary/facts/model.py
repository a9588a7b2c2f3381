"""The facts of a conversation: quotations and the host's own fields, as small plain values.

Each begins with where it is from: the message's position, the number of the user's last message (its turn),
and the message's ref. Only the user's words and the files are kept without limit. The rest is in the archive.
"""

import copy
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from compactd.conversation.model import Todo
from compactd.summary.facts.events import Events
from compactd.summary.facts.passages import Passage
from compactd.summary.instructions.scoring import ScoredSentence
from compactd.text import Json

_Value = TypeVar("_Value")


class Request(NamedTuple):
    """Something that the user said."""

    position: int
    turn: int
    ref: str
    text: str
    timestamp: int | None = None
    # For a short message: how the assistant's words before it ended, and its items with the numbers named.
    question: str = ""
    picks: tuple[str, ...] = ()
    # It came through a question tool.
    is_answer: bool = False
    # The assistant was still at work on the message before it.
    interrupts: bool = False
    via: str = ""
    speaker: str = ""
    images: int = 0
    attachments: tuple[str, ...] = ()
    sentences: tuple[ScoredSentence, ...] = ()


class Said(NamedTuple):
    """The assistant's words; or those of the `source`, which is an agent, a file or a skill."""

    position: int
    turn: int
    ref: str
    text: str
    source: str = ""
    follows_failure: bool = False
    # A plan or a skill has none, since its text may yet change or never be shown.
    passages: tuple[Passage, ...] | None = None


# look: a known read. file: an edit by a tool. lookup: a read of something that may not be there to read
# again. chore: it steers the host, or moves files. run: any other command. action: any other tool's call.
Nature = Literal["look", "file", "lookup", "chore", "run", "action"]


class Run(NamedTuple):
    """A call, and what came back."""

    position: int
    turn: int
    ref: str
    nature: Nature
    # As it was called, shortened, and the folder that it ran in.
    call: str
    directory: str = ""
    # The files of a tool that only reads or edits them.
    paths: tuple[str, ...] = ()
    # What the host's fields say, such as "exit 1". Empty if they report nothing amiss.
    outcome: str = ""
    failed: bool = False
    # The host gave this code, and it is the command's own.
    has_exit_0: bool = False
    # The output's decisive lines, and whether they read like a failure's.
    lines: tuple[str, ...] = ()
    is_alarming: bool = False
    # It looked failed, and in the same turn and folder another command then did not.
    is_passed_over: bool = False
    # The host's id for it, if it went to the background.
    job: str = ""
    # Who made the call, if not the assistant.
    by: str = ""
    runs: int = 1
    # It does nothing but make a commit; or it holds a program's text.
    is_only_commit: bool = False
    is_script: bool = False


class Failure(NamedTuple):
    step: Run
    attempts: int
    # The same command's next run that did not look failed, and whether that is known to have exited with 0.
    later: Run | None = None
    is_resolved: bool = False


class FileEdit(NamedTuple):
    position: int
    turn: int
    ref: str
    path: str
    # Of a short edit, the lines that went and came. Of a longer one, new definitions and settings.
    old: tuple[str, ...]
    new: tuple[str, ...]
    is_short: bool
    follows_failure: bool


class FileUse(NamedTuple):
    # The positions of the last read and the last write; 0 for none.
    read: int = 0
    written: int = 0
    # The lines of the last read, such as "40-80", if it was of a part.
    lines: str = ""
    is_removed: bool = False
    is_named_relatively: bool = False


class TodoList(NamedTuple):
    turn: int
    items: tuple[Todo, ...]
    # It was read from a reply, where nothing obliges the agent to keep it up.
    is_informal: bool


class Matched(NamedTuple):
    """What a spec's pattern found."""

    ref: str
    position: int
    fields: dict[str, Json]
    # Set for text in a call's arguments, whose outcome comes with a later message.
    call_id: str | None
    outcome: str | None


class Facts(Struct):
    """Lists and tables run from oldest to newest. Only `extraction.after` changes one, and only a copy."""

    events: Events = msgspec.field(default_factory=Events)
    # When and where the conversation began; and the directory and branch that the host last recorded.
    began: int | None = None
    first_directory: str = ""
    directory: str = ""
    branch: str = ""
    branch_position: int = 0

    requests: list[Request] = []
    # What closed a turn, or came from another agent; and what the assistant said between calls.
    replies: list[Said] = []
    remarks: list[Said] = []
    # A summary that stands for messages which compactd never saw.
    earlier: Said | None = None

    last_steps: list[Run] = []
    # Each command's latest run. Calls that may not be repeated are apart, so that runs do not push them out.
    runs: dict[str, Run] = {}
    actions: dict[str, Run] = {}
    lookups: dict[str, Run] = {}
    failures: dict[str, Failure] = {}

    # By path.
    files: dict[str, FileUse] = {}
    edits: dict[str, tuple[FileEdit, ...]] = {}

    todos: TodoList | None = None
    plans: dict[str, Said] = {}
    skills: dict[str, Said] = {}

    # For each of a spec's patterns, what it found and the seconds that it has left.
    matches: dict[str, dict[str, Matched]] = {}
    allowances: dict[str, float] = {}

    def copy(self) -> "Facts":
        other = Facts(*map(copy.copy, msgspec.structs.astuple(self)))
        other.events = self.events.copy()
        other.matches = {pattern: found.copy() for pattern, found in self.matches.items()}
        return other

    def dump(self) -> bytes:
        """As JSON, from which another process can `load` them and go on."""
        return msgspec.json.encode(self)

    @staticmethod
    def load(content: bytes) -> "Facts":
        """Raises `ValueError`."""
        return msgspec.json.decode(content, type=Facts)


def append(values: list[_Value], value: _Value, most: int) -> None:
    values.append(value)
    del values[:-most]


def put(table: dict[str, _Value], key: str, value: _Value, most: int | None = None) -> None:
    """As the newest entry."""
    table.pop(key, None)
    table[key] = value
    if most and len(table) > most:
        del table[next(iter(table))]
