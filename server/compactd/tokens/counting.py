"""Token counts, from the o200k_base vocabulary that ships in the package."""

import binascii
import functools
import itertools
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from compactd.patterns import lazy_pattern
from compactd.text import rough_tokens

if TYPE_CHECKING:
    from tiktoken import Encoding

# Other providers' tokenizers give up to this many tokens for each of o200k's.
DEFAULT_MARGIN = 1.3
# No text packs more characters than this into a token on average, short of runs of one character.
MOST_CHARS_PER_TOKEN = 12

_VOCABULARY = Path(__file__).with_name("vocabulary")
# tiktoken is quadratic in, and finally panics on, very long runs without a break.
_SLICE_CHARS = 16_000
_CACHED_CHARS = 4_000
_OPENING_BYTES = 1_000
# No token spans the end of this match, so the counts of the pieces add up exactly.
_BEFORE_ENTRY = lazy_pattern(r"\n(?=[-\[#<])")
_SAMPLES, _SAMPLE_CHARS = 64, 160
_loading, _is_rough = threading.Lock(), threading.Event()


@functools.cache
def _load() -> "Encoding":
    from tiktoken import Encoding

    fields = (_VOCABULARY / "o200k_base.tiktoken").read_bytes().split()
    # Each line is a token and its rank, which is the line's number.
    ranks = dict(zip(map(binascii.a2b_base64, fields[::2]), itertools.count()))
    pattern = (_VOCABULARY / "o200k_base.pattern").read_text(encoding="utf-8")
    return Encoding("o200k_base", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def count_roughly() -> None:
    """From now on, do without the vocabulary, which takes a third of a second to build.

    It is for a short-lived process whose limit is in characters, and must come before any count.
    """
    _is_rough.set()


def _count(text: str) -> int:
    if _is_rough.is_set():
        return rough_tokens(text)
    with _loading:
        encode = _load().encode_ordinary
    if len(text) <= _SLICE_CHARS:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE_CHARS])) for start in range(0, len(text), _SLICE_CHARS))


_count_short = functools.lru_cache(maxsize=8_192)(_count)


def count(text: str) -> int:
    """o200k_base tokens, with no margin."""
    if len(text) <= _CACHED_CHARS:
        return _count_short(text)
    if len(text) > 20 * _CACHED_CHARS:
        return _count(text)
    # A summary is counted whole, section by section, and again at the next compaction.
    cuts = [0, *(found.end() for found in _BEFORE_ENTRY.finditer(text)), len(text)]
    pieces = (text[start:end] for start, end in itertools.pairwise(cuts))
    return sum(_count_short(piece) if len(piece) <= _CACHED_CHARS else _count(piece) for piece in pieces)


def estimate(texts: Sequence[str]) -> int:
    """As `count`, in bounded time: past some 10,000 characters, evenly spaced samples stand for the rest."""
    total = sum(map(len, texts))
    if total <= _SAMPLES * _SAMPLE_CHARS:
        return sum(map(count, texts))
    samples, offset, stride = [], 0, total // _SAMPLES
    for text in texts:
        while offset < len(text):
            start = max(0, min(offset, len(text) - _SAMPLE_CHARS))
            samples.append(text[start : start + _SAMPLE_CHARS])
            offset += stride
        offset -= len(text)
    sample = "".join(samples)
    return round(total * _count(sample) / len(sample))


def extrapolated(content: bytes) -> int:
    """As `count`, judged by the start. Unlike `estimate`, it cannot fall when text is appended."""
    start = content[:_OPENING_BYTES]
    return round(count(start.decode(errors="ignore")) * len(content) / max(len(start), 1))


class Meter(Struct, frozen=True):
    """Counts as the conversation's own model is expected to."""

    margin: float = DEFAULT_MARGIN

    def __call__(self, text: str) -> int:
        return self.scaled(count(text))

    def scaled(self, plain_tokens: int) -> int:
        return math.ceil(plain_tokens * self.margin - 1e-9)

    def plain(self, tokens: int) -> int:
        """The most o200k tokens that fit in `tokens`."""
        return math.floor(tokens / self.margin)
