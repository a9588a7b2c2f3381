"""Moving between a `persist` and the sources that name it, renaming both, and the outline."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from compactd.errors import InputError
from compactd.spec.document import Document
from compactd.spec.problem import Edit, Location, Span, shown
from compactd.spec.rules import persist_paths, source_paths
from compactd.spec.scalars import written
from compactd.text import one_line
from compactd.workspace import Workspace, normalise, path_fault


class Link(NamedTuple):
    """A path, and each place where the spec names it."""

    path: str
    # The mention under the cursor.
    origin: Span
    persists: list[Span]
    sources: list[Span]

    @property
    def counterparts(self) -> list[Span]:
        return self.sources if self.origin in self.persists else self.persists


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: Literal["section", "extract", "source"]
    detail: str
    span: Span
    name_span: Span
    children: list["Symbol"] = field(default_factory=list)


def link_at(document: Document, offset: int) -> Link | None:
    """From a `persist` or a `source`, on its key or its value."""
    persists, sources = persist_paths(document), source_paths(document)
    for at, path in (persists | sources).items():
        if any(span.holds(Span(offset, offset)) for span in (document.keys[at], document.values[at])):
            mentions = (
                list(dict.fromkeys(document.values[other] for other in paths if paths[other] == path))
                for paths in (persists, sources)
            )
            return Link(path, document.values[at], *mentions)
    return None


def file_named(link: Link, workspace: Workspace | None) -> Path | None:
    """The workspace's own file, for a source that no extract writes."""
    if link.persists or not workspace or path_fault(link.path, writing=False):
        return None
    try:
        return workspace.path(link.path) if workspace.has(link.path) else None
    except InputError:
        return None


def rename(document: Document, link: Link, new_name: str) -> list[Edit]:
    """Raises `InputError` for a path that would make the spec invalid."""
    if fault := path_fault(new_name, writing=bool(link.persists)):
        raise InputError(f"{shown(new_name)} cannot be used: {fault}.")
    if link.persists and normalise(new_name) in set(persist_paths(document).values()) - {link.path}:
        raise InputError(f"Another extract is written to {shown(new_name)}.")
    spans = {_spelling(document, span) for span in (*link.persists, *link.sources)}
    return [Edit(span, written(new_name.strip())) for span in sorted(spans)]


def _spelling(document: Document, span: Span) -> Span:
    """Where the value is written out: for an alias, at its anchor."""
    if not (alias := span.of(document.text)).startswith("*"):
        return span
    anchors = re.compile(rf"&{re.escape(alias[1:])}\s+").finditer(document.text, 0, span.start)
    starts = {anchor.end() for anchor in anchors}
    return max((other for other in document.values.values() if other.start in starts), default=span)


def symbols(document: Document) -> list[Symbol]:
    extracts = [
        _symbol(document, at, "extract", at[-1], _texts(document, at, "strategy", "priority"))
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
