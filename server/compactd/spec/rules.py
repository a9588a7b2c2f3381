"""What a well-shaped spec can still get wrong. Each rule works on a half-valid document too."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from compactd.errors import InputError, closest
from compactd.patterns import lazy_pattern
from compactd.spec.disk_problems import taken_path, twin_file
from compactd.spec.document import Document
from compactd.spec.format import FormatError, format_schema
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.parsed import Origin
from compactd.spec.pattern_problems import pattern_problems
from compactd.spec.problem import Location, Problem, guess, shown
from compactd.workspace import Workspace, in_archive, normalise, path_fault

_TAG = lazy_pattern(r"[^\W\d][\w.-]*")
# Comparing every dangling source with every path would take minutes in a huge spec.
_MOST_COMPARISONS = 2_500


def rule_problems(document: Document, origin: Origin) -> Iterator[Problem]:
    """`document` is the effective one, so it has values at places where the file has none."""
    workspace = origin.workspace
    extracts = [at for at in document.children("extracts") if isinstance(at[-1], str)]
    for extract in extracts:
        yield from _strategy(document, extract)
    yield from pattern_problems(document, extracts)
    persisted, named = persist_paths(document), source_paths(document)
    owners: dict[str, Location] = {}
    # Of two extracts with one path, the one that this file says most about is marked.
    for at in sorted(persisted, key=lambda at: (at[:-1] in document.keys, at in document.keys)):
        yield from list(_path(document, at, workspace)) or taken_path(document, at, workspace)
        if (owner := owners.setdefault(persisted[at], at[:-1])) != at[:-1]:
            message = f"{shown(str(owner[-1]))} is written to this path too; one would overwrite the other."
            yield document.at_value(at, "duplicate-persist", message, "error")
    if isinstance(document.get("reassemble", "sources"), list):
        yield from _links(document, owners, named, workspace)
    for source in document.children("reassemble", "sources"):
        yield from _wrap(document, (*source, "wrap"))
    yield from _critical_size(document, extracts)
    yield from twin_file(document, origin)


def persist_paths(document: Document) -> dict[Location, str]:
    return _paths(document, document.children("extracts"), "persist")


def source_paths(document: Document) -> dict[Location, str]:
    return _paths(document, document.children("reassemble", "sources"), "source")


def _paths(document: Document, parents: list[Location], key: str) -> dict[Location, str]:
    given = {(*parent, key): document.get(*parent, key) for parent in parents}
    return {at: normalise(path) for at, path in given.items() if isinstance(path, str)}


def _strategy(document: Document, at: Location) -> Iterator[Problem]:
    name, strategy = str(at[-1]), document.get(*at, "strategy")
    if strategy == "mechanical" and name not in MECHANICAL_EXTRACTS and not document.get(*at, "match"):
        meant, hint = guess(name, MECHANICAL_EXTRACTS.keys() - document.get("extracts").keys())
        hint = hint or " Add a 'match', or use 'strategy: llm'."
        message = f"No mechanical extract is called {shown(name)}, so it stays empty.{hint}"
        yield document.at_key(at, "unknown-extract", message, "warning", meant)
    if strategy != "llm":
        return
    for key in ("maxEntries", "match"):
        if document.get(*at, key) is not None:
            message = f"'{key}' has no effect on an llm extract."
            yield document.at_key((*at, key), "mechanical-only", message, "warning")
    if isinstance(shape := document.get(*at, "format"), str):
        try:
            format_schema(shape)
        except FormatError as error:
            message = f"The format gives no schema ({error}), so the model's reply cannot be checked."
            yield document.at_value((*at, "format"), "prose-format", message, "warning")


def _path(document: Document, at: Location, workspace: Workspace | None) -> Iterator[Problem]:
    path = document.get(*at)
    fault = path_fault(path, writing=at[-1] == "persist")
    if not fault and (len(path) > 1024 or path[0] in "“”‘’"):
        fault = "it is too long" if len(path) > 1024 else "YAML's quotes are straight, and these are curly"
    if workspace and not fault:
        try:
            workspace.path(normalise(path))
        except InputError:
            fault = "a link leads out of the workspace, or into .git"
    if fault:
        yield document.at_value(at, "unsafe-path", f"{shown(path)} cannot be used: {fault}.", "error")


def _links(
    document: Document, owners: dict[str, Location], named: dict[Location, str], workspace: Workspace | None
) -> Iterator[Problem]:
    used = set(named.values())
    unused = [path for path in owners if path not in used]
    foreign = {at: path for at, path in named.items() if path not in owners}
    can_compare = len(foreign) * len(owners) <= _MOST_COMPARISONS
    for at, path in foreign.items():
        if unsafe := list(_path(document, at, workspace)):
            yield from unsafe
        elif not (workspace and workspace.has(path)):
            meant = (_path_meant(path, unused) or _path_meant(path, owners)) if can_compare else None
            # That extract has its source, only misspelt.
            unused = [other for other in unused if other != meant] if meant else unused
            meant = str(owners[meant][-1]) if meant and in_archive(meant) else meant
            hint = f" Did you mean {shown(meant)}?" if meant else ""
            message = f"No extract has the name or the path {shown(path)}, and no such file exists.{hint}"
            yield document.at_value(at, "dangling-source", message, "warning", meant)
    # With `extends`, an extract needs no source of its own.
    for path in unused if document.get("extends") is None else ():
        name = shown(str(owners[path][-1]))
        cause = f"{name}, so it" if in_archive(path) else f"{shown(path)}, so {name}"
        message = f"No source names {cause} never reaches the summary."
        yield document.at_key(owners[path], "unused-extract", message, "warning")


def _path_meant(path: str, choices: Collection[str]) -> str | None:
    """By file name: whole paths share a long folder, which makes any two look alike."""
    by_stem = {PurePosixPath(choice).stem: choice for choice in choices}
    stem = closest(PurePosixPath(path).stem, by_stem)
    return None if stem is None else by_stem[stem]


def _wrap(document: Document, at: Location) -> Iterator[Problem]:
    if isinstance(wrap := document.get(*at), str) and wrap and not _TAG.fullmatch(wrap):
        tag = _TAG.search("-".join(re.findall(r"[\w.-]+", wrap[:100])))
        hint = f" Did you mean {shown(tag[0])}?" if tag else ""
        message = f"{shown(wrap)} is not a tag name: a letter, then letters, digits or '-'.{hint}"
        yield document.at_value(at, "bad-wrap", message, "error", tag[0] if tag else None)


def _critical_size(document: Document, extracts: list[Location]) -> Iterator[Problem]:
    budget = document.get("reassemble", "budget")
    if type(budget) is not int or budget <= 0 or document.get("reassemble", "overflow") == "fill":
        return
    critical = [at for at in extracts if document.get(*at, "priority") == "critical"]
    caps = {at: document.get(*at, "maxTokens") for at in critical}
    for at in (at for at, cap in caps.items() if cap is None):
        name = shown(str(at[-1]))
        message = f"{name} is critical and has no 'maxTokens', so it can exceed the budget of {budget}."
        yield document.at_key(at, "critical-over-budget", message, "warning")
    if (total := sum(cap for cap in caps.values() if type(cap) is int)) > budget:
        message = f"Critical extracts may take {total} tokens, which exceeds this budget."
        yield document.at_value(("reassemble", "budget"), "critical-over-budget", message, "warning")
