"""The originals of pruned tool output."""

import json
from collections.abc import Collection, Mapping

from compactd.store.archive import read_segment, touch_session, write_segment
from compactd.store.database import Database
from compactd.store.model import Segment
from compactd.transcript.model import (
    Record,
)

_AMONG = "IN (SELECT value FROM json_each(?))"


def save_originals(
    database: Database,
    session: str,
    transcript: str | None,
    originals: Mapping[str, Segment],
    already_shown: Collection[str],
) -> None:
    """Archive each ref's segment, and note which stubs the session's context now shows."""
    with database.writing() as db:
        touch_session(db, session, transcript)
        db.execute("UPDATE pruned SET shown = 0 WHERE session = ?", (session,))
        # A fork shows stubs that its parent session made.
        db.execute(
            f"REPLACE INTO pruned SELECT DISTINCT ref, ?, segment, 1 FROM pruned WHERE ref {_AMONG}",
            (session, json.dumps(list(already_shown))),
        )
        for ref, segment in originals.items():
            write_segment(db, segment)
            db.execute("INSERT OR REPLACE INTO pruned VALUES (?, ?, ?, 1)", (ref, session, segment.id))


def originals(database: Database, refs: Collection[str]) -> dict[str, Record]:
    with database.reading() as db:
        rows = db.execute(f"SELECT ref, segment FROM pruned WHERE ref {_AMONG}", (json.dumps(list(refs)),))
        return {ref: read_segment(db, segment).records[-1] for ref, segment in rows.fetchall()}


def shown_segments(database: Database, session: str, stubs: Collection[str] | None, ref: str) -> list[str]:
    """The segments behind a context's stubs, and behind `ref` if the session ever pruned it."""
    with database.reading() as db:
        rows = db.execute(
            f"SELECT segment FROM pruned WHERE ref {_AMONG} OR session = ? AND (shown AND ? OR ref = ?)",
            (json.dumps(list(stubs or ())), session, stubs is None, ref),
        )
        return [segment for (segment,) in rows]
