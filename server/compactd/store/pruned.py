"""Which logged records stand behind the stubs of pruned tool output."""

import sqlite3
from collections.abc import Collection, Mapping

from compactd.errors import StoreError
from compactd.store import log
from compactd.store.checkpoints import touch_session
from compactd.store.database import Database
from compactd.store.forgetting import rules
from compactd.store.model import Entry, Logged, Segment
from compactd.store.packing import among, decoding
from compactd.transcript.refs import ref_number

_AMONG = "IN (SELECT value FROM json_each(?))"


def save_originals(
    database: Database,
    session: str,
    transcript: str | None,
    originals: Mapping[str, Segment],
    already_shown: Collection[str],
    generation: int,
) -> None:
    """Log each ref's call and result, and note which stubs the session's context now shows."""
    with database.writing() as db:
        if rules.generation(db) != generation:
            raise StoreError("Something has just been forgotten")
        touch_session(db, session, transcript)
        db.execute("UPDATE pruned SET shown = 0 WHERE session = ?", (session,))
        # A fork shows stubs that its parent session made.
        db.execute(
            f"REPLACE INTO pruned SELECT DISTINCT ref, ?, result, call, 1 FROM pruned WHERE ref {_AMONG}",
            (session, _numbers(already_shown)),
        )
        try:
            log.append(db, [logged for segment in originals.values() for logged in segment])
        except log.RefTaken as error:
            raise StoreError("Another process has just archived a message under the same ref") from error
        rows = [(ref_number(ref), session, s[-1].entry.ref, s[0].entry.ref) for ref, s in originals.items()]
        db.executemany("REPLACE INTO pruned VALUES (?, ?, ?, ?, 1)", rows)


def originals(database: Database, refs: Collection[str]) -> list[tuple[int, Logged]]:
    """Each stub's ref, with the record that held the result."""
    with database.reading() as db:
        query = f"SELECT DISTINCT ref, call, result FROM pruned WHERE ref {_AMONG}"
        rows = db.execute(query, (_numbers(refs),)).fetchall()
        pairs = _entries(db, [row[1:] for row in rows])
        raws = log.raws_at(db, {entry.ref for pair in pairs for entry in pair})
    return [(row[0], log.restored(pair, raws)[-1]) for row, pair in zip(rows, pairs, strict=True)]


def shown_by(
    database: Database, session: str, stubs: Collection[str] | None, ref: str | None
) -> list[tuple[Entry, ...]]:
    """The calls and results behind a context's stubs, and behind `ref` if the session ever pruned it."""
    with database.reading() as db:
        rows = db.execute(
            f"SELECT call, result FROM pruned WHERE ref {_AMONG} OR session = ? AND (shown AND ? OR ref = ?)",
            (_numbers(stubs or ()), session, stubs is None, ref and ref_number(ref)),
        )
        return _entries(db, rows.fetchall())


def of_session(db: sqlite3.Connection, session: str) -> list[tuple[Entry, ...]]:
    return _entries(
        db, db.execute("SELECT call, result FROM pruned WHERE session = ?", (session,)).fetchall()
    )


def _numbers(refs: Collection[str]) -> str:
    return among([ref_number(ref) for ref in refs])


def _entries(db: sqlite3.Connection, pairs: list[tuple[int, int]]) -> list[tuple[Entry, ...]]:
    logged = log.entries_at(db, {ref for pair in pairs for ref in pair})
    with decoding("a pruned result"):
        # Some hosts keep a call and its result in one record.
        return [tuple(logged[ref] for ref in dict.fromkeys(pair)) for pair in pairs]
