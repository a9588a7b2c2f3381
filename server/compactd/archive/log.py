"""The log: every archived record, once, as its host wrote it.

A record is a row of `messages`, and its JSON is one line of a compressed block. Neighbours share a block,
since they compress twice as well together. Checkpoints only list rows, so sessions and branches share what
they have in common, and erasing a record means rewriting one block.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from compactd.archive.entries import Entries, Entry
from compactd.archive.model import FORGOTTEN, INHERITED, Logged, Segment, encode, erased_hash, is_erased
from compactd.archive.packing import among, compressed, decoding, decompressed
from compactd.conversation.identity import Identity, identify
from compactd.conversation.model import Record, SummaryMessage
from compactd.conversation.refs import REF_COUNT
from compactd.conversation.summaries import in_its_part
from compactd.conversation.tools.kinds import NO_KINDS, ToolKinds
from compactd.hosts.load import converted
from compactd.text import Json

# A search opens one block for each candidate, so larger ones would slow it and save little.
_BLOCK_BYTES = 64 * 1024
LONGEST_SPAN = 500
# Large primes, so that a record's next choice of ref is far from its last.
_REPEAT_STRIDE, _ATTEMPT_STRIDE = 104_729_003, 15_485_863
_COLUMNS = "ref, span, format, digest, name, repeat"

_PLACES = "SELECT block, ref, line FROM json_each(?) JOIN messages ON ref = value"


class RefTaken(Exception):
    """Since the entries were numbered, another process has logged a record under one of their refs."""


# What makes two entries one row.
_key = attrgetter("format", "digest", "repeat")


def unnumbered(record: Record, format_name: str, repeat: int = 0) -> Entry:
    """The record's entry, with the ref that it gets unless another has it."""
    digest, name, _ = record.identity
    span = min(max(len(record.messages), 1), LONGEST_SPAN)
    ref = (digest + repeat * _REPEAT_STRIDE) % (REF_COUNT - LONGEST_SPAN)
    return Entry(ref, span, format_name, digest, name, repeat, record.is_preamble)


def numbered(
    db: sqlite3.Connection, wanted: Sequence[Entry], unwritten: Collection[Entry] = ()
) -> list[Entry]:
    """The entries with refs that nothing else has. A record that is already logged keeps its own.

    Nothing is written, since a summary prints its refs before it is committed. `append` checks them again.
    """
    known = {_key(entry): entry for entry in (*_with_digests(db, wanted), *unwritten)}
    taken = {ref for entry in unwritten for ref in _refs(entry)}
    pending = [entry for entry in wanted if _key(entry) not in known]
    while pending:
        taken.update(ref for entry in _near(db, pending) for ref in _refs(entry))
        displaced = []
        for entry in pending:
            if (key := _key(entry)) in known:
                continue
            if taken.isdisjoint(refs := _refs(entry)):
                taken.update(refs)
                known[key] = entry
            else:
                displaced.append(
                    entry._replace(ref=(entry.ref + _ATTEMPT_STRIDE) % (REF_COUNT - LONGEST_SPAN))
                )
        pending = displaced
    return [_placed_as(entry, known[_key(entry)]) for entry in wanted]


def append(db: sqlite3.Connection, segment: Segment) -> None:
    """Log the records that are new. Raises `RefTaken`."""
    entries = [entry for entry, _ in segment]
    logged = {_key(entry): entry.ref for entry in _with_digests(db, entries)}
    new = [*{each.entry.ref: each for each in segment if _key(each.entry) not in logged}.values()]
    wanted = [entry for entry, _ in new]
    taken = {ref for entry in _near(db, wanted) for ref in _refs(entry)}
    has_moved = logged and any(logged.get(_key(entry), entry.ref) != entry.ref for entry in entries)
    if has_moved or (taken and any(not taken.isdisjoint(_refs(entry)) for entry in wanted)):
        raise RefTaken
    for block in _blocks(new):
        content = compressed(b"\n".join(line for _, line in block))
        number = db.execute("INSERT INTO blocks (content) VALUES (?)", (content,)).lastrowid
        rows = [(*entry[:-1], number, line) for line, (entry, _) in enumerate(block)]
        db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def adopt(
    db: sqlite3.Connection, content: bytes, lines: Mapping[int, Entry], others: Collection[int]
) -> None:
    """Log the `lines` of another store's block. The `others` are blanked, or `forget` would miss them."""
    number = db.execute("INSERT INTO blocks (content) VALUES (?)", (content,)).lastrowid or 0
    rows = [(*entry[:-1], number, line) for line, entry in lines.items()]
    db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    if others:
        _rewrite(db, number, dict.fromkeys(others, b"null"))


def entries_at(db: sqlite3.Connection, refs: Collection[int]) -> dict[int, Entry]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM json_each(?) JOIN messages ON ref = value", (among([*refs]),))
    return {row[0]: Entry(*row) for row in rows}


def listing(entries: Sequence[Entry]) -> dict[str, Json]:
    """A segment as it is stored."""
    return {
        "refs": [entry.ref for entry in entries],
        "preambles": [position for position, entry in enumerate(entries) if entry.is_preamble],
    }


def listed(db: sqlite3.Connection, stored: dict[str, Json]) -> Entries:
    """Raises `LookupError` if the log lacks one."""
    rows = db.execute(
        f"""SELECT {_COLUMNS}, key IN (SELECT value FROM json_each(?2))
        FROM json_each(?1) CROSS JOIN messages ON ref = value ORDER BY key""",
        (among(stored["refs"]), among(stored["preambles"])),
    )
    if len(entries := Entries(rows)) != len(stored["refs"]):
        raise LookupError
    return entries


def raws_at(db: sqlite3.Connection, refs: Collection[int]) -> dict[int, Json]:
    rows = db.execute(
        f"{_PLACES} ORDER BY block",
        (among([*refs]),),
    ).fetchall()
    raws = {}
    for block, wanted in groupby(rows, key=lambda row: row[0]):
        places = [(ref, line) for _, ref, line in wanted]
        with decoding(f"block {block}"):
            lines = _content(db, block).split(b"\n", 1 + max(line for _, line in places))
            raws.update({ref: json.loads(lines[line]) for ref, line in places})
    return raws


def stored_sizes(db: sqlite3.Connection) -> dict[int, float]:
    """Each record's even share of its block, in bytes."""
    rows = db.execute(
        """SELECT ref, 1.0 * length(content) / count(*) OVER (PARTITION BY block)
        FROM messages JOIN blocks ON blocks.id = block"""
    )
    return dict(rows)


def restored(
    entries: Sequence[Entry], raws: dict[int, Json], tools: ToolKinds = NO_KINDS, directory: str = ""
) -> list[Logged]:
    """The entries as today's readers read them, starting in `directory`.

    Results must come with their calls.
    """
    segment = []
    for format_name, run in groupby(entries, key=lambda entry: entry.format):
        same = list(run)
        with decoding("an archived message"):
            records = _records(format_name, [raws[entry.ref] for entry in same], tools, directory)
        for entry, record in zip(same, records, strict=True):
            record.identity = Identity(entry.digest, entry.name, 0)
            segment.append(Logged(entry, in_its_part(record, entry.is_preamble)))
    return segment


def is_damaged(entry: Entry, record: Record) -> bool:
    """Whether it is not what was stored. Only `forget` may change a record."""
    is_changed = not is_erased(entry.digest) and identify(record.raw).digest != entry.digest
    return is_changed and FORGOTTEN.encode() not in encode(record.raw)


def load(db: sqlite3.Connection, entries: Sequence[Entry]) -> list[Logged]:
    return restored(entries, raws_at(db, [entry.ref for entry in entries]))


def inherited_record(summary: str) -> Record:
    return Record(summary, [SummaryMessage(summary)], identity=identify(summary))


def containing(db: sqlite3.Connection, refs: Collection[int], text: str) -> Iterator[int]:
    """Those of the records whose JSON holds `text`, last logged first."""
    wanted = encode(text)[1:-1]
    rows = db.execute(
        f"{_PLACES} ORDER BY block DESC, line DESC",
        (among([*refs]),),
    ).fetchall()
    for block, members in groupby(rows, key=lambda row: row[0]):
        with decoding(f"block {block}"):
            content = _content(db, block)
        if wanted in content:
            lines = content.split(b"\n")
            yield from (ref for _, ref, line in members if wanted in lines[line])


def replace(db: sqlite3.Connection, raws: Mapping[int, Json], erased: Collection[int]) -> None:
    """Give records new content. Those that are `erased` get another identity too."""
    rows = db.execute(f"{_PLACES} ORDER BY block", (among([*raws]),)).fetchall()
    for block, members in groupby(rows, key=lambda row: row[0]):
        _rewrite(db, block, {line: encode(raws[ref]) for _, ref, line in members})
    db.executemany(
        "UPDATE messages SET digest = ?, name = ? WHERE ref = ?",
        [(erased_hash(e.digest), erased_hash(e.name), ref) for ref, e in entries_at(db, erased).items()],
    )


def keep_only(db: sqlite3.Connection, needed: Collection[int]) -> None:
    """Erase every other record."""
    rows = db.execute(
        """SELECT block, ref, line FROM messages
        WHERE ref NOT IN (SELECT value FROM json_each(?)) ORDER BY block""",
        (among([*needed]),),
    ).fetchall()
    db.executemany("DELETE FROM messages WHERE ref = ?", [(ref,) for _, ref, _ in rows])
    db.execute("DELETE FROM blocks WHERE id NOT IN (SELECT block FROM messages)")
    db.execute("DELETE FROM former_refs WHERE message NOT IN (SELECT ref FROM messages)")
    remaining = {block for (block,) in db.execute("SELECT id FROM blocks")}
    for block, erased in groupby(rows, key=lambda row: row[0]):
        if block in remaining:
            _rewrite(db, block, {line: b"null" for _, _, line in erased})


def formerly(db: sqlite3.Connection, ref: int) -> list[int]:
    """What `ref` is called now, for each record that had to give it up in a migration or a merge."""
    rows = db.execute(
        "SELECT message + ?1 - ref FROM former_refs WHERE ref <= ?1 AND ?1 < ref + span", (ref,)
    )
    return [now for (now,) in rows]


def _refs(entry: Entry) -> range:
    return range(entry.ref, entry.ref + entry.span)


def _placed_as(entry: Entry, logged: Entry) -> Entry:
    """The logged entry, in the part that this request gives it."""
    return (
        logged if logged.is_preamble == entry.is_preamble else logged._replace(is_preamble=entry.is_preamble)
    )


def _with_digests(db: sqlite3.Connection, entries: Sequence[Entry]) -> list[Entry]:
    digests = among([entry.digest for entry in entries])
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM messages WHERE digest IN (SELECT value FROM json_each(?))", (digests,)
    )
    return [Entry(*row) for row in rows]


def _near(db: sqlite3.Connection, entries: Sequence[Entry]) -> list[Entry]:
    """The logged entries whose refs may overlap theirs."""
    rows = db.execute(
        f"""SELECT {_COLUMNS} FROM json_each(?1) CROSS JOIN messages
        WHERE ref BETWEEN value - ?2 AND value + ?2""",
        (among([entry.ref for entry in entries]), LONGEST_SPAN),
    )
    return [Entry(*row) for row in rows]


def _blocks(segment: Segment) -> Iterator[list[tuple[Entry, bytes]]]:
    block: list[tuple[Entry, bytes]] = []
    size = 0
    for entry, record in segment:
        block.append((entry, line := encode(record.raw)))
        if (size := size + len(line)) >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


def _content(db: sqlite3.Connection, block: int) -> bytes:
    return decompressed(db.execute("SELECT content FROM blocks WHERE id = ?", (block,)).fetchone()[0])


def _rewrite(db: sqlite3.Connection, block: int, replacements: dict[int, bytes]) -> None:
    with decoding(f"block {block}"):
        lines = _content(db, block).split(b"\n")
    content = b"\n".join(replacements.get(number, line) for number, line in enumerate(lines))
    db.execute("UPDATE blocks SET content = ? WHERE id = ?", (compressed(content), block))


def _records(format_name: str, raws: list[Json], tools: ToolKinds, directory: str) -> list[Record]:
    return (
        [inherited_record(raw) for raw in raws]
        if format_name == INHERITED
        else converted(format_name, raws, tools, directory)
    )
