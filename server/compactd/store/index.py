"""The search index. It holds words and places, and no text: a hit is read back from the log.

It is derived, so it is built by the first search that needs it, and dropped whenever a record is erased.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from compactd import __version__
from compactd.errors import StoreError
from compactd.redaction import redact, rules_in_force
from compactd.store import log
from compactd.store.archive import Archive
from compactd.store.database import empty_store
from compactd.store.forgetting import rules
from compactd.store.model import INHERITED, Entry, Segment, is_forgotten, segment_id
from compactd.store.packing import among
from compactd.store.passages import full_text, pieces
from compactd.store.query import indexable
from compactd.transcript.model import SummaryMessage, ToolResult

_TABLES = {
    "indexed": "CREATE TABLE indexed (segment TEXT PRIMARY KEY) WITHOUT ROWID",
    "passages": """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, message INTEGER NOT NULL, part INTEGER NOT NULL, call INTEGER NOT NULL,
        start INTEGER NOT NULL, end INTEGER NOT NULL, has_secrets INTEGER NOT NULL)""",
    "words": """CREATE VIRTUAL TABLE words USING fts5 (
        text, content='', tokenize='unicode61 remove_diacritics 2')""",
}


class Place(NamedTuple):
    """Where a passage is."""

    # The record, which of its messages, and the record with the call that it answers (or itself).
    message: int
    part: int
    call: int
    # In the redacted text. Most messages have no secrets, and need not be redacted again.
    start: int
    end: int
    has_secrets: bool


def drop(db: sqlite3.Connection) -> None:
    for table in _TABLES:
        db.execute(f"DROP TABLE IF EXISTS {table}")


@contextmanager
def covering(archive: Archive, segments: Sequence[Sequence[Entry]]) -> Iterator[sqlite3.Connection]:
    """A store whose log and index hold the segments: the real one, or if it cannot be written one
    in memory.
    """
    if not archive.has_unwritten and _extend_stored(archive, segments):
        with archive.database.reading() as db:
            yield db
        return
    with closing(empty_store()) as db:
        _start_afresh(db)
        for entries in segments:
            log.append(db, segment := archive.load(entries))
            _add(db, segment_id(entries), list(_passages(segment)))
        yield db


def _edition() -> str:
    """Places are offsets into what the readers and redaction give, so they hold for one version only."""
    return f"edition {__version__} {rules_in_force()}"


def _indexed(db: sqlite3.Connection, names: Sequence[str]) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'indexed'").fetchone():
        return set()
    rows = db.execute(
        "SELECT segment FROM json_each(?) JOIN indexed ON segment = value", (among([_edition(), *names]),)
    )
    found = {name for (name,) in rows}
    return found if _edition() in found else set()


def _start_afresh(db: sqlite3.Connection) -> None:
    drop(db)
    for statement in _TABLES.values():
        db.execute(statement)
    db.execute("CREATE INDEX passages_by_message ON passages (message)")
    db.execute("INSERT INTO indexed VALUES (?)", (_edition(),))


def _extend_stored(archive: Archive, segments: Sequence[Sequence[Entry]]) -> bool:
    by_id = {segment_id(entries): entries for entries in segments}
    with archive.database.reading() as db:
        done, generation = _indexed(db, [*by_id]), rules.generation(db)
    # Text is prepared outside the lock, which other processes may be waiting for.
    prepared = {
        name: list(_passages(archive.load(entries))) for name, entries in by_id.items() if name not in done
    }
    if not prepared:
        return bool(done)
    with suppress(StoreError):
        with archive.database.writing() as db:
            if rules.generation(db) != generation:
                return False
            if not _indexed(db, []):
                _start_afresh(db)
            for name, passages in prepared.items():
                _add(db, name, passages)
        return True
    return False


def _passages(segment: Segment) -> Iterator[tuple[Place, str]]:
    called_in: dict[str, int] = {}
    for entry, record in segment:
        for part, message in enumerate(record.messages):
            called_in.update((call.id, entry.ref) for call in message.calls)
            if (isinstance(message, SummaryMessage) and entry.format != INHERITED) or is_forgotten(message):
                continue
            call = called_in.get(message.call_id, entry.ref) if isinstance(message, ToolResult) else entry.ref
            text = redact(original := full_text(message))
            for start, end in pieces(text) if text else ():
                yield Place(entry.ref, part, call, start, end, text != original), text[start:end]


def _add(db: sqlite3.Connection, name: str, passages: list[tuple[Place, str]]) -> None:
    db.execute("INSERT OR IGNORE INTO indexed VALUES (?)", (name,))
    # Segments share records, and a record is indexed once.
    rows = db.execute(
        "SELECT message FROM passages WHERE message IN (SELECT value FROM json_each(?))",
        (among([place.message for place, _ in passages]),),
    )
    known = {message for (message,) in rows}
    (first,) = db.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()
    new = list(enumerate((each for each in passages if each[0].message not in known), first))
    db.executemany(
        "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)", ((n, *place) for n, (place, _) in new)
    )
    db.executemany(
        "INSERT INTO words (rowid, text) VALUES (?, ?)", ((n, indexable(text)) for n, (_, text) in new)
    )
