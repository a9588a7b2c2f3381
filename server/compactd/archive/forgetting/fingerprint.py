"""Finding a text again without keeping it.

Texts are compared by their skeletons, which have no case, white space, quotes or Markdown marks, so that a
text is found however it was wrapped or quoted. A fingerprint is a salted hash of the skeleton. Hashing at
every position would be slow, so it also has a sketch: two bits each of eight bytes, which `bytes.find` looks
for.
"""

import functools
import hashlib
import json
import re
import secrets
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from compactd.patterns import lazy_pattern
from compactd.text import one_line

Span = tuple[int, int]

_IGNORED = b" \t\n\r\v\f\\\"'`*<>"
_TWO_BITS = b"0123" * 64
_SKETCH_BYTES = 8
# A shorter skeleton also arises by chance, across words: "ok" in "to keep". Its spacing must agree too.
_SHORT_BYTES = 12
_COLOUR = r"\x1b\[[0-9;]*[mK]"
_ESCAPE = r"ud[89ab]..\\+ud[c-f]..|u[0-9a-f]{4}|[nrtbf]"
# JSON inside a text is escaped once, or more often. `C:\temp` is not escaped at all, so each is tried.
_AS_IT_IS = lazy_pattern(_COLOUR)
_ESCAPED = (
    lazy_pattern(rf"{_COLOUR}|&lt;|\\(?:\\|{_ESCAPE})", re.I),
    lazy_pattern(rf"\\\\++(?:{_ESCAPE})?", re.I),
)


class Fingerprint(NamedTuple):
    salt: str
    digest: str
    length: int
    sketch: str
    # Where in the skeleton the sketch is taken.
    offset: int
    # For a short text, how many characters it spans. Otherwise 0.
    characters: int


def skeleton(text: str) -> bytes:
    folded = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
    return folded.encode(errors="surrogatepass").translate(None, _IGNORED)


def fingerprint(text: str) -> Fingerprint:
    bones = skeleton(text)
    characters = _spelled_length(text) if len(bones) < _SHORT_BYTES else 0
    return of_skeleton(bones)._replace(characters=characters)


def of_skeleton(bones: bytes) -> Fingerprint:
    bits, salt = bones.translate(_TWO_BITS), secrets.token_hex(8)
    # A sketch of one repeated byte would be found all along a ruled line.
    starts = range(0, max(1, min(len(bits) - _SKETCH_BYTES, 2_000)), 2)
    offset = max(starts, key=lambda start: (len(set(bits[start : start + _SKETCH_BYTES])), start))
    sketch = bits[offset : offset + _SKETCH_BYTES].decode()
    return Fingerprint(salt, _hashed(salt, bones), len(bones), sketch, offset, 0)


class Searchable:
    """A text in which fingerprints are looked for."""

    def __init__(self, text: str) -> None:
        escapes = _ESCAPED if "\\\\" in text else _ESCAPED[:1] if "\\" in text or "&lt;" in text else ()
        self._readings = [_Reading(text, pattern) for pattern in (_AS_IT_IS, *escapes)]

    def may_hold(self, prints: Sequence[Fingerprint]) -> bool:
        """Quicker than `spans`, and wrong only in saying yes to a short text."""
        return any(True for reading in self._readings for each in prints for _ in reading.starts(each))

    def spans(self, prints: Sequence[Fingerprint]) -> list[Span]:
        """In order. They may overlap."""
        return sorted({span for reading in self._readings for each in prints for span in reading.spans(each)})


class _Reading:
    def __init__(self, text: str, escape: re.Pattern[str]) -> None:
        self._text, self._escape = text, escape
        self._bones = skeleton(self._plain(text))
        self._bits = self._bones.translate(_TWO_BITS)

    def starts(self, wanted: Fingerprint) -> Iterator[int]:
        sketch, position = wanted.sketch.encode(), wanted.offset
        while (position := self._bits.find(sketch, position)) >= 0:
            start = position - wanted.offset
            if _hashed(wanted.salt, self._bones[start : start + wanted.length]) == wanted.digest:
                yield start
            position += 1

    def spans(self, wanted: Fingerprint) -> Iterator[Span]:
        for start in self.starts(wanted):
            in_bones, in_text = self._unit_ends
            first, last = bisect_right(in_bones, start), bisect_right(in_bones, start + wanted.length - 1)
            span = in_text[first - 1], in_text[last]
            if wanted.characters in (0, _spelled_length(self._plain(self._text[slice(*span)]))):
                yield span

    def _plain(self, text: str) -> str:
        return self._escape.sub(lambda found: _unescaped(found[0]), text)

    @functools.cached_property
    def _unit_ends(self) -> tuple[list[int], list[int]]:
        """Where each character or escape ends: in the skeleton, and in the text."""
        units = re.findall(f"{self._escape.pattern}|.", self._text, self._escape.flags | re.S)
        sizes = accumulate(map(_skeleton_length, units), initial=0)
        return list(sizes), list(accumulate(map(len, units), initial=0))


@functools.lru_cache(maxsize=4_096)
def _skeleton_length(unit: str) -> int:
    return len(skeleton(unit if len(unit) == 1 else _unescaped(unit)))


def _unescaped(escape: str) -> str:
    if not escape.startswith("\\"):
        return "<" if escape.startswith("&") else ""
    try:
        return str(json.loads('"' + re.sub(r"\\+", r"\\", escape) + '"'))
    except ValueError:
        return escape


def _spelled_length(text: str) -> int:
    return len(one_line(unicodedata.normalize("NFKD", text.casefold())).strip(_IGNORED.decode()))


def _hashed(salt: str, bones: bytes) -> str:
    return hashlib.blake2b(bones, digest_size=8, salt=salt.encode()).hexdigest()
