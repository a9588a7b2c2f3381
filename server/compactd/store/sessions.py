"""The sessions of a store, seen together."""

import json
import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from compactd.store import checkpoints, index, log, pruned
from compactd.store.database import Database
from compactd.store.model import Checkpoint, Entry


class Size(NamedTuple):
    bytes: int
    sessions: int
    checkpoints: int


class Holding(NamedTuple):
    """What the store has of one session."""

    session: str
    updated: int
    compactions: int
    # Its own records in the order in which they were archived, and what they and its checkpoints take.
    entries: list[Entry]
    bytes: int
    # The beginning of its branch, which a fork has from another session.
    opening: list[tuple[Entry, ...]]


def holdings(database: Database) -> list[Holding]:
    """The session that changed last comes first."""
    with database.reading() as db:
        sizes = log.stored_sizes(db)
        stored = checkpoints.read_all(db)
        own: defaultdict[str, list[Checkpoint]] = defaultdict(list)
        for checkpoint in stored.values():
            own[checkpoint.session].append(checkpoint)
        overhead = dict(
            db.execute(
                "SELECT session, sum(length(content) + length(undo)) FROM checkpoints GROUP BY session"
            )
        )
        found = []
        rows = db.execute("SELECT id, latest, updated FROM sessions ORDER BY updated DESC, rowid DESC")
        for session, latest, updated in rows.fetchall():
            segments = [each.entries for each in own[session]] + pruned.of_session(db, session)
            entries = list({entry.ref: entry for segment in segments for entry in segment}.values())
            taken = round(sum(sizes[entry.ref] for entry in entries)) + overhead.get(session, 0)
            opening = [each.entries for each in checkpoints.lineage_in(stored, latest)]
            found.append(Holding(session, updated, len(own[session]), entries, taken, opening))
        return found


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
        return [session for session, transcript in rows if _is_gone(transcript, database.workspace.root)]


def remove(database: Database, sessions: Collection[str]) -> None:
    """Forget the sessions, and whatever no other session descends from."""
    with database.writing() as db:
        db.execute(
            "DELETE FROM sessions WHERE id IN (SELECT value FROM json_each(?))", (json.dumps([*sessions]),)
        )
        db.execute(
            "DELETE FROM pins WHERE session IN (SELECT value FROM json_each(?))", (json.dumps([*sessions]),)
        )
        db.execute("DELETE FROM pruned WHERE session NOT IN (SELECT id FROM sessions)")
        db.execute(
            """WITH RECURSIVE needed (id) AS (
                SELECT id FROM checkpoints
                WHERE session IN (SELECT id FROM sessions) OR id IN (SELECT head FROM sessions)
                UNION SELECT parent FROM checkpoints JOIN needed USING (id) WHERE parent IS NOT NULL)
            DELETE FROM checkpoints WHERE id NOT IN needed"""
        )
        needed = {ref for row in db.execute("SELECT call, result FROM pruned") for ref in row}
        for (checkpoint_id,) in db.execute("SELECT id FROM checkpoints").fetchall():
            needed.update(entry.ref for entry in checkpoints.read(db, checkpoint_id).entries)
        log.keep_only(db, needed)
        index.drop(db)
    database.shrink()


def _is_gone(transcript: str, root: Path) -> bool:
    """A project that holds its transcript may have been moved, so the path's end is looked for in it too."""
    parts = Path(transcript).parts
    return all(
        map(_is_missing, (Path(transcript), *(root.joinpath(*parts[n:]) for n in range(1, len(parts)))))
    )


def _is_missing(path: Path) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        # A folder that cannot be read may still hold it.
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
