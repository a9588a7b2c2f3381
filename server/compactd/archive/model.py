"""What the archive holds. docs/architecture.md defines the terms."""

import functools
import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson
from msgspec import Struct

from compactd.archive.entries import Entries, Entry
from compactd.conversation.model import Message, Record, SummaryMessage
from compactd.conversation.note import Note as Note
from compactd.conversation.refs import Cited
from compactd.text import Json, strings

# The format of an entry that holds another compactor's summary, of messages that compactd never saw.
INHERITED = "summary"
# What stands where `forget` has erased something.
FORGOTTEN = "[forgotten]"
# Other ids are hexadecimal.
HANDOFF_PREFIX = "h"
# The hashes of an `Identity` have 56 bits.
_ERASED_BIT = 1 << 56


def encode(value: Json) -> bytes:
    """JSON on one line."""
    try:
        return orjson.dumps(value)
    except TypeError:
        # orjson is ten times as quick, but refuses half a surrogate pair, huge numbers and deep nesting.
        return json.dumps(value, separators=(",", ":")).encode()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def erased_hash(hashed: int) -> int:
    """An erased record is another than its original, which a different session may still send."""
    return hashed | _ERASED_BIT


def is_erased(hashed: int) -> bool:
    return bool(hashed & _ERASED_BIT)


def is_forgotten(message: Message) -> bool:
    """Whether nothing is left of it."""
    if FORGOTTEN not in message.text and (message.text or not message.calls):
        return False
    said = "".join([message.text, *(text for call in message.calls for text in strings(call.arguments))])
    return FORGOTTEN in said and not said.replace(FORGOTTEN, "").strip()


class Logged(NamedTuple):
    entry: Entry
    record: Record


# The records that one compaction took out of the context.
Segment = Sequence[Logged]


def segment_id(entries: Sequence[Entry]) -> str:
    return digest(encode([(entry.ref, entry.digest, entry.is_preamble) for entry in entries]))


def cited(segment: Segment) -> Iterator[Cited]:
    """What there is to extract and to search. A summary only repeats messages, unless it is inherited."""
    for entry, record in segment:
        for part, message in enumerate(record.messages):
            is_repeat = isinstance(message, SummaryMessage) and entry.format != INHERITED
            if not is_repeat and not is_forgotten(message):
                yield Cited(entry.ref_of(part), message)


class Summary(Struct, frozen=True):
    """Compressed, since a process holds every summary of a lineage and seldom reads any but the last."""

    _packed: bytes = b""

    @classmethod
    def of(cls, text: str) -> "Summary":
        return cls(zlib.compress(text.encode(errors="surrogatepass"), 1)) if text else cls()

    @property
    def text(self) -> str:
        return zlib.decompress(self._packed).decode(errors="surrogatepass") if self else ""

    def __bool__(self) -> bool:
        return bool(self._packed)


class Checkpoint(Struct, frozen=True, dict=True):
    id: str
    session: str
    parent: str | None
    entries: Entries
    # Empty once `forget` has withdrawn it.
    summary: Summary
    created: int
    # What the summary shows, as artifact names.
    shown: list[str]
    spec: str
    focus: str
    # How many records stayed in the context, and how many tokens left it.
    kept: int
    saved: int
    margin: float
    notes: dict[str, Note] = {}

    @property
    def is_handoff(self) -> bool:
        """It was made for another conversation to continue, and took nothing out of its own."""
        return self.id.startswith(HANDOFF_PREFIX)

    @functools.cached_property
    def segment_id(self) -> str:
        return segment_id(self.entries)

    @property
    def length(self) -> int:
        """How many records it holds, preambles aside."""
        return self.entries.length


def own_start(lineage: Sequence[Checkpoint]) -> int:
    """Where a conversation's own checkpoints begin, after those of any that it continues."""
    return max((n for n, checkpoint in enumerate(lineage, 1) if checkpoint.is_handoff), default=0)


class Artifact(NamedTuple):
    path: str
    data: Json
    # Project scope: other sessions add to the same file.
    shared: bool = False
    # Of a shared one: this session's data, before it was merged with the file's.
    own: Json = None


class Signs(NamedTuple):
    """The hashes by which a record is known when it comes again."""

    # From its `Identity`.
    digest: int
    name: int
    # Of its name and its text. A fork's copy has the same, though it may name another session.
    wording: int
    timestamp: int | None

    @property
    def of_equals(self) -> tuple[int, int]:
        return self.digest, self.wording


class Undo(NamedTuple):
    """What only `rollback` and `forget` need of a checkpoint."""

    artifacts: list[Artifact]
    # By position in the segment: the record as the host sent it, where that held stubs.
    stubbed: dict[int, Json]
    # The records that stayed in the context.
    kept: Sequence[Signs] = ()


class Session(NamedTuple):
    # The checkpoint in force, and the one made last. They differ after a rollback.
    head: str | None = None
    latest: str | None = None
