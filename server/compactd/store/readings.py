"""What has been read from hosts' own files, for the project scope of `recall`.

A reading is a run of a conversation's records that no compaction had archived. It is no checkpoint: it has no
summary, and no session's head knows of it.
"""

import sqlite3
from typing import NamedTuple

from compactd.store import log
from compactd.store.model import Entry
from compactd.store.packing import decoding, unpacked


class Reading(NamedTuple):
    id: int
    session: str
    entries: tuple[Entry, ...]
    # The turn before its first record, and when its file was last written to.
    turn: int
    created: int


class Source(NamedTuple):
    """A file as it was when it was last read."""

    session: str
    stamp: str
    updated: int


def read_all(db: sqlite3.Connection, session: str | None = None) -> list[Reading]:
    rows = db.execute(
        "SELECT id, session, content, turn, created FROM readings WHERE session = coalesce(?, session)",
        (session,),
    )
    found = []
    for number, owner, content, turn, created in rows.fetchall():
        with decoding(f"what was read of session {owner}"):
            found.append(Reading(number, owner, log.listed(db, unpacked(content)), turn, created))
    return found


def entries(db: sqlite3.Connection, number: int) -> tuple[Entry, ...]:
    row = db.execute("SELECT content FROM readings WHERE id = ?", (number,)).fetchone()
    with decoding(f"reading {number}"):
        return log.listed(db, unpacked(row[0]))


def sources(db: sqlite3.Connection) -> dict[str, Source]:
    """By path."""
    rows = db.execute("SELECT path, session, stamp, updated FROM transcripts ORDER BY updated")
    return {path: Source(*fields) for path, *fields in rows}
