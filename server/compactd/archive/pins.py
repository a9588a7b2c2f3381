"""Pins: the texts that every summary must hold."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compactd import limits
from compactd.archive.database import Database
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.model import Checkpoint, digest, encode
from compactd.errors import InputError, did_you_mean
from compactd.redaction import redact


class StoredPin(NamedTuple):
    id: str
    # None for the whole project.
    session: str | None
    text: str
    by_agent: bool
    created: int

    @property
    def shown(self) -> str:
        return redact(self.text)

    def holds_for(self, session_id: str | None, lineage: Sequence[Checkpoint]) -> bool:
        """A fork has the pins that its ancestors made before its own first compaction."""
        if self.session in (None, session_id):
            return True
        places = [place for place, checkpoint in enumerate(lineage) if checkpoint.session == self.session]
        return bool(places) and all(self.created <= later.created for later in lineage[places[-1] + 1 :])


def read_all(db: sqlite3.Connection) -> list[StoredPin]:
    """Oldest first."""
    rows = db.execute("SELECT id, session, text, by_agent, created FROM pins ORDER BY rowid")
    return [StoredPin(id_, session, text, bool(by_agent), at) for id_, session, text, by_agent, at in rows]


def stored(database: Database) -> list[StoredPin]:
    with database.reading() as db:
        return read_all(db)


def add(database: Database, session: str | None, typed: str, sieve: Sieve, *, by_agent: bool) -> StoredPin:
    """Pinning a text again adds nothing, but a pin that the user repeats is the user's from then on."""
    text = typed.replace("\r\n", "\n").strip().lstrip("\ufeff")
    if not text:
        raise InputError("text: it is empty")
    if len(text) > limits.PIN_CHARS:
        raise InputError(
            f"text: {len(text):,} characters is over the limit of {limits.PIN_CHARS:,} for a pin"
        )
    if session == "":
        raise InputError("sessionId: it is empty. Leave it out to pin for the whole project")
    if sieve.text(text) != text:
        raise InputError(
            "text: it holds a text that was forgotten. `compactd forget --allow TEXT` lifts that"
        )
    pin = StoredPin(
        f"p{digest(encode([session, text]))[:8]}", session, text, by_agent, time.time_ns() // 1_000_000
    )
    with database.writing() as db:
        same = "session IS ? AND text = ?"
        if not db.execute(
            f"UPDATE pins SET by_agent = by_agent AND ? WHERE {same}", (by_agent, session, text)
        ).rowcount:
            db.execute("INSERT INTO pins VALUES (?, ?, ?, ?, ?)", pin)
    return pin


def remove(database: Database, pin_id: str, *, by_agent: bool) -> None:
    known = {each.id: each for each in stored(database)}
    if pin_id not in known:
        raise InputError(f"remove: no pin is called '{pin_id}'.{did_you_mean(pin_id, known)}")
    if by_agent and not known[pin_id].by_agent:
        raise InputError(f"remove: the user made the pin '{pin_id}', and only the user can remove it")
    with database.writing() as db:
        change(db, {pin_id: None})


def change(db: sqlite3.Connection, texts: Mapping[str, str | None]) -> None:
    """By id. None removes a pin."""
    for pin_id, text in texts.items():
        if text is None:
            db.execute("DELETE FROM pins WHERE id = ?", (pin_id,))
        else:
            db.execute("UPDATE pins SET text = ? WHERE id = ?", (text, pin_id))
