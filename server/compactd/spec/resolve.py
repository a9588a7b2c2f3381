"""Finding the spec in force. Files are read afresh each time."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compactd import limits
from compactd.errors import InputError, Warnings, did_you_mean
from compactd.resources import bundled
from compactd.settings import read_json_object
from compactd.spec.model import Spec
from compactd.spec.parse import describe, parse_spec
from compactd.workspace import ACTIVE_FILE, SINGLE_SPEC_FILE, SPECS_DIR, WORKFLOW_FILE, Workspace

BUILT_IN = "summary"
_NAME = re.compile(r"\w[\w. +@-]{0,100}")
_SUFFIXES = (".yaml", ".yml")
# These are advice for the author. The compactor reports them only when they come true.
_EDITOR_ONLY = {"critical-over-budget", "unused-extract", "prose-format"}


@dataclass(frozen=True)
class ResolvedSpec:
    name: str
    # Relative to the workspace; None for a bundled spec.
    path: str | None
    spec: Spec

    @property
    def is_bundled(self) -> bool:
        """Also true of an unchanged copy."""
        return self.name in bundled_files() and self.spec == bundled_spec(self.name).spec


@functools.cache
def bundled_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("specs").glob("*.yaml"))}


def bundled_file(name: str) -> Path | None:
    """Also finds the specs in `specs/hosts`, which serve one command and are not offered as choices."""
    return bundled_files().get(name) or {p.stem: p for p in bundled("specs/hosts").glob("*.yaml")}.get(name)


@functools.cache
def bundled_spec(name: str) -> ResolvedSpec:
    path = bundled_file(name)
    assert path, name
    parsed = parse_spec(path.read_text(encoding="utf-8"))
    assert parsed.spec, parsed.problems
    return ResolvedSpec(name, None, parsed.spec)


def spec_files(workspace: Workspace) -> list[str]:
    """Every spec file in the workspace, as relative paths."""
    folder = workspace.root / SPECS_DIR
    named = sorted(f"{SPECS_DIR}/{path.name}" for suffix in _SUFFIXES for path in folder.glob(f"*{suffix}"))
    return named + [SINGLE_SPEC_FILE] * workspace.has(SINGLE_SPEC_FILE)


def available_names(workspace: Workspace) -> list[str]:
    on_disk = {Path(path).stem for path in spec_files(workspace) if path != SINGLE_SPEC_FILE}
    return sorted(on_disk | bundled_files().keys())


def load_file(workspace: Workspace, path: str, warnings: Warnings) -> ResolvedSpec:
    text = limits.read_text(workspace.path(path), limits.SPEC_BYTES)
    parsed = parse_spec(text, workspace)
    if parsed.spec is None:
        errors = [problem for problem in parsed.problems if problem.severity == "error"]
        raise InputError("\n".join(describe(problem, path, text) for problem in errors[:10]))
    for problem in parsed.problems[:20]:
        if problem.code not in _EDITOR_ONLY:
            warnings.add(problem.code, describe(problem, path, text))
    return ResolvedSpec(Path(path).stem, path, parsed.spec)


def load_named(workspace: Workspace, name: str, warnings: Warnings) -> ResolvedSpec:
    stem = name.removesuffix(".yaml").removesuffix(".yml")
    if not _NAME.fullmatch(stem):
        raise InputError(f"'{name}' is not a spec name: give the name of a file in {SPECS_DIR}")
    for suffix in _SUFFIXES:
        if workspace.has(path := f"{SPECS_DIR}/{stem}{suffix}"):
            return load_file(workspace, path, warnings)
    if bundled_file(stem):
        return bundled_spec(stem)
    names = available_names(workspace)
    raise InputError(f"No spec is called '{name}'.{did_you_mean(stem, names)} Available: {', '.join(names)}")


def load_requested(workspace: Workspace, name_or_path: str, warnings: Warnings) -> ResolvedSpec:
    """A request, unlike a file in the repository, may also give a spec's path in the workspace."""
    if name_or_path.endswith(_SUFFIXES) and name_or_path.isprintable() and workspace.has(name_or_path):
        path = workspace.path(name_or_path).relative_to(workspace.root)
        return load_file(workspace, path.as_posix(), warnings)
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
