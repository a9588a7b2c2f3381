"""The text that a pattern captured, as the type that the extract's `format` gives it."""

import functools
from collections.abc import Mapping

from compactd.patterns import lazy_pattern
from compactd.spec.format import FormatError, Schema, format_schema
from compactd.spec.scalars import Scalar

# A comma is taken for a thousands separator only where it can hardly be a decimal one.
_NUMBER = lazy_pattern(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?")
# JavaScript, which most hosts are written in, would round a larger number.
_LARGEST_EXACT = 2**53
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def typed_fields(texts: Mapping[str, str | None], shape: str) -> dict[str, Scalar]:
    """Text that is no value of its type stays text, so that nothing is lost or made up."""
    entry = _entry_schema(shape)
    # `number[]` names no field, and can only mean the one that there is.
    schemas = entry.get("properties") or dict.fromkeys(texts if len(texts) == 1 else (), entry)
    return {name: text and _typed(text, schemas.get(name, {})) for name, text in texts.items()}


@functools.lru_cache(maxsize=64)
def _entry_schema(shape: str) -> Schema:
    try:
        schema = format_schema(shape)
    except FormatError:
        return {}
    entry: Schema = schema.get("items", schema)
    return entry


def _typed(text: str, schema: Schema) -> Scalar:
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    word = text.strip().lower()
    if "boolean" in types and word in _BOOLEANS:
        return _BOOLEANS[word]
    if types & {"number", "integer"} and _NUMBER.fullmatch(word):
        number = float(word.replace(",", ""))
        if abs(number) < _LARGEST_EXACT and (number.is_integer() or "number" in types):
            return int(number) if number.is_integer() else number
    return text
