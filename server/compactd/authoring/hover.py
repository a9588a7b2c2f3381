"""What the key or value under the pointer means."""

import json
from typing import NamedTuple

from compactd.authoring.docs import VALUES, code, code_block, key_doc, key_facts
from compactd.spec.document import Document
from compactd.spec.format import FormatError, format_schema
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.pattern import PatternError, field_names
from compactd.spec.problem import Location, Span
from compactd.spec.rules import persist_paths, source_paths
from compactd.spec.shape import field_at
from compactd.text import head, plural

_SCHEMA_CHARS = 3_000


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(document: Document, offset: int) -> Hover | None:
    here = Span(offset, offset)
    for at, span in document.keys.items():
        if span.holds(here) and (text := _about_key(document, at)):
            return Hover(span, text)
    for at, span in document.values.items():
        if span.holds(here) and field_at(at) and isinstance(document.get(*at), str | int):
            return Hover(span, _about_value(document, at) or _about_key(document, at))
    return None


def _about_key(document: Document, at: Location) -> str:
    if at[:-1] == ("extracts",):
        return _about_extract(document, at)
    field = field_at(at)
    return f"**{at[-1]}** ({key_facts(field)})\n\n{key_doc(field)}" if field else ""


def _about_extract(document: Document, at: Location) -> str:
    name, description = str(at[-1]), document.get(*at, "description")
    if document.get(*at, "strategy") == "llm":
        kind = "written by a model"
    elif document.get(*at, "match"):
        kind = "found by a pattern"
    elif name in MECHANICAL_EXTRACTS:
        return f"{code(name)}: a built-in mechanical extract\n\n{MECHANICAL_EXTRACTS[name]}"
    else:
        kind = f"not one of the built-in extracts ({', '.join(MECHANICAL_EXTRACTS)})"
    return f"{code(name)}: {kind}" + (f"\n\n{code(description)}" if isinstance(description, str) else "")


def _about_value(document: Document, at: Location) -> str:
    key, value = str(at[-1]), document.get(*at)
    if doc := VALUES.get(key, {}).get(value):
        return f"**{value}**\n\n{doc}"
    if key == "budget":
        return _about_budget(document)
    if not isinstance(value, str):
        return ""
    match key:
        case "source":
            path = source_paths(document)[at]
            owners = [owner[:-1] for owner, own in persist_paths(document).items() if own == path]
            return _about_extract(document, owners[0]) if owners else "No extract writes this file."
        case "format":
            return _about_format(value) if document.get(*at[:-1], "strategy") == "llm" else ""
        case "pattern":
            return _about_pattern(value)
    return ""


def _about_budget(document: Document) -> str:
    caps = [document.get(*at, "maxTokens") for at in document.children("extracts")]
    total, uncapped = sum(cap for cap in caps if type(cap) is int), caps.count(None)
    more = f", and {plural(uncapped, 'extract has', 'extracts have')} none" if uncapped else ""
    return (
        f"{_about_key(document, ('reassemble', 'budget'))}\n\nThe extracts' caps add up to {total:,}{more}."
    )


def _about_format(shape: str) -> str:
    try:
        schema = json.dumps(format_schema(shape), indent=2, ensure_ascii=False)
    except FormatError:
        return "This is no shape that compactd can read, so the model gets it as prose."
    return f"The model's reply must match:\n\n{code_block(head(schema, _SCHEMA_CHARS), 'json')}"


def _about_pattern(pattern: str) -> str:
    try:
        fields = dict.fromkeys([*field_names(pattern), "ref"])
    except PatternError:
        return ""
    return f"Each match becomes an entry with the fields {', '.join(map(code, fields))}."
