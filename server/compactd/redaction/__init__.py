"""Secrets, removed from all text that leaves the archive. docs/secrets.md says how to add a kind.

A secret is known in one of these ways:

- `tokens`: by its own shape, such as a provider's prefix;
- `places`: by where it stands, such as in a URL, a header or a command;
- `names`: by the name that it is given (`forms`, `assignments` and `tables` find those);
- `mentions`: by a word for "password" nearby;
- `key_blocks`: by the lines that open and close a private key.

All but the first also ask `looks` whether the value could be a secret at all, which is what leaves code,
placeholders and prose whole. Each yields spans of the same text, so no rule sees another's work, and their
order does not matter. Only the spans are replaced.

Redact before shortening: half a key no longer has its shape. Only the few modules that pyproject.toml names
may call this, each where text comes in.
"""

import functools
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate

from compactd.redaction import assignments, custom, key_blocks, mentions, places, tables, tokens
from compactd.redaction.page import Hints, Page, Span
from compactd.text import REDACTED, Json, well_formed

_CACHED_CHARS = 300
# The shortest text that holds a secret is as long as `pw=abc123`.
_SHORTEST_CHARS = 9

_HINTED = (assignments, places, mentions, tables)
_HINTS = Hints(hint for kind in _HINTED for hint in kind.HINTS)

_Path = tuple[str | int, ...]


def redact(text: str) -> str:
    """`text` without secrets, and safe to encode."""
    if spans := _secrets(text):
        text = _replaced(text, spans)
    if text.isascii():
        return text
    try:
        # Many times quicker than looking for the characters that no Unicode encoding takes.
        text.encode("utf-16")
    except UnicodeEncodeError:
        return well_formed(text)
    return text


def redact_json(value: Json) -> Json:
    """Many a secret is known only by its key or its neighbours, so the values are also read as one text."""
    pieces = list(_written(value, ()))
    ends = list(accumulate(len(text) for text, _ in pieces))
    spans = set(_secrets("".join(text for text, _ in pieces))) if len(pieces) > 3 else ()
    hidden = {path for (text, path), end in zip(pieces, ends, strict=True) if (end - len(text), end) in spans}
    return _without(value, (), hidden)


def _without(item: Json, path: _Path, hidden: Collection[_Path | None]) -> Json:
    if isinstance(item, dict):
        return {redact(key): _without(each, (*path, key), hidden) for key, each in item.items()}
    if isinstance(item, list):
        return [_without(each, (*path, number), hidden) for number, each in enumerate(item)]
    return REDACTED if path in hidden else redact(item) if isinstance(item, str) else item


def _written(value: Json, path: _Path) -> Iterator[tuple[str, _Path | None]]:
    """As JSON with nothing escaped, in pieces. One that is a number, or a line of text, has its path."""
    if isinstance(value, dict | list):
        is_object = isinstance(value, dict)
        yield "{" if is_object else "[", None
        for number, (key, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value)):
            yield ", " * bool(number) + f'"{key}": ' * is_object, None
            yield from _written(item, (*path, key))
        yield "}" if is_object else "]", None
    else:
        text = str(value) if type(value) in (str, int) else ""
        # A quotation mark would end it early, and what follows would pass for more keys.
        yield from (('"', None), ("" if "\n" in text else text.replace('"', "x"), path), ('"', None))


def _secrets(text: str) -> tuple[Span, ...]:
    spans = _short_text_spans(text) if len(text) <= _CACHED_CHARS else _spans(text)
    if own := custom.in_force.get():
        # With the markers among the spans, a pattern that matches part of one leaves it as it is.
        markers = (found.span() for found in re.finditer(re.escape(REDACTED), text))
        return (*spans, *own.spans(text), *markers)
    return spans


def _spans(text: str) -> tuple[Span, ...]:
    if len(text) < _SHORTEST_CHARS:
        return ()
    page, spans = Page(text, _HINTS), list[Span]()
    for kind in _HINTED:
        # Hints are ASCII, so they cannot rule out a word of another script.
        if not (text.isascii() and kind.HINTS.isdisjoint(page.hints)):
            spans += kind.spans(page)
    if lines := page.lines_with_long_codes():
        spans += tokens.spans(page, lines)
        spans += key_blocks.spans(page)
    return page.in_original(spans) if spans else ()


# Paths and commands come back again and again.
_short_text_spans = functools.lru_cache(maxsize=4_096)(_spans)


def _replaced(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start >= position:
            pieces += text[position:start], REDACTED
        position = max(position, end)
    return "".join(pieces) + text[position:]
