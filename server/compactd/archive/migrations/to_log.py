"""Format 1 to 2: from one JSON blob for each compaction to a log of messages. Every ref stays valid."""

import hashlib
import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from compactd.archive import checkpoints, log
from compactd.archive.entries import Entries, Entry
from compactd.archive.model import INHERITED, Artifact, Checkpoint, Logged, Note, Summary, Undo
from compactd.archive.packing import decoding
from compactd.archive.schema import LOG_TABLES
from compactd.conversation.identity import identify
from compactd.conversation.model import Record, ToolResult
from compactd.conversation.refs import REF_COUNT, ref_number
from compactd.hosts.load import converted
from compactd.text import Json

_DERIVED_TABLES = ("indexed", "passages", "words")
# For a record that today's reader divides otherwise than format 1's did, so that nobody knows how many refs
# it had. Each of these reads the whole record.
_UNKNOWN_SPAN = 200


class _OldSegment(NamedTuple):
    format: str
    inherited: str
    # A record's first ref was its key's last nine digits.
    keys: list[int]
    records: list[Record]
    stubbed: dict[int, Json]


def segments_to_log(db: sqlite3.Connection) -> None:
    for table in _DERIVED_TABLES:
        db.execute(f"DROP TABLE {table}")
    for table in ("checkpoints", "pruned"):
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in LOG_TABLES:
        db.execute(statement)
    _move_checkpoints(db)
    _move_pruned(db)
    for table in ("old_checkpoints", "old_pruned", "segments"):
        db.execute(f"DROP TABLE {table}")


def _move_checkpoints(db: sqlite3.Connection) -> None:
    moved: dict[str | None, Checkpoint] = {}
    for (checkpoint_id,) in db.execute("SELECT id FROM old_checkpoints ORDER BY rowid").fetchall():
        content, artifacts = db.execute(
            "SELECT content, artifacts FROM old_checkpoints WHERE id = ?", (checkpoint_id,)
        ).fetchone()
        try:
            old, files = json.loads(content), json.loads(zlib.decompress(artifacts))
        except (ValueError, zlib.error):
            # It could not be read before either, and must not keep the others from opening.
            continue
        segment = _read_segment(db, old["segment"])
        entries = _log_segment(db, segment, set(old["spine"]), _earlier_entries(moved, old["parent"]))
        notes = {name: Note(*value) for name, value in old["model_values"].items()}
        gone = ("segment", "spine", "model_values")
        same = {name: value for name, value in old.items() if name not in gone}
        same["summary"] = Summary.of(old["summary"])
        moved[checkpoint_id] = Checkpoint(**same, entries=Entries(entries), notes=notes)
        stubbed = {position + bool(segment.inherited): raw for position, raw in segment.stubbed.items()}
        checkpoints.insert(db, moved[checkpoint_id], Undo([Artifact(*file) for file in files], stubbed))


def _move_pruned(db: sqlite3.Connection) -> None:
    for ref, session, segment_id, shown in db.execute("SELECT * FROM old_pruned ORDER BY rowid").fetchall():
        segment = _read_segment(db, segment_id)
        if entries := _log_segment(db, segment, set(segment.keys), ()):
            row = ref_number(ref), session, entries[-1].ref, entries[0].ref, shown
            db.execute("INSERT OR REPLACE INTO pruned VALUES (?, ?, ?, ?, ?, NULL, NULL)", row)


def _earlier_entries(moved: dict[str | None, Checkpoint], parent: str | None) -> Iterable[Entry]:
    while checkpoint := moved.get(parent):
        yield from checkpoint.entries
        parent = checkpoint.parent


def _read_segment(db: sqlite3.Connection, segment_id: str) -> _OldSegment:
    row = db.execute("SELECT content FROM segments WHERE id = ?", (segment_id,)).fetchone()
    try:
        old = json.loads(row[0])
    except (ValueError, TypeError):
        return _OldSegment("", "", [], [], {})
    with decoding(f"segment {segment_id}"):
        records = converted(old["format"], old["raws"])
        for record in records:
            record.identity = identify(record.raw)
        stubbed = {int(position): raw for position, raw in old["stubbed"].items()}
        return _OldSegment(old["format"], old["inherited"], old["keys"], records, stubbed)


def _log_segment(
    db: sqlite3.Connection, segment: _OldSegment, spoken: set[int], earlier: Iterable[Entry]
) -> list[Entry]:
    """`spoken` has the keys of the records that were no preamble."""
    records, wanted = list(segment.records), []
    seen = Counter(entry.digest for entry in earlier)
    for key, record in zip(segment.keys, records, strict=True):
        entry = log.unnumbered(record, segment.format, seen[record.identity.digest] if key in spoken else 0)
        span = entry.span if _old_key(record) == key else _UNKNOWN_SPAN
        wanted.append(entry._replace(ref=key % REF_COUNT, span=span, is_preamble=key not in spoken))
        seen[entry.digest] += 1
    if segment.inherited:
        records.insert(0, log.inherited_record(segment.inherited))
        old_ref = _fingerprint(segment.inherited) % REF_COUNT
        wanted.insert(0, log.unnumbered(records[0], INHERITED)._replace(ref=old_ref))
    entries = log.numbered(db, wanted)
    log.append(db, [Logged(*pair) for pair in zip(entries, records, strict=True)])
    displaced = [
        (old.ref, old.span, new.ref) for old, new in zip(wanted, entries, strict=True) if old.ref != new.ref
    ]
    db.executemany("INSERT INTO former_refs VALUES (?, ?, ?)", displaced)
    return entries


def _old_key(record: Record) -> int:
    """Format 1's key, a hash of the reader's output. If it still comes out, the refs mean what they meant."""
    canonical = json.JSONEncoder(sort_keys=True).encode
    pieces: list[str] = []
    for message in record.messages:
        outcome = f"{message.call_id} {message.failed}" if isinstance(message, ToolResult) else " False"
        pieces += (message.role, f"{message.timestamp} {outcome}", message.text)
        for call in message.calls:
            pieces += (call.id, call.name)
            for name, value in sorted(call.arguments.items()):
                pieces += (name, value if isinstance(value, str) else canonical(value))
        if message.images:
            pieces.append(canonical(record.raw))
    return _fingerprint("\0".join(pieces) or canonical(record.raw))


def _fingerprint(text: str) -> int:
    digest = hashlib.sha1(text.encode(errors="surrogatepass"), usedforsecurity=False).digest()
    return int.from_bytes(digest[:7])
