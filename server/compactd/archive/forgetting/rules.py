"""What stays of a forgetting: enough to recognise the forgotten when it comes again."""

import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict

from compactd.archive.forgetting.fingerprint import Fingerprint, fingerprint, of_skeleton, skeleton
from compactd.archive.model import Signs
from compactd.archive.packing import decoding, packed, unpacked
from compactd.conversation.model import Record

# In bytes of skeleton. A line or piece of this length is seldom shared by chance.
_PIECE_BYTES = 24
# What is left of a text that was cut is found if it has this much of either end.
_END_BYTES = 10
# Summaries keep a long message's beginning and end, so its middle needs no pieces.
_PIECES_FROM_EACH_END = 100
_FINGERPRINTS = ("texts", "heads", "tails", "quotes", "summaries")


class ForgetRule(Struct):
    # A text, and each long line of it: a file that is read has numbers between its lines.
    texts: list[Fingerprint] = []
    # The rest count in summaries only. The text's two ends, for where it was cut, and its length.
    heads: list[Fingerprint] = []
    tails: list[Fingerprint] = []
    characters: int = 0
    # Pieces of a message, and compactd's own summaries that were made from forgotten messages.
    quotes: list[Fingerprint] = []
    summaries: list[Fingerprint] = []
    # Records' hashes, from `Signs`. The first are forgotten wherever they come. The second are forgotten in
    # their session, and the third in any session that is evidently a copy.
    anywhere: list[int] = []
    by_session: dict[str, list[int]] = {}
    in_copies: list[int] = []
    # The session that was forgotten whole, or the time before which everything was.
    session: str | None = None
    before: int = 0


def for_text(text: str) -> ForgetRule:
    lines = dict.fromkeys(line for line in text.splitlines() if len(skeleton(line)) >= _PIECE_BYTES)
    rule = ForgetRule(
        texts=[fingerprint(each) for each in dict.fromkeys([text, *lines])], characters=len(text)
    )
    if len(bones := skeleton(text)) > _END_BYTES:
        rule.heads, rule.tails = [of_skeleton(bones[:_END_BYTES])], [of_skeleton(bones[-_END_BYTES:])]
    return rule


def quotes_of(texts: Iterable[str]) -> list[Fingerprint]:
    """The pieces do not overlap, or guessing one would give away the next."""
    pieces = []
    for text in texts:
        if len(bones := skeleton(text)) >= _PIECE_BYTES:
            pieces += [*_pieces(bones), bones[-_PIECE_BYTES:]]
        elif len(bones) >= _END_BYTES:
            pieces.append(bones)
    return [of_skeleton(piece) for piece in dict.fromkeys(pieces)]


def signs_of(record: Record) -> Signs:
    digest, name, _ = record.identity
    said = "".join(message.text for message in record.messages).encode(errors="replace")
    return Signs(digest, name, name ^ zlib.crc32(said) if record.timestamp else digest, record.timestamp)


def generation(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(generation), 0) FROM forgotten").fetchone()[0])


def read_all(db: sqlite3.Connection) -> dict[int, ForgetRule]:
    """By the generation that each began."""
    found = {}
    for number, content in db.execute("SELECT generation, rule FROM forgotten ORDER BY generation"):
        with decoding("the record of what is forgotten"):
            fields = unpacked(content)
            prints = {name: [Fingerprint(*each) for each in fields[name]] for name in _FINGERPRINTS}
            found[number] = ForgetRule(**fields | prints)
    return found


def add(db: sqlite3.Connection, rule: ForgetRule, number: int = 0) -> None:
    # By the clock, so that a store that was made anew repeats no generation of the one before it.
    number = number or max(generation(db) + 1, time.time_ns() // 1_000_000)
    prints = {name: [[*each] for each in getattr(rule, name)] for name in _FINGERPRINTS}
    db.execute("INSERT INTO forgotten VALUES (?, ?)", (number, packed(asdict(rule) | prints)))


def lift(db: sqlite3.Connection, numbers: Iterable[int]) -> None:
    add(db, ForgetRule())
    db.executemany("DELETE FROM forgotten WHERE generation = ?", [(number,) for number in numbers])


def _pieces(bones: bytes) -> Iterator[bytes]:
    starts = range(0, len(bones) - _PIECE_BYTES + 1, _PIECE_BYTES)
    for start in {*starts[:_PIECES_FROM_EACH_END], *starts[-_PIECES_FROM_EACH_END:]}:
        yield bones[start : start + _PIECE_BYTES]
