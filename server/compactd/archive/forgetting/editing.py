"""Changing the words in a host's JSON, while it stays a message that its reader and its provider accept."""

import json
from collections.abc import Callable, Container, Iterator

from compactd.archive.model import FORGOTTEN
from compactd.patterns import lazy_pattern
from compactd.text import Json

# Below these, in any of the formats that are read, the keys and values are a tool's and not the host's.
_ARGUMENTS = ("arguments", "input", "args", "action")
_FREE_FORM = (*_ARGUMENTS, "details", "toolUseResult", "metadata")
_STRUCTURAL_KEY = lazy_pattern(
    r"role|status|phase|timestamp|stopReason|stop_reason|api|provider|model|name|tool|toolName|media_type"
    r"|(?:\w*_)?(?:type|id|uuid)|subtype|\w+(?:Type|Id|ID|Uuid|UUID)"
)
# Later messages' paths are read against these.
_PLACES = ("cwd", "directory")
_TOKEN = lazy_pattern(r"\S{0,500}")


def words_of(raw: Json) -> Iterator[str]:
    """Every key, string and number."""
    pending = [raw]
    while pending:
        if isinstance(value := pending.pop(), dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        elif type(value) in (str, int, float):
            yield str(value)


def edited(raw: Json, change: Callable[[str], str]) -> Json:
    """With `change` made to everything but the structure."""
    return _walked(raw, change, lambda key, value: edited_throughout(value, change), ())


def edited_throughout(value: Json, change: Callable[[str], str]) -> Json:
    """For JSON that has no structure to keep: keys and numbers change too."""
    if isinstance(value, dict):
        return {change(key): edited_throughout(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [edited_throughout(item, change) for item in value]
    if type(value) in (str, int, float) and (changed := change(str(value))) != str(value):
        return changed
    return value


def emptied(raw: Json, stays: Callable[[str], bool] = lambda text: False) -> Json:
    """With nothing but the structure, and the texts that are to stay."""

    def change(text: str) -> str:
        return text if not text or stays(text) else FORGOTTEN

    def change_free_form(key: str, value: Json) -> Json:
        if not value or all(map(stays, words_of(value))):
            return value
        nothing = {"forgotten": FORGOTTEN} if key in _ARGUMENTS else {}
        if isinstance(value, str):
            return json.dumps(nothing) if key == "arguments" else FORGOTTEN
        return nothing

    return _walked(raw, change, change_free_form, _PLACES)


def _walked(
    value: Json, change: Callable[[str], str], free_form: Callable[[str, Json], Json], kept: Container[str]
) -> Json:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_walked(item, change, free_form, kept) for item in value]
    if not isinstance(value, dict):
        return value
    walked = {}
    for key, item in value.items():
        if key in _FREE_FORM:
            walked[key] = free_form(key, item)
        else:
            walked[key] = (
                item if key in kept or _is_structure(value, key) else _walked(item, change, free_form, kept)
            )
    return walked


def _is_structure(fields: dict[str, Json], key: str) -> bool:
    is_persons_name = key == "name" and fields.get("role") == "user"
    is_token = isinstance(fields[key], str) and _TOKEN.fullmatch(fields[key])
    return bool(is_token and _STRUCTURAL_KEY.fullmatch(key)) and not is_persons_name
