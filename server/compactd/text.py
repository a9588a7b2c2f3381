"""Shortening text and JSON values, always saying what was cut."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from compactd.patterns import lazy_pattern

Json = Any

REDACTED = "[REDACTED]"

# Cutting fewer characters than this saves less than the marker costs.
_SMALLEST_CUT = 40
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_TERMINAL_CODE = lazy_pattern(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
# Fitted to o200k_base on the corpus: a word, the rest of a long one, digits, marks, white space, or a
# character.
_ROUGH_TOKEN = lazy_pattern(
    r"(?<=[a-z])[a-z]{1,3}|[ ._]?(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,2}(?![a-z])|[\u0370-\u06ff]{1,3})|\d{1,3}"
    r"| ?[!-/:-@\[-`{-~]{1,3}\n{0,2}|\n{1,2}|\s{1,16}|(?=[\U00010000-\U0010ffff])|."
)
_CONTROL = lazy_pattern(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Those, and the marks that reverse the direction of text.
_ACTED_ON = lazy_pattern(rf"{_CONTROL.pattern}|[\u202a-\u202e\u2066-\u2069]")

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 cannot encode."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def without_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Without what a terminal would act on. A carriage return ends its line."""
    if not _CONTROL.search(text):
        return text
    return _CONTROL.sub("", without_colours(text).replace("\r\n", "\n").replace("\r", "\n    "))


def harmless(text: object) -> str:
    """Without colours, and with all else that a terminal would act on spelt out."""
    plain = without_colours(well_formed(str(text))).replace("\r\n", "\n")
    return _ACTED_ON.sub(lambda found: ascii(found[0])[1:-1], plain)


def without_tags(text: str, tags: frozenset[str]) -> str:
    """`text`, unable to open or close any of `tags`."""
    return _tag_start(tags).sub("&lt;", text) if "<" in text else text


def json_without_tags(value: Json, tags: frozenset[str]) -> str:
    """As `without_tags`, in JSON that still parses to `value`."""
    return _tag_start(tags).sub(r"\\u003c", to_json(value))


def _tag_start(tags: frozenset[str]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(tags)))
    return re.compile(rf"<(?=\s{{0,8}}/?\s{{0,8}}(?:{names})(?![\w-]))", re.I)


def rough_tokens(text: str) -> int:
    """About what o200k_base gives, without the third of a second that its vocabulary takes to load."""
    return len(_ROUGH_TOKEN.findall(text))


def characters(text: str) -> int:
    """As JavaScript counts them."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf8_bytes(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many characters, or items, the two begin with alike."""
    differences = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def one_line(text: str) -> str:
    return " ".join(text.split())


def head(text: str, limit: int) -> str:
    """The start of `text`, ending on a whole word where one is near."""
    if len(text) <= limit + 8:
        return text
    space = max(text.rfind(" ", limit * 4 // 5, limit + 1), text.rfind("\n", limit * 4 // 5, limit + 1))
    return text[: space if space > 0 else limit].rstrip() + "…"


def head_and_tail(text: str, limit: int, ref: str = "", head_share: float = 0.65) -> str:
    """Both ends of `text` in about `limit` characters, around a marker that says what is missing."""
    if len(text) <= limit + _SMALLEST_CUT:
        return text
    start = head(text, int(limit * head_share)).removesuffix("…")
    end = text[len(text) - (limit - int(limit * head_share)) :]
    if boundary := re.search(r"\s", end[: len(end) // 4]):
        end = end[boundary.end() :]
    where = f", {ref}" if ref else ""
    return f"{start} [… {len(text) - len(start) - len(end)} characters cut{where}] {end}"


def map_strings(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    return value


def strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, str):
                yield item
            else:
                yield from strings(item)


def is_blank(value: Json) -> bool:
    if isinstance(value, list | dict):
        return all(map(is_blank, value.values() if isinstance(value, dict) else value))
    return value is None or (isinstance(value, str) and not value.strip())


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def local_time(timestamp: int | None) -> str:
    try:
        return "" if timestamp is None else f"{datetime.fromtimestamp(timestamp / 1000):%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return ""
