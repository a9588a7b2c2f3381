"""The search index. It holds words and places, and no text: a hit is read back from the log.

It is derived, so it is built by the first search that needs it, and dropped whenever a record is erased. A
segment's passages have consecutive numbers, which makes a search of one branch a search of a few ranges.
"""

import sqlite3
import struct
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from compactd import __version__
from compactd.archive import log
from compactd.archive.database import Database
from compactd.archive.forgetting import rules
from compactd.archive.model import INHERITED, Segment, is_forgotten
from compactd.archive.packing import among, compressed, decoding, decompressed
from compactd.archive.passages import is_recall, named, pieces, searched_text
from compactd.archive.search.shelves import Shelf
from compactd.archive.search.words import TOKENIZER, indexable
from compactd.conversation.model import Call, Message, SummaryMessage, ToolResult, UserMessage
from compactd.errors import StoreError
from compactd.redaction.setting import rules_in_force

# Raise it when passages or words are made differently.
_LAYOUT = 3
_TABLES = {
    "indexed": """CREATE TABLE indexed (
        segment TEXT PRIMARY KEY, first INTEGER NOT NULL, turns INTEGER NOT NULL, earliest INTEGER NOT NULL,
        latest INTEGER NOT NULL, marks BLOB NOT NULL) WITHOUT ROWID""",
    "passages": "CREATE TABLE passages (first INTEGER PRIMARY KEY, places BLOB NOT NULL)",
    "words": f"""CREATE VIRTUAL TABLE words USING fts5 (
        text, content='', detail=none, columnsize=0, tokenize="{TOKENIZER}")""",
}
_PLACE = struct.Struct("<IHHIIIIq?")
# The write lock is held for this many passages at a time, since compactions may be waiting for it.
_BATCH = 4_000
_LENGTH_STEP, _LENGTHS = 64, 32
# A result's first and last passages are also found by this much of its call.
SOURCE_CHARS = 300


class Sort(IntEnum):
    """What a passage is part of. All but CALL are roles."""

    USER = 1
    ASSISTANT = 2
    CALL = 3
    TOOL = 4
    SUMMARY = 5
    INJECTED = 6
    SYSTEM = 7


class Place(NamedTuple):
    """Where a passage is."""

    # The record, which of its messages, and which of that one's sections.
    record: int
    part: int
    section: int
    # The record with a result's call, or a call's result. Otherwise its own.
    partner: int
    # In the redacted section.
    start: int
    end: int
    # Counted from the segment's start.
    turn: int
    # 0 if the host gave none.
    timestamp: int
    # Most sections have none, and need not be redacted as a whole again.
    has_secrets: bool


class Indexed(NamedTuple):
    """One segment."""

    # Its first passage's number, and how many of its messages are the user's.
    first: int
    turns: int
    # The bounds of its places' timestamps.
    earliest: int
    latest: int
    # A byte for each passage: see `mark`.
    marks: bytes


class _Passage(NamedTuple):
    place: Place
    mark: int
    words: str


def mark(sort: Sort, chars: int) -> int:
    """A passage's sort and rough length, in a byte that is never 0."""
    return sort * _LENGTHS + min(chars // _LENGTH_STEP, _LENGTHS - 1)


def unmarked(byte: int) -> tuple[Sort, int]:
    return Sort(byte // _LENGTHS), byte % _LENGTHS * _LENGTH_STEP + _LENGTH_STEP // 2


def chooser(sorts: Collection[Sort], value: int | None = None) -> bytes:
    """A table for `bytes.translate`. Marks of these sorts stay, or become `value`; others become 0."""
    return bytes((value or byte) * (byte // _LENGTHS in sorts) for byte in range(256))


def drop(db: sqlite3.Connection) -> None:
    for table in _TABLES:
        db.execute(f"DROP TABLE IF EXISTS {table}")


def indexed(db: sqlite3.Connection, shelves: Sequence[Shelf]) -> dict[str, Indexed]:
    """By segment, those that the index has."""
    if not _is_current(db):
        return {}
    rows = db.execute(
        """SELECT segment, first, turns, earliest, latest, marks
        FROM json_each(?) JOIN indexed ON segment = value""",
        (among([shelf.segment for shelf in shelves]),),
    )
    return {segment: Indexed(*fields) for segment, *fields in rows}


def places(db: sqlite3.Connection, segment: Indexed, numbers: Iterable[int]) -> list[Place]:
    content = _packed_places(db, segment)
    return [Place(*_PLACE.unpack_from(content, (n - segment.first) * _PLACE.size)) for n in numbers]


def records(db: sqlite3.Connection, segment: Indexed) -> list[int]:
    return [place[0] for place in _PLACE.iter_unpack(_packed_places(db, segment))]


def extend(
    database: Database, shelves: Sequence[Shelf], generation: int, report: Callable[[int], None]
) -> None:
    """Index the shelves. `report` is given the percentage that is done."""
    pending, batch = {shelf.segment: shelf for shelf in shelves}, {}
    for done, (name, shelf) in enumerate(pending.items(), 1):
        with database.reading() as db:
            entries = shelf.entries(db)
            raws = log.raws_at(db, [entry.ref for entry in entries])
        # Text is prepared outside the lock.
        batch[name] = _passages(log.restored(entries, raws))
        if done == len(pending) or sum(len(passages) for passages, _ in batch.values()) >= _BATCH:
            with database.writing() as db:
                if rules.generation(db) != generation:
                    raise StoreError("Something has just been forgotten; try again")
                if not _is_current(db):
                    _start_afresh(db)
                for segment, (passages, turns) in batch.items():
                    _add(db, segment, passages, turns)
            batch = {}
            report(100 * done // len(pending))


def _packed_places(db: sqlite3.Connection, segment: Indexed) -> bytes:
    with decoding("the search index"):
        return decompressed(
            db.execute("SELECT places FROM passages WHERE first = ?", (segment.first,)).fetchone()[0]
        )


def _edition() -> str:
    """Places are offsets into what the readers and redaction give, so they hold for one version only."""
    return f"edition {__version__} {_LAYOUT} {rules_in_force()}"


def _is_current(db: sqlite3.Connection) -> bool:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'indexed'").fetchone():
        return False
    return db.execute("SELECT 1 FROM indexed WHERE segment = ?", (_edition(),)).fetchone() is not None


def _start_afresh(db: sqlite3.Connection) -> None:
    drop(db)
    for statement in _TABLES.values():
        db.execute(statement)
    db.execute("INSERT INTO indexed VALUES (?, 1, 0, 0, 0, x'')", (_edition(),))


def _add(db: sqlite3.Connection, segment: str, passages: Sequence[_Passage], turns: int) -> None:
    # The edition's row has the next free number.
    (first,) = db.execute("SELECT first FROM indexed WHERE segment = ?", (_edition(),)).fetchone()
    times = [each.place.timestamp for each in passages] or [0]
    row = segment, first, turns, min(times), max(times), bytes(each.mark for each in passages)
    if (
        not db.execute("INSERT OR IGNORE INTO indexed VALUES (?, ?, ?, ?, ?, ?)", row).rowcount
        or not passages
    ):
        return
    db.execute("UPDATE indexed SET first = ? WHERE segment = ?", (first + len(passages), _edition()))
    content = compressed(b"".join(_PLACE.pack(*each.place) for each in passages))
    db.execute("INSERT INTO passages VALUES (?, ?)", (first, content))
    db.executemany(
        "INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate((each.words for each in passages), first)
    )


def _passages(segment: Segment) -> tuple[list[_Passage], int]:
    """And how many turns they make."""
    said = [
        (entry.ref, part, message)
        for entry, record in segment
        for part, message in enumerate(record.messages)
        if not is_forgotten(message)
        and (entry.format == INHERITED or not isinstance(message, SummaryMessage))
    ]
    passages: list[_Passage] = []
    turn = timestamp = 0
    for (ref, part, message), partners in zip(said, _partners(said), strict=True):
        turn += isinstance(message, UserMessage)
        timestamp = message.timestamp if message.timestamp and 0 < message.timestamp < 2**62 else timestamp
        for section in range(1 + len(message.calls)):
            partner, call = partners.get(section, (ref, None))
            # A search would find itself, and its hits again.
            if call and is_recall(call):
                continue
            text, has_secrets = searched_text(message, section)
            sort = Sort.CALL if section else Sort[message.role.name]
            source = named(call).removeprefix(f"{call.name} ")[:SOURCE_CHARS] if call and not section else ""
            for start, end in pieces(text) if text.strip() else ():
                place = Place(ref, part, section, partner, start, end, turn, timestamp, has_secrets)
                words = f"{text[start:end]} {source if start == 0 or end == len(text) else ''}"
                passages.append(_Passage(place, mark(sort, end - start), indexable(words)))
    return passages, turn


def _partners(said: Sequence[tuple[int, int, Message]]) -> list[dict[int, tuple[int, Call]]]:
    """For each message, by section: the record with the other half of a call and its result, and the call."""
    partners: list[dict[int, tuple[int, Call]]] = [{} for _ in said]
    awaiting: dict[str, tuple[int, int, Call]] = {}
    for position, (ref, _, message) in enumerate(said):
        for section, call in enumerate(message.calls, 1):
            awaiting[call.id], partners[position][section] = (position, section, call), (ref, call)
        if isinstance(message, ToolResult) and message.call_id in awaiting:
            asked_at, section, call = awaiting[message.call_id]
            partners[position][0], partners[asked_at][section] = (said[asked_at][0], call), (ref, call)
    return partners
