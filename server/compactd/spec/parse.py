"""Spec text to a spec and its problems. The compactor, `check` and the editor all come through here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from compactd.errors import did_you_mean
from compactd.spec.document import Document, Location, Problem, read_document
from compactd.spec.model import Extract, Match, Reassemble, Source, Spec, SpecModel
from compactd.spec.rules import rule_problems
from compactd.workspace import Workspace

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}


@dataclass(frozen=True)
class ParsedSpec:
    # None when any problem is an error.
    spec: Spec | None
    problems: list[Problem]
    document: Document


def parse_spec(text: str, workspace: Workspace | None = None) -> ParsedSpec:
    """With a workspace, paths are also checked against its files."""
    document = read_document(text.removeprefix("\ufeff"))
    problems, spec = list(document.problems), None
    if document.readable:
        problems += _unknown_keys(document)
        try:
            spec = Spec.model_validate(_without_empty_options(document.value, ()))
        except ValidationError as invalid:
            problems += (_shape_problem(document, error) for error in invalid.errors())
        problems += rule_problems(document, workspace)
    problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.span)
    failed = any(problem.severity == "error" for problem in problems)
    return ParsedSpec(None if failed else spec, problems, document)


def describe(problem: Problem, path: str, text: str) -> str:
    """`file:line:column: message`."""
    before = text.removeprefix("\ufeff")[: problem.span.start]
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    return f"{path}:{line}:{column}: {problem.severity}: {problem.message} [{problem.code}]"


def model_at(location: Location) -> type[SpecModel] | None:
    """The model whose keys belong in the mapping at `location`."""
    match location:
        case ():
            return Spec
        case ("extracts", _):
            return Extract
        case ("extracts", _, "match"):
            return Match
        case ("reassemble",):
            return Reassemble
        case ("reassemble", "sources", int()):
            return Source
    return None


def fields_of(model: type[SpecModel]) -> dict[str, Any]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def allowed_values(location: Location) -> list[str]:
    model = model_at(location[:-1])
    field = fields_of(model).get(str(location[-1])) if model else None
    options = get_args(field.annotation) if field else ()
    return [value for option in options for value in get_args(option) or [option] if isinstance(value, str)]


def _without_empty_options(value: Any, location: Location) -> Any:
    """An optional key with nothing after it means its default."""
    if isinstance(value, list):
        return [_without_empty_options(item, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    model = model_at(location)
    optional = {key for key, field in fields_of(model).items() if not field.is_required()} if model else set()
    return {
        key: _without_empty_options(item, (*location, key))
        for key, item in value.items()
        if item is not None or key not in optional
    }


def _unknown_keys(document: Document) -> Iterator[Problem]:
    for location, span in document.keys.items():
        model, key = model_at(location[:-1]), str(location[-1])
        if model and key not in fields_of(model):
            message = f"Unknown key '{key}' is ignored.{did_you_mean(key, fields_of(model))}"
            yield Problem("unknown-key", message, span, "warning")


def _shape_problem(document: Document, error: ErrorDetails) -> Problem:
    location, kind = error["loc"], error["type"]
    if not location:
        return Problem("wrong-type", "A spec is a mapping with an 'extracts' key.", document.value_span(()))
    name, span = location[-1], document.value_span(location)
    subject = f"'{name}'" if isinstance(name, str) else "A source"
    if kind == "missing":
        return Problem("missing-key", f"The key {subject} is missing.", document.key_span(location[:-1]))
    if kind == "literal_error":
        options = allowed_values(location)
        hint = did_you_mean(str(error["input"]), options)
        return Problem("wrong-value", f"{subject} must be one of {', '.join(options)}.{hint}", span)
    if kind in _EXPECTED:
        hint = " Put it in quotes." if kind == "string_type" and error["input"] is not None else ""
        return Problem("wrong-type", f"{subject} must be {_EXPECTED[kind]}.{hint}", span)
    reason = {"greater_than": "must be above 0", "too_short": "must not be empty"}.get(kind, error["msg"])
    return Problem("wrong-value", f"{subject} {reason}.", span)
