"""Settings in JSON with comments, which an edit must leave where they are."""

import json
import re
from typing import Any, NamedTuple

from compactd.hosts.setup.settings_file import SettingsFile
from compactd.patterns import lazy_pattern
from compactd.settings.locations import json_object
from compactd.text import Json

# A comment that is left open stays, so that the parser reports it.
_STRING_OR_COMMENT = lazy_pattern(r'("(?:[^"\\\n]++|\\.)*+"?)|//[^\n]*+|/\*(?:.*?\*/|(.*+))', re.S)
_GAP = lazy_pattern(r"[\s,:]*+")
_DECODER = json.JSONDecoder()
_INDENT = "  "


class CommentedFile(SettingsFile):
    def _json(self) -> dict[str, Any]:
        return json_object(_blanked(self.text), self.path)

    def _set_json(self, settings: dict[str, Any]) -> None:
        plain = _blanked(self.text)
        if plain == self.text:
            super()._set_json(settings)
        elif plain.strip():
            self.text = _edited(self.text, plain.index("{"), settings)
        else:
            self.text = f"{self.text.rstrip()}\n{json.dumps(settings, indent=_INDENT, ensure_ascii=False)}\n"


class _Member(NamedTuple):
    # Its key, or in a list its place.
    key: str | int
    value: Json
    start: int
    value_start: int
    end: int


def _blanked(text: str) -> str:
    """With spaces for its comments, so that every position stays."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found.lastindex else re.sub(r"[^\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blank, text)


def _comments(text: str) -> str:
    return "".join(f"{found[0]}\n" for found in _STRING_OR_COMMENT.finditer(text) if not found.lastindex)


def _items(plain: str, opening: int) -> tuple[list[_Member], int]:
    """Of the object or list that opens there, with the place where it closes."""

    def after_gap(position: int) -> int:
        gap = _GAP.match(plain, position)
        return gap.end() if gap else position

    items: list[_Member] = []
    start = after_gap(opening + 1)
    while plain[start] not in "}]":
        key, end = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(items), start)
        value, end = _DECODER.raw_decode(plain, value_start := after_gap(end))
        items.append(_Member(key, value, start, value_start, end))
        start = after_gap(end)
    return items, start


def _edited(text: str, opening: int, wanted: dict[str, Any] | list[Any]) -> str:
    """One item at a time and from the last, so that the places of those before it hold."""
    plain = _blanked(text)
    (items, _), is_top = _items(plain, opening), opening == plain.index("{")
    new: dict[Any, Json] = dict(wanted) if isinstance(wanted, dict) else _aligned(items, wanted)
    for rank, item in reversed(list(enumerate(items))):
        value, is_nested = new.get(item.key), isinstance(item.value, dict | list)
        source = text[item.start : item.end]
        if item.key not in new and is_nested and is_top and _blanked(source) != source:
            # A section stays, empty, for its comments.
            text = _edited(text, item.value_start, type(item.value)())
        elif item.key not in new:
            text = _without(text, opening, rank)
        elif value != item.value and is_nested and type(value) is type(item.value):
            text = _edited(text, item.value_start, new[item.key])
        elif value != item.value:
            written = _comments(text[item.value_start : item.end]) + json.dumps(value, ensure_ascii=False)
            text = text[: item.value_start] + written + text[item.end :]
    known = {item.key for item in items}
    for key, value in new.items():
        text = text if key in known else _with(text, opening, key, value)
    return text


def _aligned(items: list[_Member], wanted: list[Any]) -> dict[Any, Json]:
    """The wanted items by the places that they have now. A new one gets a place after the last."""
    aligned: dict[Any, Json] = {}
    waiting, spare = wanted[::-1], len(items) - len(wanted)
    values = [item.value for item in items]
    for rank, item in enumerate(items):
        if waiting and (item.value == waiting[-1] or (spare <= 0 and waiting[-1] not in values[rank:])):
            aligned[item.key] = waiting.pop()
        else:
            spare -= 1
    return aligned | dict(enumerate(reversed(waiting), len(items)))


def _with(text: str, opening: int, key: str | int, value: Json) -> str:
    items, closing = _items(_blanked(text), opening)
    line = text[text.rfind("\n", 0, opening) + 1 : opening]
    margin = "\n" + line[: len(line) - len(line.lstrip())] + _INDENT
    name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    item = "\n" + name + json.dumps(value, indent=_INDENT, ensure_ascii=False)
    # After any comment on the last item.
    end = len(text[:closing].rstrip())
    head = f"{text[: items[-1].end]},{text[items[-1].end : end]}" if items else text[:end]
    return head + item.replace("\n", margin) + text[end:]


def _without(text: str, opening: int, rank: int) -> str:
    """The comments inside the item take its place."""
    plain = _blanked(text)
    items, _ = _items(plain, opening)
    item = items[rank]
    before = text[: item.start] + _comments(text[item.start : item.end])
    if rank + 1 < len(items):
        comma = plain.index(",", item.end)
        return before + (text[item.end : comma] + text[comma + 1 :]).lstrip()
    after, bare = text[item.end :], before.rstrip()
    # A comment on the line before must still end there.
    if after.lstrip(" \t").startswith("\n") or _blanked(f"{bare}]").endswith("]"):
        before = bare
    if not rank:
        return before + after
    comma = plain.index(",", items[rank - 1].end)
    return before[:comma] + before[comma + 1 :] + after
