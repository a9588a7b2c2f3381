"""Checkpoints and their messages. What cannot be written waits in memory for the next commit."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from compactd.errors import StoreError, Warnings
from compactd.store.database import Database
from compactd.store.model import Artifact, Checkpoint, Segment, Session, encode
from compactd.workspace import DATABASE_FILE, Workspace

_T = TypeVar("_T")
_ANCESTRY = """
    WITH RECURSIVE line (id, parent) AS (
        SELECT id, parent FROM checkpoints WHERE id = ?
        UNION SELECT c.id, c.parent FROM checkpoints c JOIN line ON c.id = line.parent)
    SELECT id FROM line"""


class Commit(NamedTuple):
    checkpoint: Checkpoint
    segment: Segment
    artifacts: list[Artifact]
    transcript: str | None
    # False for a repeat of an old request, which must not undo the compactions since.
    moves_head: bool
    # It has no parent only because the store could not be read.
    adrift: bool


class Archive:
    def __init__(self, workspace: Workspace) -> None:
        self.database = Database(workspace)
        self._lock = threading.RLock()
        self._unsaved: dict[str, Commit] = {}
        # What was last read or committed, which serves while the database cannot be read.
        self._checkpoints: dict[str, Checkpoint] = {}
        self._sessions: dict[str, Session] = {}

    def session(self, session_id: str, warnings: Warnings) -> Session | None:
        try:
            with self.database.reading() as db:
                found = _session(db, session_id)
                self._moor(db)
        except StoreError as error:
            warnings.add("store-unreadable", str(error))
            return self._sessions.get(session_id)
        if any(commit.checkpoint.session == session_id for commit in list(self._unsaved.values())):
            return self._sessions.get(session_id, found)
        if found:
            self._sessions[session_id] = found
        return found

    def lineage(self, checkpoint_id: str, warnings: Warnings) -> list[Checkpoint]:
        """The checkpoint and its ancestors, oldest first. Empty if it is unknown."""
        waiting = self._walk(checkpoint_id, lambda known: known in self._unsaved)
        stored = waiting[0].parent if waiting else checkpoint_id
        if stored is None:
            return waiting
        try:
            # A store that is known to be locked is not waited for twice.
            if "store-unreadable" not in warnings:
                with self.database.reading() as db:
                    return self._stored_lineage(db, stored) + waiting
        except StoreError as error:
            warnings.add("store-unreadable", str(error))
        return self._walk(checkpoint_id, lambda _: True)

    def segment(self, segment_id: str) -> Segment:
        for commit in list(self._unsaved.values()):
            if commit.segment.id == segment_id:
                return commit.segment
        with self.database.reading() as db:
            return read_segment(db, segment_id)

    def artifacts(self, checkpoint_id: str) -> list[Artifact]:
        if commit := self._unsaved.get(checkpoint_id):
            return commit.artifacts
        with self.database.reading() as db:
            row = db.execute("SELECT artifacts FROM checkpoints WHERE id = ?", (checkpoint_id,)).fetchone()
        stored = _decoded(lambda: json.loads(zlib.decompress(row[0])), f"checkpoint {checkpoint_id}")
        return [Artifact(*artifact) for artifact in stored]

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def commit(self, commit: Commit, warnings: Warnings) -> tuple[bool, bool]:
        """Whether the checkpoint is now stored, and whether it is new."""
        checkpoint = commit.checkpoint
        with self._lock:
            is_new = checkpoint.id not in self._unsaved
            self._unsaved[checkpoint.id] = commit
            self._checkpoints[checkpoint.id] = checkpoint
            if commit.moves_head:
                self._sessions[checkpoint.session] = Session(checkpoint.id, checkpoint.id)
            try:
                with self.database.writing() as db:
                    added = self._save(db)
            except StoreError as error:
                warnings.add("store-unwritable", f"{error}; the messages are archived only in memory")
                return False, is_new
            self._unsaved.clear()
            return True, is_new and added[checkpoint.id]

    def move_head(self, session_id: str, head: str | None) -> None:
        with self._lock:
            with self.database.writing() as db:
                self._save(db)
                touch_session(db, session_id, None)
                db.execute("UPDATE sessions SET head = ? WHERE id = ?", (head, session_id))
            self._unsaved.clear()

    def _save(self, db: sqlite3.Connection) -> dict[str, bool]:
        """Whether each waiting checkpoint was new to the database."""
        self._moor(db)
        return {key: self._insert(db, waiting) for key, waiting in self._unsaved.items()}

    def _insert(self, db: sqlite3.Connection, commit: Commit) -> bool:
        checkpoint = commit.checkpoint
        write_segment(db, commit.segment)
        artifacts = zlib.compress(encode(commit.artifacts), 1)
        row = checkpoint.id, checkpoint.session, checkpoint.parent, checkpoint.segment
        added = db.execute(
            "INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)",
            (*row, encode(vars(checkpoint)).decode(), artifacts),
        )
        touch_session(db, checkpoint.session, commit.transcript)
        if commit.moves_head:
            db.execute("UPDATE sessions SET head = ?1, latest = ?1 WHERE id = ?2", row[:2])
        return added.rowcount == 1

    def _moor(self, db: sqlite3.Connection) -> None:
        """Make adrift checkpoints follow their sessions' stored ones, unless they hold those messages too."""
        for key, commit in [item for item in list(self._unsaved.items()) if item[1].adrift]:
            checkpoint = commit.checkpoint
            head = (_session(db, checkpoint.session) or Session()).head
            stored = self._stored_lineage(db, head) if head else []
            if stored and head != key and checkpoint.spine[:1] != stored[0].spine[:1]:
                checkpoint = self._checkpoints[key] = replace(checkpoint, parent=head, model_values={})
            self._unsaved[key] = commit._replace(checkpoint=checkpoint, adrift=False)

    def _stored_lineage(self, db: sqlite3.Connection, checkpoint_id: str) -> list[Checkpoint]:
        stored = {key for (key,) in db.execute(_ANCESTRY, (checkpoint_id,))}
        for key in stored - self._checkpoints.keys():
            (content,) = db.execute("SELECT content FROM checkpoints WHERE id = ?", (key,)).fetchone()
            self._checkpoints[key] = _decoded(partial(Checkpoint.decode, content), f"checkpoint {key}")
        return self._walk(checkpoint_id, lambda key: key in stored)

    def _walk(self, checkpoint_id: str | None, counts: Callable[[str], bool]) -> list[Checkpoint]:
        line: dict[str, Checkpoint] = {}
        while checkpoint_id in self._checkpoints and checkpoint_id not in line and counts(checkpoint_id):
            line[checkpoint_id] = self._checkpoints[checkpoint_id]
            checkpoint_id = line[checkpoint_id].parent
        return list(line.values())[::-1]


def segment_ids(lineage: Sequence[Checkpoint]) -> tuple[str, ...]:
    return tuple(checkpoint.segment for checkpoint in lineage)


def read_segment(db: sqlite3.Connection, segment_id: str) -> Segment:
    row = db.execute("SELECT content FROM segments WHERE id = ?", (segment_id,)).fetchone()
    return _decoded(lambda: Segment.decode(row[0]), f"segment {segment_id}")


def write_segment(db: sqlite3.Connection, segment: Segment) -> None:
    # Bound as a value, megabytes of content would be copied twice more.
    row = db.execute(
        "INSERT OR IGNORE INTO segments VALUES (?, zeroblob(?))", (segment.id, len(segment.content))
    )
    if row.rowcount and row.lastrowid:
        with db.blobopen("segments", "content", row.lastrowid) as blob:
            blob.write(segment.content)


def touch_session(db: sqlite3.Connection, session_id: str, transcript: str | None) -> None:
    db.execute(
        """INSERT INTO sessions (id, transcript, updated) VALUES (?1, ?2, ?3)
        ON CONFLICT (id) DO UPDATE SET transcript = coalesce(?2, transcript), updated = ?3""",
        (session_id, transcript, time.time_ns() // 1_000_000),
    )


def _session(db: sqlite3.Connection, session_id: str) -> Session | None:
    row = db.execute("SELECT head, latest FROM sessions WHERE id = ?", (session_id,)).fetchone()
    return Session(*row) if row else None


def _decoded(decode: Callable[[], _T], what: str) -> _T:
    try:
        return decode()
    except (ValueError, TypeError, LookupError, AttributeError, zlib.error) as error:
        raise StoreError(f"{DATABASE_FILE}: {what} is missing or damaged") from error
