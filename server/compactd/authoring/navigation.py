"""Moving between a `persist`, its sources and what a spec inherits, and the outline."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from compactd.authoring.inheritance import written_by
from compactd.errors import InputError
from compactd.spec.document import Document
from compactd.spec.locations import bundled_file, plain_name, project_files
from compactd.spec.parsed import Parent, ParsedSpec
from compactd.spec.problem import Location, Span
from compactd.spec.rules import persist_paths, source_paths
from compactd.text import one_line
from compactd.workspace import Workspace, path_fault


class Link(NamedTuple):
    """A path, and each place where the file names it."""

    path: str
    # The mention under the cursor.
    origin: Span
    persists: list[Span]
    sources: list[Span]
    # The sources that give the extract's name, and so follow its path by themselves.
    by_name: list[Span]
    # The extract that is written there.
    owner: str | None


class Target(NamedTuple):
    """A place to go to."""

    # A spec, by its path in the workspace; or any other file.
    file: str | Path
    # The text that `span` counts in.
    text: str = ""
    span: Span = Span(0, 0)


class Symbol(Struct, frozen=True):
    name: str
    kind: Literal["section", "extract", "source"]
    detail: str
    span: Span
    name_span: Span
    children: list["Symbol"] = []


def link_at(parsed: ParsedSpec, offset: int) -> Link | None:
    """From a `persist` or a `source`, on its key or its value."""
    document = parsed.document
    all_persists, sources = persist_paths(parsed.effective), source_paths(parsed.effective)
    persists = {at: path for at, path in all_persists.items() if document.get(*at) is not None}
    by_name = {at: path for at, path in sources.items() if document.get(*at) != parsed.effective.get(*at)}

    def mentions(paths: dict[Location, str], path: str) -> list[Span]:
        return list(dict.fromkeys(document.values[at] for at in paths if paths[at] == path))

    for at, path in (persists | sources).items():
        if any(span.holds(Span(offset, offset)) for span in (document.keys[at], document.values[at])):
            owner = next((str(other[1]) for other in all_persists if all_persists[other] == path), None)
            spans = mentions(persists, path), mentions(sources, path), mentions(by_name, path)
            return Link(path, document.values[at], *spans, owner)
    return None


def definition(parsed: ParsedSpec, offset: int) -> list[Target]:
    document, here = parsed.document, Span(offset, offset)
    extends = (spans[("extends",)] for spans in (document.keys, document.values) if ("extends",) in spans)
    if any(span.holds(here) for span in extends):
        return _parent_file(parsed)
    if (link := link_at(parsed, offset)) and (targets := _linked(parsed, link)):
        return targets
    for at, span in document.keys.items():
        if span.holds(here) and (parent := written_by(parsed, at)):
            return [_in_parent(parent, at)]
    return []


def _parent_file(parsed: ParsedSpec) -> list[Target]:
    if parsed.parent:
        return [_in_parent(parsed.parent, ())]
    # A parent that has an error is the one that most needs opening.
    name = plain_name(str(parsed.document.get("extends")))
    paths = project_files(parsed.origin.workspace, name, parsed.origin.unsaved) if name else []
    return [Target(path) for path in paths[:1]]


def _linked(parsed: ParsedSpec, link: Link) -> list[Target]:
    if link.owner is None:
        return _workspace_file(link.path, parsed.origin.workspace)
    at = ("extracts", link.owner)
    spans = link.sources if link.origin in link.persists else link.persists
    if not link.persists and at in parsed.document.keys:
        spans = [parsed.document.keys[at]]
    elif not link.persists and (parent := written_by(parsed, at)):
        return [_in_parent(parent, at)]
    return [Target(parsed.origin.path or "", parsed.document.text, span) for span in spans]


def _in_parent(parent: Parent, at: Location) -> Target:
    file, document = parent.path or bundled_file(parent.name), parent.parsed.document
    assert file
    return Target(file, document.text, document.key_span(at))


def _workspace_file(path: str, workspace: Workspace | None) -> list[Target]:
    if not workspace or path_fault(path, writing=False):
        return []
    try:
        return [Target(workspace.path(path))] if workspace.has(path) else []
    except InputError:
        return []


def symbols(parsed: ParsedSpec) -> list[Symbol]:
    document = parsed.document
    extracts = [
        _symbol(document, at, "extract", at[-1], _texts(parsed.effective, at, "strategy", "priority"))
        for at in document.children("extracts")
    ]
    sources = [
        _symbol(document, at, "source", _texts(document, at, "source"), _texts(document, at, "as"))
        for at in document.children("reassemble", "sources")
    ]
    return [
        _symbol(document, (name,), "section", name, "", children)
        for name, children in (("extracts", extracts), ("reassemble", sources))
        if (name,) in document.keys
    ]


def _texts(document: Document, at: Location, *keys: str) -> str:
    return ", ".join(one_line(value) for key in keys if isinstance(value := document.get(*at, key), str))


def _symbol(
    document: Document,
    at: Location,
    kind: Literal["section", "extract", "source"],
    name: object,
    detail: str,
    children: list[Symbol] | None = None,
) -> Symbol:
    name_span, value = document.keys.get(at) or document.values[at], document.values[at]
    span = Span(min(name_span.start, value.start), max(name_span.end, value.end))
    # Editors refuse an outline that has an empty name in it.
    return Symbol(one_line(str(name)) or "(unnamed)", kind, detail, span, name_span, children or [])
