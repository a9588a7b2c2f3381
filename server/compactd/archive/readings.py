"""What has been read from hosts' own files, for the project scope of `recall`.

A reading is a run of a conversation's records that no compaction had archived. It is no checkpoint: it has no
summary, and no session's head knows of it.
"""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from compactd.archive import checkpoints, log
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.forgetting import rules
from compactd.archive.model import Logged, Segment, is_erased, segment_id
from compactd.archive.packing import decoding, packed, unpacked
from compactd.conversation.model import Record
from compactd.errors import StoreError


class Reading(NamedTuple):
    id: int
    session: str
    entries: Sequence[Entry]
    # The turn before its first record, and when its file was last written to.
    turn: int
    created: int


class TranscriptFile(NamedTuple):
    """A file as it was when it was last read."""

    session: str
    stamp: str
    updated: int


class NewReading(NamedTuple):
    """A reading that is yet to be stored. Its entries are not numbered."""

    segment: Segment
    turn: int


def bring_up_to_date(
    database: Database,
    path: str,
    source: TranscriptFile,
    line: Segment,
    runs: Callable[[Callable[[Entry, Record], bool]], Iterable[NewReading]],
    generation: int,
) -> None:
    """`line` is the file's branch. `runs` is told which records the session has, and gives the rest."""
    with database.writing() as db:
        if rules.generation(db) != generation:
            raise StoreError("Something has just been forgotten; try again")
        session = checkpoints.session(db, source.session)
        compacted = checkpoints.ancestry(db, session.latest) if session and session.latest else ()
        held = [entry for each in compacted for entry in checkpoints.read(db, each).entries]
        held += _still_on(db, source.session, line) if line else ()
        keys, names = {(entry.digest, entry.repeat) for entry in held}, {entry.name for entry in held}

        def is_known(entry: Entry, record: Record) -> bool:
            """A record that its host has edited since is still the same."""
            return (entry.digest, entry.repeat) in keys or bool(record.timestamp and entry.name in names)

        for segment, turn in runs(is_known):
            numbered = log.numbered(db, [entry for entry, _ in segment])
            log.append(db, [Logged(e, record) for e, (_, record) in zip(numbered, segment, strict=True)])
            row = source.session, segment_id(numbered), turn, source.updated, packed(log.listing(numbered))
            db.execute("INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, 0, ?)", row)
        db.execute("REPLACE INTO transcripts VALUES (?, ?, ?, ?)", (path, *source))


def sessions_by_transcript(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT transcript, id FROM sessions WHERE transcript NOTNULL ORDER BY updated"))


def read_all(db: sqlite3.Connection) -> list[Reading]:
    rows = db.execute("SELECT id, session, content, turn, created FROM readings ORDER BY id")
    found = []
    for number, owner, content, turn, created in rows.fetchall():
        with decoding(f"what was read of session {owner}"):
            found.append(Reading(number, owner, log.listed(db, unpacked(content)), turn, created))
    return found


def entries(db: sqlite3.Connection, number: int) -> Sequence[Entry]:
    row = db.execute("SELECT content FROM readings WHERE id = ?", (number,)).fetchone()
    with decoding(f"reading {number}"):
        return log.listed(db, unpacked(row[0]))


def sources(db: sqlite3.Connection) -> dict[str, TranscriptFile]:
    """By path."""
    rows = db.execute("SELECT path, session, stamp, updated FROM transcripts ORDER BY updated")
    return {path: TranscriptFile(*fields) for path, *fields in rows}


def _still_on(db: sqlite3.Connection, session: str, line: Segment) -> list[Entry]:
    """The entries of the readings that are on the branch. The others are marked as abandoned."""
    digests, names = {entry.digest for entry, _ in line}, {entry.name for entry, _ in line}
    rows = db.execute(
        "SELECT id FROM readings WHERE session = ? AND NOT is_abandoned ORDER BY id", (session,)
    )
    numbers, held = [number for (number,) in rows], list[Entry]()
    for number in numbers:
        # An edit to an old message clears it, and one to the last completes it.
        edited = names if number != numbers[-1] else set()
        own = entries(db, number)
        if all(each.digest in digests or each.name in edited or is_erased(each.digest) for each in own):
            held += own
        else:
            db.execute("UPDATE readings SET is_abandoned = 1 WHERE id = ?", (number,))
    return held
