"""What a well-shaped spec can still get wrong. Each rule works on a half-valid document too."""

import re
from collections.abc import Iterator
from typing import Any

from compactd.errors import InputError, did_you_mean
from compactd.spec.document import Document, Location, Problem
from compactd.spec.format import FormatError, format_schema
from compactd.spec.model import MECHANICAL_EXTRACTS
from compactd.spec.pattern import PatternError, compile_pattern
from compactd.workspace import Workspace, normalise, path_fault

_TAG = re.compile(r"[^\W\d][\w.-]*")


def rule_problems(document: Document, workspace: Workspace | None) -> Iterator[Problem]:
    root = _mapping(document.value)
    extracts = {name: _mapping(value) for name, value in _mapping(root.get("extracts")).items()}
    owners: dict[str, str] = {}
    for name, extract in extracts.items():
        yield from _strategy(document, name, extract)
        if isinstance(persist := extract.get("persist"), str):
            location = ("extracts", name, "persist")
            yield from _path(document, location, persist, workspace)
            if (owner := owners.setdefault(normalise(persist), name)) != name:
                message = f"'{owner}' is written to this path too; one would overwrite the other."
                yield Problem("duplicate-persist", message, document.value_span(location))
    reassemble = _mapping(root.get("reassemble"))
    if isinstance(sources := reassemble.get("sources"), list):
        yield from _sources(document, [_mapping(source) for source in sources], owners, workspace)
    yield from _critical_size(document, extracts, reassemble)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strategy(document: Document, name: str, extract: dict[str, Any]) -> Iterator[Problem]:
    here = ("extracts", name)
    if (
        extract.get("strategy") == "mechanical"
        and name not in MECHANICAL_EXTRACTS
        and not extract.get("match")
    ):
        hint = did_you_mean(name, MECHANICAL_EXTRACTS) or " Add a 'match', or use 'strategy: llm'."
        message = f"No mechanical extract is called '{name}', so it stays empty.{hint}"
        yield Problem("unknown-extract", message, document.key_span(here), "warning")
    if isinstance(pattern := _mapping(extract.get("match")).get("pattern"), str):
        try:
            compile_pattern(pattern)
        except PatternError as error:
            span = document.value_span((*here, "match", "pattern"))
            yield Problem("bad-pattern", f"The pattern cannot be used: {error}.", span)
    if extract.get("strategy") != "llm":
        return
    for key in ("maxEntries", "match"):
        if key in extract:
            message = f"'{key}' has no effect on an llm extract."
            yield Problem("mechanical-only", message, document.key_span((*here, key)), "warning")
    if isinstance(shape := extract.get("format"), str):
        try:
            format_schema(shape)
        except FormatError as error:
            message = f"The format gives no schema ({error}), so the model's reply cannot be checked."
            yield Problem("prose-format", message, document.value_span((*here, "format")), "warning")


def _path(
    document: Document, location: Location, path: str, workspace: Workspace | None
) -> Iterator[Problem]:
    fault = path_fault(path, writing=location[-1] == "persist")
    if workspace and not fault:
        try:
            workspace.path(normalise(path))
        except InputError:
            fault = "a link leads out of the workspace"
    if fault:
        yield Problem("unsafe-path", f"'{path}' cannot be used: {fault}.", document.value_span(location))


def _sources(
    document: Document, sources: list[dict[str, Any]], owners: dict[str, str], workspace: Workspace | None
) -> Iterator[Problem]:
    used = set()
    for index, source in enumerate(sources):
        here = ("reassemble", "sources", index)
        if isinstance(wrap := source.get("wrap"), str) and wrap and not _TAG.fullmatch(wrap):
            message = f"'{wrap}' is not a tag name: use letters, digits and '-', without angle brackets."
            yield Problem("bad-wrap", message, document.value_span((*here, "wrap")))
        if not isinstance(path := source.get("source"), str):
            continue
        used.add(normal := normalise(path))
        if normal in owners:
            continue
        if unsafe := list(_path(document, (*here, "source"), path, workspace)):
            yield from unsafe
        elif not (workspace and workspace.has(normal)):
            message = f"No extract persists '{path}', and no such file exists.{did_you_mean(normal, owners)}"
            yield Problem("dangling-source", message, document.value_span((*here, "source")), "warning")
    for path, name in owners.items():
        if path not in used:
            message = f"No source names '{path}', so '{name}' never reaches the summary."
            yield Problem("unused-extract", message, document.key_span(("extracts", name)), "warning")


def _critical_size(
    document: Document, extracts: dict[str, dict[str, Any]], reassemble: dict[str, Any]
) -> Iterator[Problem]:
    budget = reassemble.get("budget")
    if not isinstance(budget, int) or reassemble.get("overflow") == "fill":
        return
    caps = {name: e.get("maxTokens") for name, e in extracts.items() if e.get("priority") == "critical"}
    for name in (name for name, cap in caps.items() if cap is None):
        message = f"'{name}' is critical and has no 'maxTokens', so it can exceed the budget of {budget}."
        yield Problem("critical-over-budget", message, document.key_span(("extracts", name)), "warning")
    if (total := sum(cap for cap in caps.values() if isinstance(cap, int))) > budget:
        message = f"Critical extracts may take {total} tokens, which exceeds this budget."
        yield Problem(
            "critical-over-budget", message, document.value_span(("reassemble", "budget")), "warning"
        )
