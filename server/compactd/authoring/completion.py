"""What can be typed at the cursor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from compactd.authoring import templates
from compactd.authoring.cursor import Cursor, cursor_at
from compactd.authoring.docs import VALUES, code, key_doc, key_facts
from compactd.authoring.templates import escaped
from compactd.spec.document import Document
from compactd.spec.lines import Lines
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.problem import Location, Span
from compactd.spec.rules import persist_paths, source_paths
from compactd.spec.scalars import written
from compactd.spec.shape import TEXT_KEYS, field_at, fields_at, takes

_FORMATS = {
    "A list of objects": '"Array of { ${1:name}: ${2:string} }"',
    "An object": '"{ ${1:name}: ${2:string} }"',
    "A list of texts": '"string[]"',
}
_MECHANICAL_ONLY = {"maxEntries", "match"}


@dataclass(frozen=True)
class Suggestion:
    label: str
    kind: Literal["key", "value", "extract", "path", "snippet"]
    # Later lines are indented from the cursor's line.
    snippet: str
    detail: str = ""
    doc: str = ""
    # What the typed word is matched against, if not the label.
    filter_text: str | None = None


@dataclass(frozen=True)
class Completions:
    # What each suggestion replaces.
    span: Span
    # The likeliest first.
    suggestions: list[Suggestion]


def complete(document: Document, offset: int) -> Completions:
    cursor = cursor_at(Lines(document.text), offset)
    if cursor is None:
        return Completions(Span(offset, offset), [])
    step = templates.indent_step(document)
    lead = " " * (document.text[cursor.word.start - 1 : cursor.word.start] in ("-", ":"))
    # After `- `, the keys stand further in than the line's own indentation.
    hang = lead + " " * (cursor.word.start - cursor.line.start - cursor.line.indent)
    typed = cursor.word.of(document.text)
    return Completions(
        cursor.word,
        [
            replace(
                found,
                snippet=lead + found.snippet.replace("\n", f"\n{hang}").replace("\t", step),
                filter_text=typed[0] + found.label if typed[:1] in ("'", '"') else found.filter_text,
            )
            for found in (_values(document, cursor, cursor.key) if cursor.key else _entries(document, cursor))
        ],
    )


def _entries(document: Document, cursor: Cursor) -> Iterator[Suggestion]:
    match cursor.parent:
        case ("extracts",):
            yield from _extracts(cursor)
        case ("reassemble", "sources") if cursor.has_room:
            yield from _sources(document, "")
        case ("reassemble", "sources", int()):
            yield from _keys(document, cursor)
            if cursor.has_room and not cursor.siblings:
                yield from _sources(document, "- ")
        case () if cursor.has_room and not cursor.siblings:
            yield from _keys(document, cursor)
            yield Suggestion("new spec", "snippet", templates.whole_spec(), "A whole spec to start from")
        case _:
            yield from _keys(document, cursor)


def _keys(document: Document, cursor: Cursor) -> Iterator[Suggestion]:
    is_llm = document.get(*cursor.parent, "strategy") == "llm"
    fields = fields_at(cursor.parent)
    for key, field in sorted(fields.items(), key=lambda pair: not pair[1].is_required()):
        if key in cursor.siblings or (is_llm and key in _MECHANICAL_ONLY):
            continue
        if cursor.rest.startswith(":"):
            ending = ""
        elif key in TEXT_KEYS or takes(field, int) or cursor.rest:
            ending = ": "
        else:
            ending = ":" if not cursor.has_room else ":\n\t- " if key == "sources" else ":\n\t"
        yield Suggestion(key, "key", key + ending, key_facts(field), key_doc(field))


def _extracts(cursor: Cursor) -> Iterator[Suggestion]:
    for name, doc in MECHANICAL_EXTRACTS.items():
        if name not in cursor.siblings:
            alone = name if cursor.rest.startswith(":") else f"{name}:"
            snippet = templates.built_in_extract(name) if cursor.has_room else alone
            yield Suggestion(name, "extract", snippet, "mechanical extract", doc)
    if cursor.has_room:
        yield Suggestion("llm extract", "snippet", templates.llm_extract(), "An extract that a model writes")
        yield Suggestion("match extract", "snippet", templates.match_extract(), "An extract by a pattern")


def _sources(document: Document, typed: str) -> Iterator[Suggestion]:
    """Whole items. `typed` is the part of each that stands before the cursor already."""
    used = set(source_paths(document).values())
    items = [
        (f"source for {at[1]}", templates.source_for(at[:-1], path), path)
        for at, path in persist_paths(document).items()
        if path not in used
    ]
    for label, item, detail in [*items, ("new source", templates.any_source(), "A section of the summary")]:
        snippet = item.removeprefix(typed).replace(f"\n{' ' * len(typed)}", "\n")
        yield Suggestion(label, "snippet", snippet, detail)


def _values(document: Document, cursor: Cursor, key: str) -> Iterator[Suggestion]:
    if not field_at((*cursor.parent, key)):
        return
    for value, doc in VALUES.get(key, {}).items():
        yield Suggestion(value, "value", value, doc=doc)
    if key == "source":
        yield from _paths(document, cursor)
    elif key == "persist":
        usual = templates.usual_value(str(cursor.parent[-1]), key)
        yield Suggestion(usual, "path", escaped(usual), "The usual place")
    elif key == "format" and cursor.parent[-1] in MECHANICAL_EXTRACTS:
        usual = templates.usual_value(str(cursor.parent[-1]), key)
        yield Suggestion(usual, "value", escaped(usual), "This extract's shape")
    elif key == "format":
        for detail, snippet in _FORMATS.items():
            yield Suggestion(templates.filled_in(snippet).strip('"'), "snippet", snippet, detail)


def _paths(document: Document, cursor: Cursor) -> Iterator[Suggestion]:
    def is_elsewhere(at: Location) -> bool:
        return not document.values[at].touches(cursor.word)

    used = {path for at, path in source_paths(document).items() if is_elsewhere(at)}
    for at, path in sorted(persist_paths(document).items(), key=lambda pair: pair[1] in used):
        description = document.get(*at[:-1], "description")
        doc = code(description) if isinstance(description, str) else ""
        detail = f"{at[1]}{' (a source already)' * (path in used)}"
        yield Suggestion(path, "path", escaped(written(path)), detail, doc)
