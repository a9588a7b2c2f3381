"""The sessions of a store, seen together."""

import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from compactd.archive import log, schema
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.inventory import Inventory
from compactd.archive.model import HANDOFF_PREFIX
from compactd.archive.packing import among

_SESSIONS_TABLES = ("pruned", "readings", "transcripts")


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
    opening: list[Sequence[Entry]]


def holdings(database: Database) -> list[Holding]:
    """The session that changed last comes first."""
    with database.reading() as db:
        inventory, sizes = Inventory(db), log.stored_sizes(db)
        overhead = dict(
            db.execute(
                "SELECT session, sum(length(content) + length(undo)) FROM checkpoints GROUP BY session"
            )
        )
    found = []
    for session, updated in reversed(inventory.updated.items()):
        entries = inventory.own_entries(session)
        compactions = sum(not each.is_handoff for each in inventory.own_checkpoints[session])
        taken = round(sum(sizes[entry.ref] for entry in entries)) + overhead.get(session, 0)
        opening = [each.entries for each in inventory.lineages[session] or inventory.read[session]]
        found.append(Holding(session, updated, compactions, entries, taken, opening))
    return sorted(found, key=lambda holding: -holding.updated)


def size(database: Database) -> Size:
    with database.reading() as db:
        counts = db.execute(
            "SELECT (SELECT count(*) FROM sessions), count(*) FROM checkpoints WHERE id NOT LIKE ?",
            (f"{HANDOFF_PREFIX}%",),
        ).fetchone()
        (taken,) = db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
    return Size(taken * database.exists(), *counts)


def remove(db: sqlite3.Connection, inventory: Inventory, sessions: Collection[str]) -> None:
    """Remove the sessions. What another session descends from becomes that session's.

    Whatever no session has goes too.
    """
    columns = {"sessions": "id"} | dict.fromkeys([*_SESSIONS_TABLES, *schema.CHOICES], "session")
    for table, column in columns.items():
        db.execute(
            f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", (among([*sessions]),)
        )
    heirs = inventory.needed_without(sessions)
    for checkpoint in inventory.checkpoints.values():
        if checkpoint.id not in heirs:
            db.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint.id,))
        elif checkpoint.session in sessions:
            db.execute(
                "UPDATE checkpoints SET session = ? WHERE id = ?", (heirs[checkpoint.id], checkpoint.id)
            )
    log.keep_only(db, set[int]().union(*(refs for s, refs in inventory.refs.items() if s not in sessions)))
