"""Full-text search over a set of segments. Each is indexed when it is first searched."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from compactd.errors import StoreError
from compactd.store.archive import Archive
from compactd.store.database import INDEX_TABLES, scratch
from compactd.store.passages import Passage, passages
from compactd.store.query import Query, indexable

# FTS ranks whole passages. This many of its best are ranked again by their lines.
_CANDIDATES = 100
_FIELDS = "p.ref, p.role, p.source, p.text"
_IN_SEGMENTS = "p.segment IN (SELECT value FROM json_each(?))"


def search(archive: Archive, segments: Sequence[str], query: Query, wanted: int) -> list[Passage]:
    """The matching passages, best first, and one for each message."""
    among = json.dumps(segments)
    # A number that grows in steps, so that neighbouring pages come from one ranking.
    limit = _CANDIDATES * (1 + 2 * wanted // _CANDIDATES)
    with _index(archive, segments) as db:
        found = _matching(db, among, query.all_terms(), limit)
        if not found:
            found = _containing(db, among, query, limit) or _matching(db, among, query.any_term(), limit)
    best: dict[str, Passage] = {}
    for passage in sorted(found, key=lambda passage: -query.score(passage.text)):
        best.setdefault(passage.ref, passage)
    return list(best.values())


def read(archive: Archive, segments: Sequence[str], ref: str) -> list[Passage]:
    """The passages of one message."""
    with _index(archive, segments) as db:
        rows = db.execute(
            f"SELECT p.segment, {_FIELDS} FROM passages p INDEXED BY passages_by_ref "
            f"WHERE p.ref = ? AND {_IN_SEGMENTS} ORDER BY p.id",
            (ref, json.dumps(segments)),
        ).fetchall()
    return [Passage(*row[1:]) for row in rows if row[0] == rows[0][0]]


def forget_segments(db: sqlite3.Connection, segments: Sequence[str]) -> None:
    among = (json.dumps(segments),)
    rows = db.execute(f"SELECT id, text FROM passages p WHERE {_IN_SEGMENTS}", among).fetchall()
    gone = [(rowid, indexable(text)) for rowid, text in rows]
    db.executemany("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", gone)
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    db.execute(f"DELETE FROM passages AS p WHERE {_IN_SEGMENTS}", among)
    db.execute(f"DELETE FROM indexed AS p WHERE {_IN_SEGMENTS}", among)


def _matching(db: sqlite3.Connection, among: str, expression: str, limit: int) -> list[Passage]:
    if not expression:
        return []
    rows = db.execute(
        f"""SELECT {_FIELDS} FROM (
            SELECT p.id, rank FROM words CROSS JOIN passages p ON p.id = words.rowid
            WHERE words MATCH ? AND {_IN_SEGMENTS} ORDER BY bm25(words), p.id DESC LIMIT ?
        ) best JOIN passages p USING (id) ORDER BY best.rank, id DESC""",
        (expression, among, limit),
    )
    return [Passage(*row) for row in rows]


def _containing(db: sqlite3.Connection, among: str, query: Query, limit: int) -> list[Passage]:
    """For what has no words of its own: operators, emoji, or the middle of a name."""
    if len(query.terms) > 1 and query.all_terms():
        return []
    rows = db.execute(
        f"SELECT {_FIELDS} FROM passages p WHERE {_IN_SEGMENTS} AND instr(p.text, ?) "
        "ORDER BY id DESC LIMIT ?",
        (among, query.text, limit),
    )
    return [Passage(*row) for row in rows]


@contextmanager
def _index(archive: Archive, segments: Sequence[str]) -> Iterator[sqlite3.Connection]:
    if not archive.has_unsaved and _index_in_store(archive, segments):
        with archive.database.reading() as db:
            yield db
        return
    with closing(scratch(INDEX_TABLES)) as db:
        for segment in dict.fromkeys(segments):
            _add(db, segment, _passages(archive, segment))
        yield db


def _index_in_store(archive: Archive, segments: Sequence[str]) -> bool:
    """False if the store cannot be written."""
    with archive.database.reading() as db:
        rows = db.execute(
            "SELECT value FROM json_each(?) EXCEPT SELECT * FROM indexed", (json.dumps(segments),)
        )
        missing = {segment for (segment,) in rows}
    # Text is prepared outside the lock, which other processes may be waiting for.
    prepared = {segment: _passages(archive, segment) for segment in segments if segment in missing}
    with suppress(StoreError):
        if prepared:
            with archive.database.writing() as db:
                for segment, found in prepared.items():
                    _add(db, segment, found)
        return True
    return False


def _passages(archive: Archive, segment: str) -> list[Passage]:
    return list(passages(archive.segment(segment).messages()))


def _add(db: sqlite3.Connection, segment: str, found: list[Passage]) -> None:
    if not db.execute("INSERT OR IGNORE INTO indexed VALUES (?)", (segment,)).rowcount:
        return
    (first,) = db.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()
    numbered = list(enumerate(found, first))
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", ((n, segment, *p) for n, p in numbered))
    db.executemany(
        "INSERT INTO words (rowid, text) VALUES (?, ?)", ((n, indexable(p.text)) for n, p in numbered)
    )
