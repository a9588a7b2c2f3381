"""Searching a set of segments, and reading one of their messages."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from compactd.errors import StoreError
from compactd.redaction import redact
from compactd.store import index, log
from compactd.store.archive import Archive
from compactd.store.index import Place
from compactd.store.model import Entry, Logged
from compactd.store.packing import among
from compactd.store.passages import Passage, full_text, pieces, source_of
from compactd.store.query import Query
from compactd.transcript.model import Call, Message, ToolResult
from compactd.transcript.refs import ref_number

# FTS ranks whole passages. This many of its best are ranked again by their lines.
_CANDIDATES = 100
_PLACE = "message, part, call, start, end, has_secrets"


def search(archive: Archive, segments: Sequence[Sequence[Entry]], query: Query, wanted: int) -> list[Passage]:
    """The matching passages, best first, and one for each message."""
    refs = [entry.ref for entries in segments for entry in entries]
    # A number that grows in steps, so that neighbouring pages come from one ranking.
    limit = _CANDIDATES * (1 + 2 * wanted // _CANDIDATES)
    with index.covering(archive, segments) as db:
        found = _matching(db, refs, query.all_terms(), limit)
        if not found:
            found = _containing(db, refs, query, limit) or _matching(db, refs, query.any_term(), limit)
    best: dict[str, Passage] = {}
    for passage in sorted(found, key=lambda passage: -query.score(passage.text)):
        best.setdefault(passage.ref, passage)
    return list(best.values())


def read(archive: Archive, segments: Sequence[Sequence[Entry]], ref: str) -> list[Passage]:
    """The passages of one message."""
    numbers = [ref_number(ref)]
    with suppress(StoreError), archive.database.reading() as db:
        numbers += log.formerly(db, numbers[0])
    for number in numbers:
        for entries in segments:
            for position, entry in enumerate(entries):
                if entry.owns(number):
                    return _whole(archive.load(entries[: position + 1]), number - entry.ref, ref)
    return []


def _whole(segment: Sequence[Logged], part: int, ref: str) -> list[Passage]:
    entry, record = segment[-1]
    # If today's reader divides the record otherwise, the ref's part cannot be told, and all are given.
    messages = record.messages[part : part + 1] if len(record.messages) == entry.span else record.messages
    if not messages:
        return []
    text = redact("\n".join(map(full_text, messages)))
    source = source_of(_call_of(messages[-1], segment))
    return [Passage(ref, messages[-1].role, source, text[start:end]) for start, end in pieces(text)]


def _call_of(message: Message, segment: Sequence[Logged]) -> Call | None:
    if not isinstance(message, ToolResult):
        return None
    calls = (call for _, record in reversed(segment) for said in record.messages for call in said.calls)
    return next((call for call in calls if call.id == message.call_id), None)


def _matching(db: sqlite3.Connection, refs: Sequence[int], expression: str, limit: int) -> list[Passage]:
    if not expression:
        return []
    rows = db.execute(
        f"""SELECT {_PLACE} FROM words CROSS JOIN passages p ON p.id = words.rowid
        WHERE words MATCH ? AND +message IN (SELECT value FROM json_each(?))
        ORDER BY bm25(words), p.id DESC LIMIT ?""",
        (expression, among(refs), limit),
    )
    return _passages_at(db, [Place(*row) for row in rows])


def _containing(db: sqlite3.Connection, refs: Sequence[int], query: Query, limit: int) -> list[Passage]:
    """For what has no words of its own: operators, emoji, or the middle of a name."""
    if len(query.terms) > 1 and query.all_terms():
        return []
    rows = db.execute(
        f"SELECT {_PLACE} FROM json_each(?) JOIN passages ON message = value",
        (among([*islice(log.containing(db, refs, query.text), limit)]),),
    )
    return [
        passage for passage in _passages_at(db, [Place(*row) for row in rows]) if query.text in passage.text
    ]


def _passages_at(db: sqlite3.Connection, places: Sequence[Place]) -> list[Passage]:
    needed = {ref for place in places for ref in (place.call, place.message)}
    entries, raws = log.entries_at(db, needed), log.raws_at(db, needed)
    wholes: dict[tuple[int, int], Passage] = {}
    passages = []
    for place in places:
        if (key := (place.message, place.part)) not in wholes:
            segment = log.restored([entries[ref] for ref in dict.fromkeys((place.call, place.message))], raws)
            entry, record = segment[-1]
            if place.part >= len(record.messages):
                continue
            message = record.messages[place.part]
            text = redact(full_text(message)) if place.has_secrets else full_text(message)
            wholes[key] = Passage(
                entry.ref_of(place.part), message.role, source_of(_call_of(message, segment)), text
            )
        passages.append(wholes[key]._replace(text=wholes[key].text[place.start : place.end]))
    return passages
