"""Which logged records stand behind the stubs in a session's context.

A row's `shown` is 0 once the context has lost its stub. Until then it is the stub's allowance, from which a
host that stores no edits gets the same stub again.
"""

import sqlite3
from collections.abc import Collection, Mapping
from typing import NamedTuple

from compactd.archive import log
from compactd.archive.checkpoints import touch_session
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.forgetting import rules
from compactd.archive.model import Segment
from compactd.archive.packing import among, decoding
from compactd.conversation.refs import ref_number, ref_text
from compactd.errors import StoreError
from compactd.text import Json

_AMONG = "IN (SELECT value FROM json_each(?))"
_PAIRS = "SELECT call, result, session, updated, after, turn FROM pruned JOIN sessions ON id = session"


class Original(NamedTuple):
    # The record with the call, if that is another, and the one with the result. Or one that is neither.
    segment: Segment
    # How many of the user's messages there are between the checkpoint in force and the first of them.
    turn: int
    allowance: int


class ExchangeRows(NamedTuple):
    """A call and its result, as rows of the log."""

    call: int
    result: int
    session: str
    created: int
    after: str | None
    turn: int | None


def save_originals(
    database: Database,
    session: str,
    transcript: str | None,
    originals: Mapping[str, Original],
    after: str | None,
    already_shown: Collection[str],
    generation: int,
) -> None:
    """Log each ref's call and result, and note which stubs the session's context now shows."""
    with database.writing() as db:
        if rules.generation(db) != generation:
            raise StoreError("Something has just been forgotten")
        touch_session(db, session, transcript)
        shown = _numbers(already_shown)
        db.execute(f"UPDATE pruned SET shown = 0 WHERE session = ? AND ref NOT {_AMONG}", (session, shown))
        # A fork shows stubs that its parent session made.
        db.execute(
            "REPLACE INTO pruned SELECT ref, ?1, result, call, max(shown, 1), after, turn FROM pruned "
            "WHERE ref IN (SELECT value FROM json_each(?2)) ORDER BY session = ?1",
            (session, shown),
        )
        try:
            log.append(db, [logged for each in originals.values() for logged in each.segment])
        except log.RefTaken as error:
            raise StoreError("Another process has just archived a message under the same ref") from error
        # A call that was logged alone may have its result by now, and a ref must have one allowance.
        alone = f"DELETE FROM pruned WHERE session = ? AND call = result AND ref {_AMONG}"
        db.execute(alone, (session, _numbers(originals)))
        rows = [
            (ref_number(ref), session, s[-1].entry.ref, s[0].entry.ref, allowance, after, turn)
            for ref, (s, turn, allowance) in originals.items()
        ]
        db.executemany("REPLACE INTO pruned VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def originals(database: Database, refs: Collection[str]) -> dict[str, tuple[Entry, Json]]:
    """By a stub's ref, the record that it was made from."""
    with database.reading() as db:
        query = f"SELECT DISTINCT ref, call, result FROM pruned WHERE ref {_AMONG}"
        rows = db.execute(query, (_numbers(refs),)).fetchall()
        pairs = _entries(db, [row[1:] for row in rows])
        owners = {ref_text(ref): _owner(ref, pair) for (ref, *_), pair in zip(rows, pairs, strict=True)}
        raws = log.raws_at(db, {entry.ref for entry in owners.values()})
    return {ref: (entry, raws[entry.ref]) for ref, entry in owners.items()}


def in_force(database: Database, session: str) -> dict[tuple[int, int], tuple[str, int]]:
    """By a record's digest and a message's place in it: the stub's ref and allowance."""
    with database.reading() as db:
        rows = db.execute(
            """SELECT digest, pruned.ref - messages.ref, pruned.ref, shown
            FROM pruned JOIN messages ON messages.ref IN (call, result)
            WHERE session = ? AND shown AND pruned.ref - messages.ref BETWEEN 0 AND span - 1""",
            (session,),
        )
        return {(digest, part): (ref_text(ref), allowance) for digest, part, ref, allowance in rows}


def shown_by(
    db: sqlite3.Connection, session: str, stubs: Collection[str] | None, ref: str | None
) -> list[ExchangeRows]:
    """What is behind a context's stubs, and behind `ref` if the session ever pruned it."""
    rows = db.execute(
        f"{_PAIRS} WHERE ref {_AMONG} OR session = ? AND (shown AND ? OR ref = ?) ORDER BY turn",
        (_numbers(stubs or ()), session, stubs is None, ref and ref_number(ref)),
    )
    return list(dict.fromkeys(map(ExchangeRows._make, rows)))


def all_pairs(db: sqlite3.Connection) -> list[ExchangeRows]:
    return list(dict.fromkeys(map(ExchangeRows._make, db.execute(_PAIRS))))


def of_session(db: sqlite3.Connection, session: str) -> list[tuple[Entry, ...]]:
    return _entries(
        db, db.execute("SELECT call, result FROM pruned WHERE session = ?", (session,)).fetchall()
    )


def _owner(ref: int, pair: tuple[Entry, ...]) -> Entry:
    """A stub from format 1 may have a ref that its result has since given up."""
    return pair[0] if pair[0].owns(ref) else pair[-1]


def _numbers(refs: Collection[str]) -> str:
    return among([ref_number(ref) for ref in refs])


def _entries(db: sqlite3.Connection, pairs: list[tuple[int, int]]) -> list[tuple[Entry, ...]]:
    logged = log.entries_at(db, {ref for pair in pairs for ref in pair})
    with decoding("a pruned result"):
        # Some hosts keep a call and its result in one record.
        return [tuple(logged[ref] for ref in dict.fromkeys(pair)) for pair in pairs]
