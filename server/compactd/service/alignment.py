"""Where a request's messages stand in relation to those that are archived.

A host may send the whole history, only what is new, some overlap, or a branch, and does not say which.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from compactd.transcript.model import (
    Record,
)

# Equal text without a time or an id can recur by chance, as "continue" and "ok" do.
_SURE_OVERLAP, _SURE_RUN = 3, 6
_PLACES_TRIED = 50


class Alignment(NamedTuple):
    # How many of the lineage's checkpoints lead up to the request, and how many of its records they hold.
    checkpoints: int
    archived: int
    # The records stop short of the lineage's end, without leaving it.
    is_behind: bool = False


def align(
    spines: Sequence[Sequence[int]], records: Sequence[Record], *, from_file: bool, redo: bool
) -> Alignment:
    """With `redo`, a checkpoint that ends where the records do is left out, so that it can be made again."""
    line, keys = list(chain.from_iterable(spines)), [record.key for record in records]
    bounds = [0, *accumulate(map(len, spines))]
    if not keys or not line:
        return Alignment(len(spines), 0)
    places = [place for place, key in enumerate(line) if key == keys[0]]
    likely = sorted({*set(bounds).intersection(places), *places[:_PLACES_TRIED], *places[-_PLACES_TRIED:]})
    runs = [(start, _shared(islice(line, start, None), keys)) for start in likely]
    believed = [run for run in runs if _is_believable(*run, bounds, records, from_file)]
    if not believed:
        return Alignment(len(spines), 0)
    start, length = max(believed, key=lambda run: (run[1], run[0] + run[1] == len(line)))
    end, exhausted = start + length, length == len(keys)
    leading = (bisect_left if redo and exhausted else bisect_right)(bounds, end) - 1
    if bounds[leading] < start:
        # They begin inside a checkpoint, so that one cannot be made again from them.
        return Alignment(len(spines), length)
    return Alignment(leading, bounds[leading] - start, exhausted and end < len(line))


def _shared(line: "islice[int]", keys: Sequence[int]) -> int:
    length = 0
    for archived, sent in zip(line, keys, strict=False):
        if archived != sent:
            break
        length += 1
    return length


def _is_believable(
    start: int, length: int, bounds: list[int], records: Sequence[Record], from_file: bool
) -> bool:
    times = {message.timestamp for record in records[: min(length, _SURE_RUN)] for message in record.messages}
    times.discard(None)
    if start + length == bounds[-1]:
        return start in bounds or length >= _SURE_OVERLAP or bool(times)
    if len(times) > 1 or (records[0].entry_id and times):
        return True
    return start == 0 and (from_file or length >= min(_SURE_RUN, next(bound for bound in bounds if bound)))
