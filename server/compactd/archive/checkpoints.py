"""The rows of checkpoints and of sessions."""

import sqlite3
import time

from compactd.archive import log
from compactd.archive.model import HANDOFF_PREFIX, Artifact, Checkpoint, Note, Session, Signs, Summary, Undo
from compactd.archive.packing import decoding, packed, unpacked

_ANCESTRY = """
    WITH RECURSIVE line (id, parent) AS (
        SELECT id, parent FROM checkpoints WHERE id = ?
        UNION SELECT c.id, c.parent FROM checkpoints c JOIN line ON c.id = line.parent)
    SELECT id FROM line"""
_PLAIN_FIELDS = ("shown", "spec", "focus", "kept", "saved", "margin")


def insert(db: sqlite3.Connection, checkpoint: Checkpoint, undo: Undo) -> bool:
    """Whether it is new."""
    row = checkpoint.id, checkpoint.session, checkpoint.parent, *_contents(checkpoint, undo)
    return db.execute("INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)", row).rowcount == 1


def rewrite(db: sqlite3.Connection, checkpoint: Checkpoint, undo: Undo) -> None:
    db.execute(
        "UPDATE checkpoints SET segment = ?, created = ?, content = ?, undo = ? WHERE id = ?",
        (*_contents(checkpoint, undo), checkpoint.id),
    )


def rewrite_undo(db: sqlite3.Connection, checkpoint_id: str, undo: Undo) -> None:
    db.execute("UPDATE checkpoints SET undo = ? WHERE id = ?", (_packed_undo(undo), checkpoint_id))


def read(db: sqlite3.Connection, checkpoint_id: str) -> Checkpoint:
    row = db.execute(
        "SELECT session, parent, created, content FROM checkpoints WHERE id = ?", (checkpoint_id,)
    ).fetchone()
    with decoding(f"checkpoint {checkpoint_id}"):
        (session, parent, created, _), content = row, unpacked(row[3])
        notes = {name: Note(*note) for name, note in content["notes"].items()}
        plain = {name: content[name] for name in _PLAIN_FIELDS}
        plain["summary"] = Summary.of(content["summary"])
        entries = log.listed(db, content)
        return Checkpoint(checkpoint_id, session, parent, entries, created=created, notes=notes, **plain)


def read_all(db: sqlite3.Connection) -> dict[str, Checkpoint]:
    """By id, oldest first."""
    rows = db.execute("SELECT id FROM checkpoints ORDER BY rowid").fetchall()
    return {checkpoint_id: read(db, checkpoint_id) for (checkpoint_id,) in rows}


def read_undo(db: sqlite3.Connection, checkpoint_id: str) -> Undo:
    row = db.execute("SELECT undo FROM checkpoints WHERE id = ?", (checkpoint_id,)).fetchone()
    with decoding(f"checkpoint {checkpoint_id}"):
        stored = unpacked(row[0])
        artifacts = [Artifact(*artifact) for artifact in stored["artifacts"]]
        return Undo(artifacts, dict(stored["stubbed"]), [Signs(*signs) for signs in stored["kept"]])


def ancestry(db: sqlite3.Connection, checkpoint_id: str) -> set[str]:
    """The ids of the checkpoint and of its ancestors, as far as they are stored."""
    return {found for (found,) in db.execute(_ANCESTRY, (checkpoint_id,))}


def session(db: sqlite3.Connection, session_id: str) -> Session | None:
    row = db.execute("SELECT head, latest FROM sessions WHERE id = ?", (session_id,)).fetchone()
    return Session(*row) if row else None


def latest_session(db: sqlite3.Connection) -> str | None:
    row = db.execute("SELECT id FROM sessions ORDER BY updated DESC, rowid DESC").fetchone()
    return row[0] if row else None


def handoff_if_last(db: sqlite3.Connection, session_id: str) -> str | None:
    """A handoff moves no head, but may hold more of the session than any compaction does."""
    row = db.execute(
        "SELECT id FROM checkpoints WHERE session = ? ORDER BY rowid DESC", (session_id,)
    ).fetchone()
    return row[0] if row and row[0].startswith(HANDOFF_PREFIX) else None


def touch_session(db: sqlite3.Connection, session_id: str, transcript: str | None) -> None:
    db.execute(
        """INSERT INTO sessions (id, transcript, updated) VALUES (?1, ?2, ?3)
        ON CONFLICT (id) DO UPDATE SET transcript = coalesce(?2, transcript), updated = ?3""",
        (session_id, transcript, time.time_ns() // 1_000_000),
    )


def _contents(checkpoint: Checkpoint, undo: Undo) -> tuple[str, int, bytes, bytes]:
    content = {name: getattr(checkpoint, name) for name in _PLAIN_FIELDS} | log.listing(checkpoint.entries)
    content["summary"] = checkpoint.summary.text
    content["notes"] = {name: [*note] for name, note in checkpoint.notes.items()}
    return checkpoint.segment_id, checkpoint.created, packed(content), _packed_undo(undo)


def _packed_undo(undo: Undo) -> bytes:
    for_rollback = {
        "artifacts": [[each.path, each.data] for each in undo.artifacts],
        "stubbed": [*undo.stubbed.items()],
        "kept": [[*signs] for signs in undo.kept],
    }
    return packed(for_rollback)
