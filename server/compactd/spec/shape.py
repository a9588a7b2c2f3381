"""Which keys and values belong where in a spec, read off its models."""

import functools
from typing import get_args

from pydantic.fields import FieldInfo

from compactd.docstrings import field_docstrings
from compactd.spec.model import Extract, Match, Reassemble, Source, SpecFile, SpecModel
from compactd.spec.problem import Location
from compactd.text import one_line

# Each model, and its place in words.
PLACES: dict[type[SpecModel], str] = {
    SpecFile: "at the top level",
    Extract: "in an extract",
    Match: "under 'match'",
    Reassemble: "under 'reassemble'",
    Source: "in a source",
}
# The keys that take one word or a list of words.
WORD_LISTS = (("match", "role"), ("match", "key"))


# Each model's fields, by the keys that a file gives them.
FIELDS = {
    model: {field.alias or name: field for name, field in model.model_fields.items()} for model in PLACES
}


def fields_at(location: Location) -> dict[str, FieldInfo]:
    """The keys that belong in the mapping at `location`. Empty where the author chooses the keys."""
    match location:
        case ():
            return FIELDS[SpecFile]
        case ("extracts", str()):
            return FIELDS[Extract]
        case ("extracts", str(), "match"):
            return FIELDS[Match]
        case ("reassemble",):
            return FIELDS[Reassemble]
        case ("reassemble", "sources", int()):
            return FIELDS[Source]
    return {}


def field_at(location: Location) -> FieldInfo | None:
    """For an item of a list of words, the list's field."""
    if location[-3:-1] in WORD_LISTS:
        location = location[:-1]
    return fields_at(location[:-1]).get(str(location[-1])) if location else None


def choices_of(field: FieldInfo | None) -> list[str]:
    options = get_args(field.annotation) if field else ()
    return [value for option in options for value in get_args(option) or [option] if isinstance(value, str)]


def description_of(field: FieldInfo) -> str:
    return one_line(_descriptions()[field])


@functools.cache
def _descriptions() -> dict[FieldInfo, str]:
    return {
        model.model_fields[name]: text for model in PLACES for name, text in field_docstrings(model).items()
    }


def takes(field: FieldInfo, kind: type) -> bool:
    return field.annotation in (kind, kind | None)


ALL_KEYS = {key: field for model in PLACES for key, field in FIELDS[model].items()}
TEXT_KEYS = {key for key, field in ALL_KEYS.items() if takes(field, str) or choices_of(field)}
