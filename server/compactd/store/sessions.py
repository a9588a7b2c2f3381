"""The sessions of a store, seen together."""

import json
import os
from collections.abc import Collection
from typing import NamedTuple

from compactd.store.database import Database
from compactd.store.search import forget_segments


class Size(NamedTuple):
    bytes: int
    sessions: int
    checkpoints: int


def size(database: Database) -> Size:
    with database.reading() as db:
        counts = db.execute("SELECT (SELECT count(*) FROM sessions), count(*) FROM checkpoints").fetchone()
        return Size(database.path.stat().st_size if database.path.exists() else 0, *counts)


def latest_session(database: Database) -> str | None:
    with database.reading() as db:
        row = db.execute("SELECT id FROM sessions ORDER BY updated DESC, rowid DESC").fetchone()
        return row[0] if row else None


def without_transcript(database: Database) -> list[str]:
    """Sessions whose transcript file is gone. One that was given inline has none to lose."""
    with database.reading() as db:
        rows = db.execute("SELECT id, transcript FROM sessions WHERE transcript IS NOT NULL ORDER BY id")
        return [session for session, transcript in rows if _is_gone(transcript)]


def remove(database: Database, sessions: Collection[str]) -> None:
    """Forget the sessions, and whatever no other session descends from."""
    with database.writing() as db:
        db.execute(
            "DELETE FROM sessions WHERE id IN (SELECT value FROM json_each(?))", (json.dumps([*sessions]),)
        )
        db.execute("DELETE FROM pruned WHERE session NOT IN (SELECT id FROM sessions)")
        db.execute(
            """WITH RECURSIVE needed (id) AS (
                SELECT id FROM checkpoints
                WHERE session IN (SELECT id FROM sessions) OR id IN (SELECT head FROM sessions)
                UNION SELECT parent FROM checkpoints JOIN needed USING (id) WHERE parent IS NOT NULL)
            DELETE FROM checkpoints WHERE id NOT IN needed"""
        )
        unused = db.execute(
            "SELECT id FROM segments EXCEPT SELECT segment FROM checkpoints EXCEPT SELECT segment FROM pruned"
        ).fetchall()
        forget_segments(db, [segment for (segment,) in unused])
        db.executemany("DELETE FROM segments WHERE id = ?", unused)
    database.shrink()


def _is_gone(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        # A folder that cannot be read may still hold it.
        return isinstance(error, FileNotFoundError)
    return False
