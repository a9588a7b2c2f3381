"""The segments that a search may look at, each with its place in a conversation."""

import functools
import sqlite3
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from compactd.archive import checkpoints, log, pruned, readings
from compactd.archive.entries import Entry
from compactd.archive.model import Checkpoint


class Shelf(NamedTuple):
    id: str
    # The segment's id. Shelves of different sessions may have the same.
    segment: str
    session: str
    # When it was archived.
    created: int
    # The shelf before it.
    after: str | None
    # Its turns count on from those of `after`, and this many more. None if that is not known.
    turn: int | None
    # Most searches need none of a shelf's entries.
    entries: Callable[[sqlite3.Connection], Sequence[Entry]]

    @property
    def is_reading(self) -> bool:
        return self.id.startswith("reading ")

    @property
    def is_pruned(self) -> bool:
        return self.id.startswith("pruned ")


def of_lineage(lineage: Sequence[Checkpoint]) -> list[Shelf]:
    return [
        Shelf(each.id, each.segment_id, each.session, each.created, each.parent, 0, _given(each.entries))
        for each in lineage
    ]


def of_stubs(
    db: sqlite3.Connection, session: str, stubs: Collection[str] | None, ref: str | None
) -> list[Shelf]:
    return [_of_pair(pair) for pair in pruned.shown_by(db, session, stubs, ref)]


def of_readings(db: sqlite3.Connection, session: str | None = None) -> list[Shelf]:
    """Of one session, only those on the branch that its file had last."""
    rows = db.execute(
        """SELECT id, segment, session, created, turn FROM readings
        WHERE ?1 IS NULL OR session = ?1 AND NOT is_abandoned
        ORDER BY session, is_abandoned DESC, turn, id""",
        (session,),
    )
    return [
        Shelf(
            f"reading {n}", segment, owner, created, None, turn, functools.partial(readings.entries, number=n)
        )
        for n, segment, owner, created, turn in rows
    ]


def of_project(db: sqlite3.Connection) -> list[Shelf]:
    rows = db.execute("SELECT id, segment, session, created, parent FROM checkpoints ORDER BY rowid")
    compacted = [
        Shelf(
            name, segment, session, created, parent, 0, functools.partial(_of_checkpoint, checkpoint_id=name)
        )
        for name, segment, session, created, parent in rows
    ]
    return [*compacted, *of_readings(db), *map(_of_pair, pruned.all_pairs(db))]


def _of_pair(pair: pruned.ExchangeRows) -> Shelf:
    name = f"pruned {pair.call} {pair.result}"
    entries = functools.partial(_of_refs, refs=list(dict.fromkeys((pair.call, pair.result))))
    return Shelf(f"{name} {pair.session}", name, pair.session, pair.created, pair.after, pair.turn, entries)


def _given(entries: Sequence[Entry]) -> Callable[[sqlite3.Connection], Sequence[Entry]]:
    return lambda db: entries


def _of_checkpoint(db: sqlite3.Connection, checkpoint_id: str) -> Sequence[Entry]:
    return checkpoints.read(db, checkpoint_id).entries


def _of_refs(db: sqlite3.Connection, refs: Sequence[int]) -> Sequence[Entry]:
    logged = log.entries_at(db, refs)
    return [logged[ref] for ref in refs if ref in logged]
