"""Finding the spec in force. Files are read afresh each time."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from compactd import limits
from compactd.errors import InputError, Warnings, did_you_mean
from compactd.settings.locations import read_json_object
from compactd.spec.locations import (
    BUILT_IN,
    SUFFIXES,
    available_names,
    bundled_file,
    plain_name,
    project_files,
)
from compactd.spec.model import Spec
from compactd.spec.parse import describe, parse_bundled, parse_spec
from compactd.workspace import ACTIVE_FILE, SINGLE_SPEC_FILE, SPECS_DIR, WORKFLOW_FILE, Workspace

# These are advice for the author. The compactor reports them only when they come true.
_EDITOR_ONLY = {"critical-over-budget", "unused-extract", "prose-format", "persist-taken"}


class ResolvedSpec(Struct, frozen=True):
    name: str
    # Relative to the workspace; None for a bundled spec.
    path: str | None
    spec: Spec
    # The project's files that it is made from: its own, then those that it extends.
    files: tuple[str, ...] = ()


def bundled_spec(name: str) -> ResolvedSpec:
    parsed = parse_bundled(name)
    assert parsed.spec, parsed.problems
    return ResolvedSpec(name, None, parsed.spec)


def load_file(workspace: Workspace, path: str, warnings: Warnings) -> ResolvedSpec:
    text = limits.read_text(workspace.path(path), limits.SPEC_BYTES)
    parsed = parse_spec(text, workspace, path)
    if parsed.spec is None:
        errors = [problem for problem in parsed.problems if problem.severity == "error"]
        raise InputError("\n".join(describe(problem, path, text) for problem in errors[:10]))
    files = {path: parsed} | {parent.path: parent.parsed for parent in parsed.ancestors() if parent.path}
    for file, each in files.items():
        for problem in each.problems[:20]:
            if problem.code not in _EDITOR_ONLY:
                warnings.add(problem.code, describe(problem, file, each.document.text))
    return ResolvedSpec(Path(path).stem, path, parsed.spec, tuple(files))


def load_named(workspace: Workspace, name: str, warnings: Warnings) -> ResolvedSpec:
    if not (stem := plain_name(name)):
        raise InputError(f"'{name}' is not a spec name: give the name of a file in {SPECS_DIR}")
    if paths := project_files(workspace, stem):
        return load_file(workspace, paths[0], warnings)
    if bundled_file(stem):
        return bundled_spec(stem)
    names = available_names(workspace)
    raise InputError(f"No spec is called '{name}'.{did_you_mean(stem, names)} Available: {', '.join(names)}")


def load_requested(workspace: Workspace, name_or_path: str, warnings: Warnings) -> ResolvedSpec:
    """A request, unlike a file in the repository, may also give a spec's path in the workspace."""
    from_folder = (workspace.folder.relative_to(workspace.root) / name_or_path).as_posix()
    for given in (from_folder, name_or_path):
        if given.endswith(SUFFIXES) and given.isprintable() and workspace.has(given):
            return load_file(
                workspace, workspace.path(given).relative_to(workspace.root).as_posix(), warnings
            )
    return load_named(workspace, name_or_path, warnings)


def resolve(
    workspace: Workspace, requested: str | None, once: str | None, warnings: Warnings
) -> ResolvedSpec:
    if requested is not None:
        try:
            return load_requested(workspace, requested, warnings)
        except InputError as error:
            raise InputError(f"spec: {error}") from error

    def named(name: str | None) -> ResolvedSpec | None:
        return load_named(workspace, name, warnings) if name else None

    def at(path: str) -> ResolvedSpec | None:
        return load_file(workspace, path, warnings) if workspace.has(path) else None

    steps: dict[str, Callable[[], ResolvedSpec | None]] = {
        "the one-shot override": lambda: named(once),
        f"the spec named in {WORKFLOW_FILE}": lambda: named(_workflow_name(workspace)),
        f"the spec named in {ACTIVE_FILE}": lambda: named(_active_name(workspace)),
        "the default spec": lambda: at(f"{SPECS_DIR}/default.yaml"),
        "the project's spec": lambda: at(SINGLE_SPEC_FILE),
    }
    for origin, step in steps.items():
        try:
            if found := step():
                return found
        except InputError as error:
            warnings.add("invalid-spec", f"Skipped {origin}: {error}")
    return bundled_spec(BUILT_IN)


def _workflow_name(workspace: Workspace) -> str | None:
    if not workspace.has(WORKFLOW_FILE):
        return None
    name = read_json_object(workspace.path(WORKFLOW_FILE)).get("compactionSpec")
    if name is not None and not isinstance(name, str):
        raise InputError("'compactionSpec' must be a spec's name")
    return name


def _active_name(workspace: Workspace) -> str | None:
    if not workspace.has(ACTIVE_FILE):
        return None
    return limits.read_text(workspace.path(ACTIVE_FILE), limits.SETTINGS_BYTES).strip()
