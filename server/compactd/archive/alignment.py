"""Where a request's records stand in relation to the branch that is archived.

A host may send its whole history, only what is new, some overlap, or a branch from an earlier point, and does
not say which. Between two requests it may also have cleared, edited or dropped old messages. So the two
sequences are compared as a diff compares files:

    archived   a  b  c  d  e  f          b is dropped, c' is c with its output cleared,
    request    a     c' d  x  y          and x leaves the branch after d
    result     a  b  c  d  x  y

These always hold of the result:

1. A record that is both archived and sent counts once, and the archived version is the one that counts.
2. What follows the last pair in the archive is another branch, and is left out.
3. Nothing that the user says in the request is left out. Where it has no archived twin, it takes the place
   of whatever the archive has at that point.
4. No overlap is assumed without evidence, since "continue" and "ok" recur by chance.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, count, pairwise
from typing import NamedTuple

from compactd.archive.entries import Hashes
from compactd.conversation.model import Record, Role

# How many equal records make an overlap certain: at the archive's end, and elsewhere.
_SURE_AT_END, _SURE_ANYWHERE = 3, 6
# How many different ids among them it takes, away from the archive's start and end.
_SURE_MARKS = 3
_STARTS_TRIED = 20


class Pair(NamedTuple):
    """One record's positions."""

    archived: int
    sent: int


class Overlap(NamedTuple):
    pairs: list[Pair]
    # The branch up to the last pair: positions in the archive, and records of the request that it lacks.
    merged: list[int | Record]


def find_overlap(
    archived: Hashes, ends: Sequence[int], sent: Sequence[Record], *, is_whole: bool
) -> Overlap | None:
    """Neither sequence has preambles. `ends` are the positions at which the archive's checkpoints end.

    `is_whole` says that the request begins where its conversation does.
    """
    if not (length := len(archived.digests)) or not sent:
        return None
    if length <= len(sent) and [*archived.digests] == [record.identity.digest for record in sent[:length]]:
        # The whole history again, as it was: nothing could match better.
        places = range(length)
        return Overlap([*map(Pair, places, places)], [*places])
    diff = _Diff(archived, sent)
    walks = (diff.walk(start) for start in diff.starts(ends))
    believed = [pairs for pairs in walks if diff.is_believable(pairs, ends, is_whole)]
    if not believed:
        return None
    pairs = max(
        believed, key=lambda pairs: (len(pairs), pairs[-1].archived == length - 1, -pairs[0].archived)
    )
    return Overlap(pairs, diff.merged(pairs, is_whole))


class _Diff:
    def __init__(self, archived: Hashes, sent: Sequence[Record]) -> None:
        (self._digests, self._names), self._sent = archived, sent
        wanted = {hashed for record in sent for hashed in (record.identity.digest, record.identity.name)}
        found = {
            (hashes[place], place)
            for hashes in archived
            for place in compress(count(), map(wanted.__contains__, hashes))
        }
        self._places: defaultdict[int, list[int]] = defaultdict(list)
        for hashed, place in sorted(found):
            self._places[hashed].append(place)

    def starts(self, ends: Sequence[int]) -> Iterator[Pair]:
        """Where the first record may be archived; and, in case it was edited, the first that is."""
        places = self._places_of(0)
        likely = {*places[:_STARTS_TRIED], *places[-_STARTS_TRIED:], *set(ends).intersection(places)}
        yield from (Pair(place, 0) for place in sorted(likely))
        if not places:
            later = (Pair(found[0], n) for n in range(1, len(self._sent)) if (found := self._places_of(n)))
            yield from [pair] if (pair := next(later, None)) else []

    def walk(self, start: Pair) -> list[Pair]:
        pairs = [start]
        while following := self._next_pair(pairs[-1]):
            pairs += (
                self._back_from(following, pairs[-1]) if following.sent > pairs[-1].sent + 1 else [following]
            )
        return pairs

    def is_believable(self, pairs: list[Pair], ends: Sequence[int], is_whole: bool) -> bool:
        first, last = pairs[0], pairs[-1]
        opening = self._sent[first.sent]
        if (opening.entry_id and opening.timestamp) or (is_whole and first == (0, 0)):
            return True
        equal = [self._sent[sent] for archived, sent in pairs if self._is_equal(archived, sent)]
        times = {record.timestamp for record in equal} - {None}
        if len(times) > 1:
            return True
        if first.sent:
            # Some hosts number their calls anew in each turn, so tool work alone can be equal by chance.
            distinct = {record.identity.digest for record in equal}
            return len(distinct) >= _SURE_ANYWHERE and _has_user_words(equal)
        agreed = self._agreed(pairs)
        if equal and last.archived == len(self._digests) - 1 and agreed == len(pairs):
            return first.archived in (0, *ends) or agreed >= _SURE_AT_END or bool(times)
        if len({record.identity.mark for record in equal} - {0}) >= _SURE_MARKS and agreed >= _SURE_ANYWHERE:
            return True
        return bool(equal) and first.archived == 0 and agreed >= min(_SURE_ANYWHERE, next(filter(None, ends)))

    def merged(self, pairs: list[Pair], is_whole: bool) -> list[int | Record]:
        first = pairs[0]
        before = 0 if is_whole else max(0, first.archived - first.sent)
        merged: list[int | Record] = [*range(before)]
        previous, paired = Pair(before - 1, -1), set[int]()
        for pair in pairs:
            if pair != (previous.archived + 1, previous.sent + 1):
                merged += self._between(previous, pair, paired, opens_whole=is_whole and pair is first)
            merged.append(pair.archived)
            paired.add(self._names[pair.archived])
            previous = pair
        return merged

    def _between(
        self, left: Pair, right: Pair, paired: set[int], opens_whole: bool
    ) -> Sequence[int | Record]:
        sent = self._sent[left.sent + 1 : right.sent]
        if opens_whole or _has_user_words(sent):
            return sent
        places = range(left.archived + 1, right.archived)
        # Format 1 archived a history twice when its host had edited it.
        return [] if all(self._names[place] in paired for place in places) else places

    def _agreed(self, pairs: list[Pair]) -> int:
        """How many pairs come before the user says something that is not archived."""
        for number, (left, right) in enumerate(pairwise(pairs), 1):
            if _has_user_words(self._sent[left.sent + 1 : right.sent]):
                return number
        return len(pairs)

    def _next_pair(self, last: Pair) -> Pair | None:
        if last.archived + 1 == len(self._digests):
            return None
        for step in range(1, len(self._sent) - last.sent):
            in_step, sent = last.archived + step, last.sent + step
            if step == 1 and self._names[in_step] == self._sent[sent].identity.name:
                return Pair(in_step, sent)
            if in_step < len(self._digests) and self._is_equal(in_step, sent):
                return Pair(in_step, sent)
            # Only a record with an id or a time can show that the sequences have shifted.
            places = self._places_of(sent) if self._sent[sent].identity.mark else []
            for place in places[bisect_right(places, last.archived) :][:1]:
                if self._sent[sent].timestamp or self._is_equal(place, sent):
                    return Pair(place, sent)
        return None

    def _back_from(self, pair: Pair, earlier: Pair) -> list[Pair]:
        """The pair, behind those just before it that had no id by which to be found."""
        archived, sent = pair
        while (
            archived - 1 > earlier.archived
            and sent - 1 > earlier.sent
            and self._is_equal(archived - 1, sent - 1)
        ):
            archived, sent = archived - 1, sent - 1
        return [Pair(archived + step, sent + step) for step in range(pair.sent - sent + 1)]

    def _places_of(self, sent: int) -> list[int]:
        digest, name, _ = self._sent[sent].identity
        return self._places.get(digest) or self._places.get(name) or []

    def _is_equal(self, archived: int, sent: int) -> bool:
        return self._digests[archived] == self._sent[sent].identity.digest


def _has_user_words(records: Sequence[Record]) -> bool:
    return any(record.has(Role.USER) for record in records)
