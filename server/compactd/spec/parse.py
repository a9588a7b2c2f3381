"""Spec text to a flat spec and its problems. The compactor, `check` and the editor all come through here."""

import functools
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from compactd import limits
from compactd.errors import InputError
from compactd.spec import inherit
from compactd.spec.cut_text import with_cut_values
from compactd.spec.document import Document, read_document
from compactd.spec.echoes import without_key_echoes, without_syntax_echoes
from compactd.spec.lines import YamlLines
from compactd.spec.locations import available_names, bundled_file, name_of, plain_name, project_files
from compactd.spec.model import Spec
from compactd.spec.parsed import Origin, Parent, ParsedSpec
from compactd.spec.problem import Location, Problem, guess, shown
from compactd.spec.rules import rule_problems
from compactd.spec.sections import inherited_sources
from compactd.spec.shape import fields_at
from compactd.spec.shape_problems import shape_problem, unknown_keys
from compactd.workspace import SPECS_DIR, Workspace

_MOST_PROBLEMS = 200
# Without its parent, a spec seems to lack what it would have inherited.
_ECHOES_OF_NO_PARENT = {"missing-key", "nothing-to-remove", "unknown-extract", "dangling-source"}


def parse_spec(text: str, workspace: Workspace | None = None, path: str | None = None) -> ParsedSpec:
    """With a workspace, paths are checked against its files, and `extends` may name one of its specs."""
    return parse_from(Origin(workspace, path), text)


def parse_from(origin: Origin, text: str) -> ParsedSpec:
    parsed = _parsed(origin, text)
    problems = without_key_echoes(parsed.document, parsed.problems, lambda new: _parsed(origin, new).problems)
    return replace(parsed, problems=problems)


def _parsed(origin: Origin, text: str) -> ParsedSpec:
    document = read_document(text.removeprefix("\ufeff"))
    if not document.readable:
        return ParsedSpec(origin, None, _reported(document, []), document, document)
    named = _parent(document, origin)
    parent = named if isinstance(named, Parent) else None
    merged = inherit.merged(document, parent)
    effective = replace(document, value=inherit.completed(merged))
    found = [*unknown_keys(document), *inherit.removal_problems(document, parent)]
    spec = None
    try:
        spec = Spec.model_validate(_without_empty_options(effective.value, ()))
    except ValidationError as invalid:
        found += (shape_problem(effective, error) for error in invalid.errors(include_url=False))
    found += rule_problems(effective, origin)
    found = with_cut_values(document, found)
    if isinstance(named, Problem):
        found = [named, *(problem for problem in found if not _follows_from_no_parent(problem))]
    problems = _reported(document, found)
    if any(problem.severity == "error" for problem in problems):
        spec = None
    elif spec and parent:
        sources = inherited_sources(spec, parent.spec, effective.get("reassemble", "sources") or [])
        spec = spec.model_copy(update={"reassemble": spec.reassemble.model_copy(update={"sources": sources})})
    return ParsedSpec(origin, spec, problems, document, effective, merged, parent)


@functools.cache
def parse_bundled(name: str) -> ParsedSpec:
    """These files alone are read only once. What a bundled spec extends is bundled too."""
    path = bundled_file(name)
    assert path, name
    return parse_from(Origin(is_bundled=True), path.read_text(encoding="utf-8"))


def describe(problem: Problem, path: str, text: str) -> str:
    """`file:line:column: message`."""
    return f"{_place(problem, path, text)}: {problem.severity}: {problem.message} [{problem.code}]"


def _place(problem: Problem, path: str, text: str) -> str:
    line = YamlLines(text.removeprefix("\ufeff")[: problem.span.start]).at(problem.span.start)
    return f"{path}:{line.number + 1}:{len(line.text) + 1}"


def _parent(document: Document, origin: Origin) -> Parent | Problem | None:
    def problem(code: str, message: str, meant: str | None = None) -> Problem:
        return document.at_value(("extends",), code, message, "error", meant)

    if (given := document.get("extends")) is None:
        return None
    if not isinstance(given, str):
        return problem("wrong-type", "'extends' must be the name of one spec.")
    if not (name := plain_name(given)):
        return problem(
            "unknown-spec",
            f"{shown(given)} is not a name. Give a bundled spec's, or a file's in {SPECS_DIR}.",
        )
    paths = [] if origin.is_bundled else project_files(origin.workspace, name, origin.unsaved)
    chain = (*origin.children, origin.path)
    # A file that extends its own name means the bundled spec that it hides.
    if bundled_file(name) and (not paths or name == name_of(origin.path)):
        parsed = parse_bundled(name)
    elif not paths:
        names = [other for other in available_names(origin.workspace) if other != name_of(origin.path)]
        meant, hint = guess(name, names)
        hint = hint or f" There are: {', '.join(map(shown, names[:20]))}."
        return problem("unknown-spec", f"No spec is called {shown(name)}.{hint}", meant)
    elif paths[0] in chain:
        circle = " → ".join(str(name_of(path)) for path in (*chain[chain.index(paths[0]) :], paths[0]))
        return problem("circular-extends", f"These specs extend each other in a circle: {circle}.")
    elif len(chain) > limits.SPEC_PARENTS:
        return problem("limit", f"The spec has more than the limit of {limits.SPEC_PARENTS} parents.")
    else:
        try:
            parsed = parse_project_file(replace(origin, path=paths[0], children=chain))
        except InputError as error:
            return problem("invalid-parent", f"{shown(name)} cannot be read: {error}")
    if parsed.spec:
        return Parent(name, parsed, parsed.spec)
    cause = next(problem for problem in parsed.problems if problem.severity == "error")
    if cause.location == ("extends",) and cause.code in ("circular-extends", "invalid-parent", "limit"):
        return problem(cause.code, cause.message)
    place = _place(cause, parsed.origin.path or name, parsed.document.text)
    return problem("invalid-parent", f"An inherited spec has an error, at {place}: {cause.message}")


def parse_project_file(origin: Origin) -> ParsedSpec:
    """From the editor's buffer, or else from the disk. Raises `InputError`."""
    assert origin.path
    if origin.path in origin.unsaved:
        return parse_from(origin, origin.unsaved[origin.path])
    assert origin.workspace
    return parse_from(origin, limits.read_text(origin.workspace.path(origin.path), limits.SPEC_BYTES))


def _follows_from_no_parent(problem: Problem) -> bool:
    has_no_extracts = problem.code == "wrong-value" and problem.location == ("extracts",)
    return has_no_extracts or problem.code in _ECHOES_OF_NO_PARENT


def _reported(document: Document, found: list[Problem]) -> list[Problem]:
    # A warning about what is inherited is the parent's.
    own = [p for p in found if p.severity == "error" or not p.location or p.location in document.values]
    # An alias repeats its anchor's problems.
    problems = {(p.span, p.message): p for p in (*document.problems, *without_syntax_echoes(document, own))}
    gravest = sorted(problems.values(), key=lambda p: (p.severity, p.code != "limit"))[:_MOST_PROBLEMS]
    return sorted(gravest, key=lambda problem: problem.span)


def _without_empty_options(value: Any, location: Location) -> Any:
    """An optional key with nothing after it means its default."""
    if isinstance(value, list):
        return [_without_empty_options(item, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = fields_at(location) if location else {}
    optional = {key for key, field in fields.items() if not field.is_required()}
    return {
        key: _without_empty_options(item, (*location, key))
        for key, item in value.items()
        if item is not None or key not in optional
    }
