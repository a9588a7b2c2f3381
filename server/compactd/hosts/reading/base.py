"""What a reader does, and the parts that readers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from compactd.conversation.loose import as_mapping, as_text, as_timestamp
from compactd.conversation.model import (
    HostCompaction,
    Message,
    Record,
    Role,
    SummaryMessage,
    Transcript,
    UserMessage,
)
from compactd.conversation.tools.kinds import NO_KINDS, NO_TOOLS, ToolKinds, ToolTable
from compactd.errors import Warnings
from compactd.hosts.reading import added
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import SUMMARY_OPENINGS
from compactd.patterns import lazy_pattern
from compactd.text import Json

# An id from a transcript that may become part of a path.
SAFE_NAME = lazy_pattern(r"[\w-]{1,100}")


class Context(NamedTuple):
    """What a run of records may be told from outside. It can be read without."""

    tools: ToolKinds = NO_KINDS
    # The last directory that earlier records gave.
    directory: str = ""
    is_start: bool = True


class Subagent(NamedTuple):
    name: str
    # Its own transcript, in its parent's format.
    path: Path
    # The id of the call that started it, if that is known.
    launch: str
    # It changes when the agent's transcript does.
    stamp: object

    @property
    def version(self) -> str:
        return f"{self.path} {self.stamp}"


class StoredOutput(NamedTuple):
    """A result that was too large for the context, and that the host put into a file."""

    # The position of the record that has its preview.
    position: int
    path: Path
    call_id: str
    failed: Json


class Reader(ABC):
    """An entry is one JSON value of a file or a request. A record is an entry that is in the conversation."""

    name: str
    # Its own tools, beside those that all agents share.
    tools: ToolTable = NO_TOOLS
    # The types of its records and blocks in which there may be nothing to read. Others count as unknown.
    quiet_types: Collection[str] = ()
    # The messages of a model's API come from any agent, and do not record its compactions.
    is_api = False
    # Whether the host goes on changing its last record.
    edits_last_record = False

    @abstractmethod
    def recognises(self, entries: list[dict[str, Any]]) -> bool: ...

    def accepts(self, entries: list[dict[str, Any]]) -> bool:
        """For entries that no reader recognises."""
        return False

    @abstractmethod
    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        """The active branch's records, with no messages yet. `Record.index` is the place in `entries`."""

    @abstractmethod
    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        """The messages of each `Record.raw`.

        The archive keeps only the raws, so this must work on any run of them that starts at a cut point.
        It never raises: what it does not understand gives no message.
        """

    def convert_each(
        self, raws: Sequence[Json], context: Context, read: Callable[[dict[str, Any], Calls], list[Message]]
    ) -> list[list[Message]]:
        calls = Calls(self.tools, context.tools, context.directory)
        return [
            added.messages(raw, calls) if added.KIND in raw else read(raw, calls)
            for raw in map(as_mapping, raws)
        ]

    # A host whose conversation is one file of JSON Lines needs none of the rest.

    def stored(self, path: Path) -> list[Json] | None:
        """The entries at a path of its finder's that is no file."""
        return None

    def exported(self, document: dict[str, Any]) -> list[Json] | None:
        """The entries of a file that is one object with `messages`, if it is this host's and has a header."""
        return None

    def with_history(self, path: Path, entries: list[Json], warnings: Warnings) -> list[Json]:
        """With those of the earlier files that this one goes on from."""
        return entries

    def stored_outputs(self, path: Path, records: list[Record]) -> Iterable[StoredOutput]:
        return ()

    def subagents(self, path: Path, entries: list[Json], *, is_main: bool) -> list[Subagent]:
        """Those that this transcript started. Their work is placed by `call_ids` and `written_at`."""
        return []

    def carried(self, path: Path, first_kept_id: str | None, *, mid_turn: bool) -> str:
        """What the host attaches to a summary of its own, and not to one of ours."""
        return ""

    def own_ids(self, entry: dict[str, Any]) -> Iterable[Json] | None:
        """The ids by which later lines may name this one, if that is their only way to depend on it.

        A long file's old lines then need not be parsed again. With None, they always are.
        """
        return None

    def call_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        return ()

    def written_at(self, entry: dict[str, Any]) -> int | None:
        return as_timestamp(entry.get("timestamp"))


def with_opening_summary(converted: list[list[Message]], context: Context) -> list[list[Message]]:
    """In bare API messages, only its place tells a host's summary from a user who pastes one."""
    for messages in converted if context.is_start else ():
        for position, message in enumerate(messages):
            if isinstance(message, UserMessage) and message.text.lstrip().startswith(SUMMARY_OPENINGS):
                messages[position] = SummaryMessage(message.text)
            if message.role not in (Role.SYSTEM, Role.INJECTED):
                return converted
    return converted


def unknown_lines(lines: Iterable[dict[str, Any]], known: Collection[str]) -> list[str]:
    """The types of lines that seem to hold a message, though they are of no known type."""
    holders = (line for line in lines if line.get("type") not in known and "type" in line)
    return [
        as_text(line["type"])
        for line in holders
        if any("role" in as_mapping(line.get(key)) for key in ("message", "payload", "item"))
    ]


def active_branch(links: dict[int, tuple[str, str | None]]) -> list[int]:
    """The positions from the root to the last entry, given each position's id and its parent's."""
    positions = list(links)
    rank_of: dict[str, int] = {}
    parents: list[int | None] = []
    for rank, (entry_id, parent_id) in enumerate(links.values()):
        # Only earlier entries can be parents, so no cycle is followed.
        parents.append(-1 if parent_id is None else rank_of.get(parent_id))
        rank_of[entry_id] = rank
    branch, rank = [], len(positions) - 1
    while rank >= 0:
        branch.append(positions[rank])
        # A parent that is missing is taken to be the entry before. The user could do nothing about it.
        rank = rank - 1 if (parent := parents[rank]) is None else parent
    return branch[::-1]


def each_entry(format_name: str, entries: list[Json]) -> Transcript:
    """For formats that are a plain list of messages."""
    records = [Record(entry, [], index) for index, entry in enumerate(entries)]
    return Transcript(format_name, records, end_index=len(entries))


def compaction_at(position: int, summary: str, first_kept: int | None = None) -> HostCompaction:
    return HostCompaction(summary, position if first_kept is None else min(first_kept, position), position)


def stamped(messages: list[Message], timestamp: int | None) -> list[Message]:
    for message in messages:
        message.timestamp = timestamp
    return messages
