"""Merging one database into another of the same format."""

import sqlite3
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from compactd.archive import checkpoints, log, readings, schema
from compactd.archive.entries import Entries, Entry
from compactd.archive.forgetting import rules, selection
from compactd.archive.forgetting.erasure import Erasure
from compactd.archive.forgetting.written_files import WrittenFiles
from compactd.archive.inventory import Inventory
from compactd.archive.model import INHERITED, segment_id
from compactd.archive.packing import packed
from compactd.errors import Warnings

# By the ref in the source, each record's entry in the target.
_Placed = Mapping[int, Entry]


def merge(db: sqlite3.Connection, source: sqlite3.Connection) -> None:
    """`source` is a copy, and is changed too."""
    _share_what_is_forgotten(db, source)
    placed = _merge_log(db, source)
    _merge_checkpoints(db, source, placed)
    _merge_sessions(db, source)
    _merge_readings(db, source, placed)
    for ref, session, result, call, *rest in source.execute("SELECT * FROM pruned"):
        if result in placed and call in placed:
            _add(db, "pruned", (ref, session, placed[result].ref, placed[call].ref, *rest))
    for pin in source.execute("SELECT * FROM pins ORDER BY rowid"):
        if not db.execute("SELECT 1 FROM pins WHERE session IS ? AND text = ?", pin[1:3]).fetchone():
            _add(db, "pins", pin)
    for table in ("transcripts", "written_paths", "written_files", "merged_stores", *schema.CHOICES):
        for row in source.execute(f"SELECT * FROM {table}"):
            _add(db, table, row)
    schema.empty_derived(db)


def _add(db: sqlite3.Connection, table: str, row: Sequence[object]) -> None:
    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _share_what_is_forgotten(db: sqlite3.Connection, source: sqlite3.Connection) -> None:
    ours, theirs = rules.read_all(db), rules.read_all(source)
    for store, known, others in ((db, ours, theirs), (source, theirs, ours)):
        for number, rule in others.items():
            if number not in known and rule != rules.ForgetRule():
                inventory = Inventory(store)
                chosen = selection.of_rule(store, inventory, rule)
                Erasure(store, inventory, chosen, WrittenFiles((), store, set(), Warnings())).carry_out()
                # A rule's number is its time.
                store.execute("DELETE FROM pins WHERE session = ? AND created < ?", (rule.session, number))
    for row in source.execute("SELECT * FROM forgotten"):
        _add(db, "forgotten", row)
    if theirs.keys() - ours.keys() and rules.generation(db) in ours:
        # Other processes must notice. Not by the clock, since a reader's copy has to come out the same.
        rules.add(db, rules.ForgetRule(), rules.generation(db) + 1)


def _merge_log(db: sqlite3.Connection, source: sqlite3.Connection) -> _Placed:
    """A record keeps its ref unless another has it. Then it gets a new one, and answers to both."""
    rows = source.execute(
        "SELECT ref, span, format, digest, name, repeat, block, line FROM messages ORDER BY block, line"
    ).fetchall()
    wanted = [Entry(*row[:6]) for row in rows]
    placed = {old.ref: new for old, new in zip(wanted, log.numbered(db, wanted), strict=True)}
    logged = set(log.entries_at(db, [entry.ref for entry in placed.values()]))
    for block, members in groupby(rows, key=lambda row: row[6]):
        new, repeated = {}, []
        for ref, *_, line in members:
            if placed[ref].ref in logged:
                repeated.append(line)
            else:
                logged.add(placed[ref].ref)
                new[line] = placed[ref]
        found = source.execute("SELECT content FROM blocks WHERE id = ?", (block,)).fetchone()
        if new:
            log.adopt(db, found[0] if found else b"", new, repeated)
    moved = [(old.ref, old.span, old.ref) for old in wanted if placed[old.ref].ref != old.ref]
    known = set(db.execute("SELECT * FROM former_refs"))
    for ref, span, message in (*moved, *source.execute("SELECT * FROM former_refs")):
        if message in placed and (row := (ref, span, placed[message].ref)) not in known:
            _add(db, "former_refs", row)
    return placed


def _renumbered(entries: Sequence[Entry], placed: _Placed) -> tuple[Entry, ...]:
    return tuple(placed[entry.ref]._replace(is_preamble=entry.is_preamble) for entry in entries)


def _merge_checkpoints(db: sqlite3.Connection, source: sqlite3.Connection, placed: _Placed) -> None:
    are_as_they_were = all(ref == entry.ref for ref, entry in placed.items())
    for row in source.execute("SELECT * FROM checkpoints ORDER BY rowid").fetchall():
        if are_as_they_were:
            _add(db, "checkpoints", row)
        else:
            old = checkpoints.read(source, row[0])
            new = replace(old, entries=Entries(_renumbered(old.entries, placed)))
            checkpoints.insert(db, new, checkpoints.read_undo(source, old.id))


def _merge_sessions(db: sqlite3.Connection, source: sqlite3.Connection) -> None:
    """Of a session that both have, the later state counts."""
    for row in source.execute("SELECT id, head, latest, transcript, updated FROM sessions ORDER BY rowid"):
        ours = db.execute("SELECT head, updated FROM sessions WHERE id = ?", row[:1]).fetchone()
        if not ours:
            _add(db, "sessions", row)
        elif row[4] > ours[1]:
            if ours[0] and row[2]:
                _join(db, ours[0], row[2])
            # One that has only pruned there knows nothing of the checkpoints here.
            db.execute(
                """UPDATE sessions SET head = iif(?3 ISNULL, head, ?2), latest = coalesce(?3, latest),
                transcript = coalesce(?4, transcript), updated = ?5 WHERE id = ?1""",
                row,
            )


def _join(db: sqlite3.Connection, earlier: str, later: str) -> None:
    """A server whose store was moved from under it began a new lineage. That goes on from the old one."""
    before, after = (
        [checkpoints.read(db, each) for each in checkpoints.ancestry(db, t)] for t in (earlier, later)
    )
    held = {entry.ref for each in before for entry in each.entries}
    said = (e.ref for each in after for e in each.entries if not e.is_preamble and e.format != INHERITED)
    if held.isdisjoint(said):
        db.executemany(
            """UPDATE checkpoints SET parent = ?1
            WHERE id = ?2 AND parent ISNULL AND rowid > (SELECT rowid FROM checkpoints WHERE id = ?1)""",
            [(earlier, each.id) for each in after],
        )


def _merge_readings(db: sqlite3.Connection, source: sqlite3.Connection, placed: _Placed) -> None:
    """Where both have read a conversation, ours stays its branch."""
    known = set(db.execute("SELECT session, segment FROM readings"))
    sessions = {session for session, _ in known}
    rows = source.execute("SELECT id, session, turn, created, is_abandoned FROM readings ORDER BY id")
    for number, session, turn, created, is_abandoned in rows.fetchall():
        entries = _renumbered(readings.entries(source, number), placed)
        if (session, segment := segment_id(entries)) not in known:
            is_aside = is_abandoned or session in sessions
            _add(
                db,
                "readings",
                (None, session, segment, turn, created, is_aside, packed(log.listing(entries))),
            )
