"""The passages that are worth reading back, chosen by the index alone."""

import heapq
import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from compactd.store import log
from compactd.store.search import index
from compactd.store.search.index import Sort
from compactd.store.search.library import Library
from compactd.store.search.query import Query
from compactd.store.search.weights import PREFIX, saturated, worth

# Of a commoner word only the newest passages are fetched, which bounds a search's time in any archive.
_MOST_PER_TERM, _MOST_IN_ALL = 4_000, 30_000
# One query for two ranges is quicker than two, unless this many passages lie between them.
_LONGEST_GAP = 2_000
# Around this many of the best, what was said is a candidate too: this many passages on each side.
_WITH_NEIGHBOURS, _REACH = 20, 2
# A text that has no word of its own is looked for in this many of the newest passages.
_MOST_SCANNED = 15_000


class Neighbours(NamedTuple):
    """What the user and the assistant said on each side of a passage, the nearest first."""

    before: list[int]
    after: list[int]


class Candidates(NamedTuple):
    numbers: list[int]
    # For each of the query's terms: how rare it is here, and the passages that are known to have it.
    weights: list[float]
    holders: list[set[int]]
    # Only a question has these. `last` is the conversation's end, if the question is about that.
    neighbours: dict[int, Neighbours]
    last: list[int]


def candidates(
    library: Library, marks: bytearray, query: Query, wanted: int, *, with_neighbours: bool
) -> Candidates:
    scores, weights, holders = _by_rarity(library, marks, query)
    factors = _factors(query)
    weighed = [n for _, n in heapq.nlargest(wanted, ((s * factors[marks[n]], n) for n, s in scores.items()))]
    # Whatever it is part of, a passage with the most of the words may be the exact one.
    fullest = heapq.nlargest(
        wanted // (4 if query.is_sentence else 1), zip(scores.values(), scores, strict=True)
    )
    numbers = dict.fromkeys([*weighed, *(number for _, number in fullest)])
    last = _last(library, marks) if query.is_about_end else []
    numbers.update(dict.fromkeys(last))
    if not with_neighbours:
        return Candidates(list(numbers), weights, holders, {}, last)
    spoken = marks.translate(index.chooser({Sort.USER, Sort.ASSISTANT}, 1))
    for number in weighed[:_WITH_NEIGHBOURS]:
        numbers.update(dict.fromkeys(chain(*_neighbours(library, spoken, number))))
    return Candidates(
        list(numbers), weights, holders, {n: _neighbours(library, spoken, n) for n in numbers}, last
    )


def containing(library: Library, marks: bytearray, text: str, wanted: int) -> list[int]:
    """For what has no words of its own: operators, emoji, or the middle of a word."""
    newest = (n for numbers in reversed([*library.ranges()]) for n in reversed(numbers) if marks[n])
    by_record = defaultdict(list)
    for number, _, place, _ in library.locate([*islice(newest, _MOST_SCANNED)]):
        by_record[place.record].append(number)
    records = islice(log.containing(library.db, by_record, text), wanted)
    return [number for record in records for number in by_record[record]]


def _by_rarity(
    library: Library, marks: bytearray, query: Query
) -> tuple[dict[int, float], list[float], list[set[int]]]:
    """Each passage's sum of its terms' weights; and each term's weight and holders."""
    spans, total = _merged(library.ranges()), len(marks) - marks.count(0)
    most = min(_MOST_PER_TERM, _MOST_IN_ALL // max(len(query.terms), 1))
    scores: defaultdict[int, float] = defaultdict(float)
    weights, holders, is_cut = [], [], False
    for term in query.terms:
        exact, count = _holders(library.db, term.expression, spans, marks, most)
        # `config` finds `configuration`.
        is_widened = term.stem and count < most // 4
        others = (
            _holders(library.db, f'"{term.stem}"*', spans, marks, most)[0] - exact if is_widened else set()
        )
        is_cut, count = is_cut or count >= most, count + PREFIX * len(others)
        weights.append(weight := term.share * math.log(1 + max(total - count + 0.5, 0.5) / (count + 0.5)))
        holders.append(exact)
        for number in exact:
            scores[number] += weight
        for number in others:
            scores[number] += weight * PREFIX
    if is_cut and len(query.parts) > 1:
        # An old passage may have every one of some common words.
        parts = {t.expression: w for t, w in zip(query.terms, weights, strict=True) if t.word in query.parts}
        for number in _holders(library.db, " AND ".join(parts), spans, marks, most)[0]:
            scores[number] = max(scores[number], sum(parts.values()))
    return scores, weights, holders


def _neighbours(library: Library, spoken: bytearray, number: int) -> Neighbours:
    segment, found = library.range_of(number), Neighbours([], [])
    earlier = later = number
    while len(found.before) < _REACH and (earlier := spoken.rfind(1, segment.start, earlier)) >= 0:
        found.before.append(earlier)
    while len(found.after) < _REACH and (later := spoken.find(1, later + 1, segment.stop)) >= 0:
        found.after.append(later)
    return found


def _last(library: Library, marks: bytearray) -> list[int]:
    """The last passage of the user, of the assistant, of a call and of a result."""
    ranges, found = library.newest_ranges(), list[int]()
    for sort in (Sort.USER, Sort.ASSISTANT, Sort.CALL, Sort.TOOL):
        chosen = marks.translate(index.chooser({sort}, 1))
        places = (chosen.rfind(1, numbers.start, numbers.stop) for numbers in ranges)
        found += islice((place for place in places if place >= 0), 1)
    return found


def _holders(
    db: sqlite3.Connection, expression: str, spans: Sequence[range], marks: bytearray, most: int
) -> tuple[set[int], float]:
    """The newest passages that match, and how many do in all, which past `most` is an estimate."""
    found: set[int] = set()
    for span in reversed(spans):
        top = span.stop - 1
        while top >= span.start and len(found) < most:
            (listed,) = db.execute(
                """SELECT json_group_array(rowid) FROM (SELECT rowid FROM words
                WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)""",
                (expression, span.start, top, most),
            ).fetchone()
            numbers = json.loads(listed)
            found.update([number for number in numbers if marks[number]])
            top = min(numbers) - 1 if len(numbers) == most else 0
    if len(found) < most:
        return found, len(found)
    seen = len(marks) - min(found) - marks.count(0, min(found))
    return found, len(found) * (len(marks) - marks.count(0)) / seen


def _merged(ranges: Iterable[range]) -> list[range]:
    spans: list[range] = []
    for numbers in ranges:
        if spans and numbers.start - spans[-1].stop <= _LONGEST_GAP:
            numbers = range(spans.pop().start, numbers.stop)
        spans.append(numbers)
    return spans


def _factors(query: Query) -> list[float]:
    """By mark: what one occurrence of a word counts for."""
    lowest = index.mark(Sort.USER, 0)
    described = map(index.unmarked, range(lowest, 256))
    return [0.0] * lowest + [worth(sort, query) * saturated(1, chars) for sort, chars in described]
