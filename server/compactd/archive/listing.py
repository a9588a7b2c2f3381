"""A project's conversations, as `sessions` reports them."""

from collections.abc import Sequence

from compactd.api.archive import SessionReport
from compactd.archive import log
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.model import INHERITED, cited
from compactd.archive.passages import opening_of
from compactd.archive.sessions import Holding, holdings

_OPENING_CHARS = 160
# The user nearly always speaks within this many records, so a segment is seldom loaded whole.
_OPENING_RECORDS = 12


def listing(database: Database) -> list[SessionReport]:
    return [_report(database, holding) for holding in holdings(database)]


def _report(database: Database, holding: Holding) -> SessionReport:
    own = [entry for entry in holding.entries if entry.format != INHERITED]
    return SessionReport(
        session_id=holding.session,
        format=own[-1].format if own else "",
        updated=holding.updated,
        compactions=holding.compactions,
        messages=sum(not entry.is_preamble for entry in own),
        size_bytes=holding.bytes,
        opening=_opening(database, holding.opening),
    )


def _opening(database: Database, segments: Sequence[Sequence[Entry]]) -> str:
    for entries in segments:
        for part in (entries[:_OPENING_RECORDS], entries):
            with database.reading() as db:
                segment = log.load(db, part)
            if opening := opening_of((message for _, message in cited(segment)), _OPENING_CHARS):
                return opening
    return ""
