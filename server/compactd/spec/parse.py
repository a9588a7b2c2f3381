"""Spec text to a spec and its problems. The compactor, `check` and the editor all come through here."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from compactd.spec.document import Document, read_document
from compactd.spec.lines import Lines
from compactd.spec.model import Spec
from compactd.spec.problem import Location, Problem, guess, shown
from compactd.spec.rules import rule_problems
from compactd.spec.shape import PLACES, choices_of, field_at, fields_at, fields_of
from compactd.workspace import Workspace

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "list_type": "a list, with '- ' before each item",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}
_NUMBER_AS_TYPED = re.compile(r"(\d{1,9}|\d{1,3}(?:[.,_'\s]\d{3}){1,3})\s?(k)?(?: tokens)?", re.I)
_MOST_PROBLEMS = 200


@dataclass(frozen=True)
class ParsedSpec:
    # None when any problem is an error.
    spec: Spec | None
    problems: list[Problem]
    document: Document


def parse_spec(text: str, workspace: Workspace | None = None) -> ParsedSpec:
    """With a workspace, paths are also checked against its files."""
    document = read_document(text.removeprefix("\ufeff"))
    found: list[Problem] = []
    spec = None
    if document.readable:
        found += _unknown_keys(document)
        try:
            spec = Spec.model_validate(_without_empty_options(document.value, ()))
        except ValidationError as invalid:
            found += (_shape_problem(document, error) for error in invalid.errors(include_url=False))
        found += rule_problems(document, workspace)
    # An alias repeats its anchor's problems.
    problems = {(p.span, p.message): p for p in (*document.problems, *_without_echoes(document, found))}
    gravest = sorted(problems.values(), key=lambda p: (p.severity, p.code != "limit"))[:_MOST_PROBLEMS]
    failed = any(problem.severity == "error" for problem in gravest)
    return ParsedSpec(None if failed else spec, sorted(gravest, key=lambda problem: problem.span), document)


def describe(problem: Problem, path: str, text: str) -> str:
    """`file:line:column: message`."""
    line = Lines(text.removeprefix("\ufeff")[: problem.span.start]).at(problem.span.start)
    place = f"{path}:{line.number + 1}:{len(line.text) + 1}"
    return f"{place}: {problem.severity}: {problem.message} [{problem.code}]"


def _without_empty_options(value: Any, location: Location) -> Any:
    """An optional key with nothing after it means its default."""
    if isinstance(value, list):
        return [_without_empty_options(item, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    optional = {key for key, field in fields_at(location).items() if not field.is_required()}
    return {
        key: _without_empty_options(item, (*location, key))
        for key, item in value.items()
        if item is not None or key not in optional
    }


def _unknown_keys(document: Document) -> Iterator[Problem]:
    for location in document.keys:
        known, key = fields_at(location[:-1]), str(location[-1])
        if not known or key in known:
            continue
        if home := next((place for model, place in PLACES.items() if key in fields_of(model)), None):
            meant, hint = None, f" It belongs {home}."
        else:
            meant, hint = guess(key, (name for name in known if (*location[:-1], name) not in document.keys))
        message = f"Unknown key {shown(key)} is ignored.{hint}"
        yield document.at_key(location, "unknown-key", message, "warning", meant)


def _shape_problem(document: Document, error: ErrorDetails) -> Problem:
    location, kind, given = error["loc"], error["type"], error["input"]
    if not location:
        return document.at_key((), "wrong-type", "A spec is a mapping with an 'extracts' key.", "error")
    # Where one word may stand for a list, pydantic speaks of the list's first item.
    if isinstance(location[-1], int) and not isinstance(document.get(*location[:-1]), list):
        location = location[:-1]
    name, meant = location[-1], None
    if isinstance(name, str):
        subject = shown(name)
    else:
        subject = "A source" if location[-2] == "sources" else f"An item of {shown(str(location[-2]))}"
    if kind == "missing":
        problem = document.at_key(location[:-1], "missing-key", f"The key {subject} is missing.", "error")
        return replace(problem, location=location)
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


def _number_meant(typed: str) -> str | None:
    found = _NUMBER_AS_TYPED.fullmatch(typed.strip("\"'"))
    return found and str(int(re.sub(r"\D", "", found[1])) * (1000 if found[2] else 1))


def _without_echoes(document: Document, problems: list[Problem]) -> Iterator[Problem]:
    """Leave out what may only follow from a syntax error: a key seems missing if its line was unreadable."""
    half_typed = {problem.span for problem in document.problems if problem.code == "missing-colon"}
    lost_text = "\n".join(span.of(document.text) for span in document.lost)
    incomplete = set()
    for lost in document.lost:
        starts = ((span.start, at) for at, span in document.keys.items() if span.start <= lost.start)
        _, before = max(starts, key=lambda pair: pair[0], default=(0, ()))
        incomplete |= {before[:length] for length in range(len(before) + 1)}
    for problem in problems:
        at = problem.location
        match problem.code:
            case "missing-key":
                is_echo = at[:-1] in incomplete
            case "wrong-type" | "wrong-value":
                is_echo = at in incomplete and not document.get(*at)
            case "unknown-extract" | "critical-over-budget":
                is_echo = at in incomplete
            case "dangling-source" | "unused-extract" if lost_text:
                path = document.get(*at) if at[-1] == "source" else document.get(*at, "persist")
                is_echo = posixpath.basename(str(path)) in lost_text
            case _:
                is_echo = False
        if not is_echo and problem.span not in half_typed:
            yield problem
