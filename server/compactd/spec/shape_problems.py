"""Keys that do not belong and values of the wrong kind, in words that say what to write."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from pydantic_core import ErrorDetails

from compactd.patterns import lazy_pattern
from compactd.spec.document import Document
from compactd.spec.locations import BUILT_IN
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.problem import Fix, Location, Problem, guess, insertion, shown
from compactd.spec.shape import FIELDS, PLACES, choices_of, field_at, fields_at

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "list_type": "a list, with '- ' before each item",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}
_NUMBER_AS_TYPED = lazy_pattern(r"(\d{1,9}|\d{1,3}(?:[.,_'\s]\d{3}){1,3})\s?(k)?(?: tokens)?", re.I)


def unknown_keys(document: Document) -> Iterator[Problem]:
    for location in document.keys:
        known, key = fields_at(location[:-1]), str(location[-1])
        if not known or key in known:
            continue
        if (first := key.partition(" ")[0]) in known and document.get(*location) is None:
            span = document.keys[location]
            fix = Fix("Add the colon", (insertion(span.start + len(first), ":"),))
            yield Problem("missing-colon", f"'{first}' needs a colon.", span, "warning", location, fix=fix)
            continue
        meant, hint = guess(key, (name for name in known if (*location[:-1], name) not in document.keys))
        home = next((place for model, place in PLACES.items() if key in FIELDS[model]), None)
        # `source` is a key elsewhere, and yet here it is `sources` misspelt.
        if home and not (meant and meant.removesuffix("s") == key.removesuffix("s")):
            meant, hint = None, f" It belongs {home}."
        message = f"Unknown key {shown(key)} is ignored.{hint}"
        yield document.at_key(location, "unknown-key", message, "warning", meant)


def shape_problem(document: Document, error: ErrorDetails) -> Problem:
    location, kind, given = error["loc"], error["type"], error["input"]
    if not location:
        fault = "The spec is empty" if given is None else "A spec is a mapping with an 'extracts' key"
        return document.at_key((), "wrong-type", f"{fault}. To begin, write 'extends: {BUILT_IN}'.", "error")
    # Where one word may stand for a list, pydantic speaks of the list's first item.
    if isinstance(location[-1], int) and not isinstance(document.get(*location[:-1]), list):
        location = location[:-1]
    name, meant = location[-1], None
    if isinstance(name, str):
        subject = shown(name)
    else:
        subject = "A source" if location[-2] == "sources" else f"An item of {shown(str(location[-2]))}"
    if kind == "missing":
        return replace(_missing(document, location), location=location)
    if kind == "literal_error":
        choices = choices_of(field_at(location))
        meant, hint = guess(given, choices) if isinstance(given, str) else (None, "")
        message = f"{subject} must be one of {', '.join(choices)}.{hint}"
        return document.at_value(location, "wrong-value", message, "error", meant)
    if kind not in _EXPECTED:
        reason = {"greater_than": "must be above 0", "too_short": "must not be empty"}.get(kind, error["msg"])
        return document.at_value(location, "wrong-value", f"{subject} {reason}.", "error")
    hint = ""
    if kind == "string_type":
        hint = " It is empty." if given is None else " Put it in quotes."
    elif kind == "int_type" and (meant := _number_meant(document.value_span(location).of(document.text))):
        hint = f" Did you mean {meant}?"
    elif kind == "model_type" and location[:-1] == ("extracts",) and name in fields_at(location):
        hint = " If it is a key of the extract above, indent it."
    elif kind == "model_type" and (keys := fields_at(location)):
        hint = f" Its keys are {', '.join(keys)}."
    message = f"{subject} must be {_EXPECTED[kind]}.{hint}"
    return document.at_value(location, "wrong-type", message, "error", meant)


def _missing(document: Document, location: Location) -> Problem:
    *holder, key = location
    message, meant = f"The key {shown(str(key))} is missing.", None
    if key == "extracts":
        message += f" To start from the built-in spec, write 'extends: {BUILT_IN}'."
    elif key == "pattern":
        message = "A 'match' needs a 'pattern', or a 'glob' for the paths of files."
    elif key == "description":
        name = str(holder[-1])
        unlisted = (other for other in document.get("extracts") if ("extracts", other) not in document.keys)
        meant, hint = guess(
            name, [*unlisted, *(n for n in MECHANICAL_EXTRACTS if not document.get("extracts", n))]
        )
        message = f"{shown(name)} needs a 'description' for a model to follow, or a 'match'.{hint}"
    return document.at_key(tuple(holder), "missing-key", message, "error", meant)


def _number_meant(typed: str) -> str | None:
    found = _NUMBER_AS_TYPED.fullmatch(typed.strip("\"'"))
    return found and str(int(re.sub(r"\D", "", found[1])) * (1000 if found[2] else 1))
