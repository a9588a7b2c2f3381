"""What can be typed at the cursor."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from compactd.authoring import templates
from compactd.authoring.cursor import Cursor, cursor_at
from compactd.authoring.docs import VALUES, code, is_required, key_facts
from compactd.authoring.hover import about_extract
from compactd.authoring.inheritance import shown_value, written_by
from compactd.authoring.templates import escaped
from compactd.spec.defaults import usual_path
from compactd.spec.document import Document
from compactd.spec.lines import YamlLines
from compactd.spec.locations import BUILT_IN, available_names, bundled_file, name_of, project_files
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.parsed import ParsedSpec
from compactd.spec.pattern import PatternError, field_names
from compactd.spec.problem import Location, Span
from compactd.spec.rules import persist_paths, source_paths
from compactd.spec.scalars import written
from compactd.spec.shape import description_of, field_at, fields_at

_EXAMPLES = {
    "format": {
        "A list of objects": '"Array of { ${1:name}: ${2:string} }"',
        "An object": '"{ ${1:name}: ${2:string} }"',
        "A list of texts": '"string[]"',
    },
    "pattern": {
        "Ids with a prefix": r"'\\b${1:PAY}-\\d+\\b'",
        "From a word to the end of its line": "'${1:TODO}.*'",
        "Links": r"'https?://\\S+'",
    },
    "glob": {"Files with an ending": "'*.${1:py}'", "Files in a folder": "'${1:src}/**'"},
}
_MECHANICAL_ONLY = {"maxEntries", "match"}
_BLOCKS = {"extracts", "match", "reassemble", "sources"}


class Suggestion(Struct, frozen=True):
    label: str
    kind: Literal["key", "value", "extract", "path", "snippet"]
    # Later lines are indented from the cursor's line.
    snippet: str
    detail: str = ""
    doc: str = ""
    # What the typed word is matched against, if not the label.
    filter_text: str | None = None


class Completions(Struct, frozen=True):
    # What each suggestion replaces.
    span: Span
    # The likeliest first.
    suggestions: list[Suggestion]


def complete(parsed: ParsedSpec, offset: int) -> Completions:
    document = parsed.document
    cursor = cursor_at(YamlLines(document.text), offset)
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
            for found in (_values(parsed, cursor, cursor.key) if cursor.key else _entries(parsed, cursor))
        ],
    )


def _entries(parsed: ParsedSpec, cursor: Cursor) -> Iterator[Suggestion]:
    match cursor.parent:
        case ("extracts",):
            yield from _extracts(parsed, cursor)
        case ("extracts", str(), "match", "role" | "key" as key, int()):
            yield from _values(parsed, replace(cursor, parent=cursor.parent[:3]), key)
        case ("reassemble", "sources") if cursor.has_room:
            yield from _sources(parsed, "")
        case ("reassemble", "sources", int()):
            yield from _keys(parsed, cursor)
            if cursor.has_room and not cursor.siblings:
                yield from _sources(parsed, "- ")
        case () if cursor.has_room and not cursor.siblings:
            yield from _keys(parsed, cursor)
            yield Suggestion(
                "new spec", "snippet", templates.whole_spec(), "The built-in spec, and a pattern"
            )
        case _:
            yield from _keys(parsed, cursor)


def _keys(parsed: ParsedSpec, cursor: Cursor) -> Iterator[Suggestion]:
    # An extract that says nothing yet counts as a model's too, and may be about to get a `match`.
    is_llm = Document("", parsed.merged).get(*cursor.parent, "strategy") == "llm"
    for key, field in sorted(fields_at(cursor.parent).items(), key=lambda pair: not is_required(*pair)):
        if key in cursor.siblings or (is_llm and key in _MECHANICAL_ONLY):
            continue
        if cursor.rest.startswith(":"):
            ending = ""
        elif key not in _BLOCKS or cursor.rest:
            ending = ": "
        else:
            ending = ":" if not cursor.has_room else ":\n\t- " if key == "sources" else ":\n\t"
        doc, at = description_of(field), (*cursor.parent, key)
        if key not in (*_BLOCKS, "extends") and (parent := written_by(parsed, at)):
            doc += f"\n\nIt is {shown_value(parent.parsed.document.get(*at))}, from {code(parent.name)}."
        yield Suggestion(key, "key", key + ending, key_facts(key, field), doc)


def _extracts(parsed: ParsedSpec, cursor: Cursor) -> Iterator[Suggestion]:
    def named(name: str, ending: str) -> str:
        if cursor.rest.startswith(":"):
            return escaped(written(name))
        # With nothing after it, an inherited name would remove the extract.
        return f"{escaped(written(name))}:{ending if cursor.has_room else ' {}' * bool(cursor.rest)}"

    parent = parsed.parent
    inherited = [name for name in parent.spec.extracts if name not in cursor.siblings] if parent else []
    for name in inherited:
        assert parent
        doc = about_extract(parent.parsed, name)
        snippet = named(name, f"\n\tpriority: ${{1:{parent.spec.extracts[name].priority}}}")
        yield Suggestion(name, "extract", snippet, f"change what {parent.name} keeps", doc)
    for name, doc in MECHANICAL_EXTRACTS.items():
        if name not in cursor.siblings and name not in inherited:
            yield Suggestion(name, "extract", named(name, " {}"), "mechanical extract", doc)
    if cursor.has_room:
        yield Suggestion("llm extract", "snippet", templates.llm_extract(), "An extract that a model writes")
        yield Suggestion("match extract", "snippet", templates.match_extract(), "An extract by a pattern")
        yield Suggestion("files extract", "snippet", templates.files_extract(), "The paths that fit a glob")


def _sources(parsed: ParsedSpec, typed: str) -> Iterator[Suggestion]:
    """Whole items. `typed` is the part of each that stands before the cursor already."""
    used = set(source_paths(parsed.effective).values())
    items = []
    for at, path in persist_paths(parsed.effective).items():
        if path not in used:
            name, spelling = str(at[1]), _spelling(parsed, at, path)
            # With a parent, the label and the wrapper follow the parent's unless they are given.
            short = f"- source: {escaped(written(spelling))}"
            items.append(
                (f"source for {name}", short if parsed.parent else templates.source_for(name, spelling), path)
            )
    for label, item, detail in [*items, ("new source", templates.any_source(), "A section of the summary")]:
        snippet = item.removeprefix(typed).replace(f"\n{' ' * len(typed)}", "\n")
        yield Suggestion(label, "snippet", snippet, detail)


def _values(parsed: ParsedSpec, cursor: Cursor, key: str) -> Iterator[Suggestion]:
    if cursor.parent == ("extracts",) and parsed.parent and key in parsed.parent.spec.extracts:
        yield Suggestion("null", "value", "null", "Remove this extract")
    if not field_at((*cursor.parent, key)):
        return
    for value, doc in VALUES.get(key, {}).items():
        yield Suggestion(value, "value", value, doc=doc)
    if key == "extends":
        yield from _parents(parsed)
    elif key == "source":
        yield from _paths(parsed, cursor)
    elif key == "key":
        yield from _groups(parsed.effective.get(*cursor.parent, "pattern"))
    elif key == "persist":
        usual = usual_path(str(cursor.parent[-1]))
        yield Suggestion(usual, "path", escaped(usual), "A file in the project, kept out of git")
    for detail, snippet in _EXAMPLES.get(key, {}).items():
        yield Suggestion(templates.filled_in(snippet)[1:-1], "snippet", snippet, detail)


def _parents(parsed: ParsedSpec) -> Iterator[Suggestion]:
    workspace, own = parsed.origin.workspace, name_of(parsed.origin.path)
    for name in sorted(available_names(workspace), key=lambda name: name != BUILT_IN):
        paths = [] if name == own else project_files(workspace, name)
        if paths or bundled_file(name):
            yield Suggestion(name, "value", escaped(written(name)), paths[0] if paths else "bundled")


def _groups(pattern: object) -> Iterator[Suggestion]:
    with suppress(PatternError):
        for name in field_names(pattern) if isinstance(pattern, str) else ():
            yield Suggestion(name, "value", written(name), "a field of the pattern")


def _paths(parsed: ParsedSpec, cursor: Cursor) -> Iterator[Suggestion]:
    document = parsed.effective
    used = {
        path for at, path in source_paths(document).items() if not document.values[at].touches(cursor.word)
    }
    for at, path in sorted(persist_paths(document).items(), key=lambda pair: pair[1] in used):
        description = document.get(*at[:-1], "description")
        doc = code(description) if isinstance(description, str) else ""
        detail = f"{at[1]}{' (a source already)' * (path in used)}"
        spelling = _spelling(parsed, at, path)
        yield Suggestion(spelling, "path", escaped(written(spelling)), detail, doc)


def _spelling(parsed: ParsedSpec, persist: Location, path: str) -> str:
    """How a source names an extract: by its path where this file gives one, and otherwise by its name."""
    return str(persist[1]) if parsed.document.get(*persist) is None else path
