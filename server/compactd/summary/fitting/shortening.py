"""Cutting the middle out of a text, between its lines or sentences."""

from collections.abc import Iterable, Iterator

from compactd.patterns import lazy_pattern
from compactd.summary.fitting.view import EntryPath, Step, Tier
from compactd.text import Json, head_and_tail

_BREAK = lazy_pattern(r"\n+|(?<=[.!?]) +|(?<=[。！？])")
_HEAD_SHARE = 0.65
# Cutting fewer characters than this saves less than the marker costs.
_SMALLEST_CUT = 80
# Past this share of the room, a break is too far off, and the text is taken to have no sentences.
_REACH = 0.6


def shortened(text: str, chars: int, ref: str) -> str:
    """Both ends of `text` in about `chars` characters, around a marker that says where the rest is."""
    if len(text) <= chars + _SMALLEST_CUT:
        return text
    head_chars = int(chars * _HEAD_SHARE)
    ends = [found.start() for found in _BREAK.finditer(text, int(head_chars * (1 - _REACH)), head_chars + 20)]
    if not ends:
        return head_and_tail(text, chars, ref)
    resumes = _BREAK.search(text, len(text) - (chars - ends[-1]))
    start, end = text[: ends[-1]], text[resumes.end() :] if resumes else ""
    where = f", {ref}" if ref else ""
    return f"{start} [… {len(text) - len(start) - len(end)} characters cut{where}] {end}".rstrip()


def ladder(
    path: EntryPath, entry: dict[str, Json], rungs: Iterable[tuple[int, Tier, float]]
) -> Iterator[Step]:
    """Steps that show the entry's `text` at each (length, tier, worth), until it is whole."""
    text, longest = entry["text"], 0
    for length, tier, worth in rungs:
        if length > longest:
            longest, shown = length, shortened(text, length, entry["ref"])
            yield Step(path, entry if shown == text else entry | {"text": shown}, tier, worth)
            if shown == text:
                return
