"""From a model's text to values of the right shape."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from compactd.notes.model import json_in
from compactd.patterns import lazy_pattern
from compactd.spec.format import Schema
from compactd.text import Json, head, is_blank

_THINKING = lazy_pattern(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.S)
_OWN_KEYS = ("_strike", "_instructions", "_lifted")


class Checked(NamedTuple):
    values: dict[str, Json]
    # What is wrong with each of the others.
    faults: dict[str, str]
    # Under keys that are compactd's own, such as `_strike`. They are unchecked: a poor one costs no request.
    answers: dict[str, Json]


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def check_reply(text: str, schema: Schema, previous: Mapping[str, Json]) -> Checked:
    """`schema` is that of the whole reply. Fences and remarks around the JSON are ignored."""
    shapes: dict[str, Schema] = {key: s for key, s in schema["properties"].items() if key not in _OWN_KEYS}
    try:
        reply = json_in(text)
    except (ValueError, RecursionError):
        return Checked({}, dict.fromkeys(shapes, "the reply is not a JSON object"), {})
    says_nothing = all(is_blank(reply.get(name)) for name in shapes)
    faults = {}
    for name, shape in shapes.items():
        if name not in reply:
            faults[name] = f"the key '{name}' is missing"
        elif fault := _shape_fault(reply[name], shape):
            faults[name] = f"'{name}' has the wrong shape{fault}"
        # A list may rightly be empty. A blank note would only erase a good one.
        elif is_blank(reply[name]) and reply[name] != []:
            has_previous = not is_blank(previous.get(name))
            if not _has_only_lists(reply[name]) if has_previous else says_nothing:
                faults[name] = f"'{name}' is empty"
    values = {name: _ordered(reply[name], shapes[name]) for name in shapes if name not in faults}
    return Checked(values, faults, {key: reply[key] for key in _OWN_KEYS if key in reply})


def numbers(answer: Json) -> list[int]:
    """Those in a list, however the model has spelt them: 3, "3" or "#3"."""
    spelt = (str(item).lstrip("#") for item in (answer if isinstance(answer, list) else ()))
    return [int(item) for item in spelt if item.isdecimal() and len(item) < 9]


def _has_only_lists(value: Json) -> bool:
    """Then it only has nothing to add."""
    if isinstance(value, dict):
        return bool(value) and all(map(_has_only_lists, value.values()))
    return isinstance(value, list)


def _shape_fault(value: Json, shape: Schema) -> str:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    error = best_match(Draft202012Validator(_open(shape)).iter_errors(value))
    return f" at {error.json_path}: {head(error.message, 120)}" if error else ""


def _ordered(value: Json, shape: Schema) -> Json:
    """Fields in the order of the format, which is the order of the summary's headings."""
    if isinstance(value, list):
        return [_ordered(item, shape.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    fields = shape.get("properties", {})
    return {key: _ordered(value[key], fields.get(key, {})) for key in (fields | value) if key in value}


def _open(shape: Json) -> Json:
    """An extra field is no reason to throw a reply away."""
    if isinstance(shape, dict):
        return {key: _open(value) for key, value in shape.items() if value is not False}
    return [_open(item) for item in shape] if isinstance(shape, list) else shape
