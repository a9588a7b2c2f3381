"""Where specs are kept: in the package, and in a project's `.pi`."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from compactd.patterns import lazy_pattern
from compactd.resources import bundled
from compactd.workspace import SINGLE_SPEC_FILE, SPECS_DIR, Workspace

BUILT_IN = "summary"
# Where a name has both, the first is used.
SUFFIXES = (".yaml", ".yml")
_NAME = lazy_pattern(r"\w[\w. +@-]{0,100}")


def bundled_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("specs").glob("*.yaml"))}


def bundled_file(name: str) -> Path | None:
    """Also finds the specs in `specs/hosts`, which serve one command and are not offered as choices."""
    return bundled_files().get(name) or {p.stem: p for p in bundled("specs/hosts").glob("*.yaml")}.get(name)


def spec_files(workspace: Workspace) -> list[str]:
    """Every spec file in the workspace, as relative paths."""
    folder = workspace.root / SPECS_DIR
    named = sorted(f"{SPECS_DIR}/{path.name}" for suffix in SUFFIXES for path in folder.glob(f"*{suffix}"))
    return named + [SINGLE_SPEC_FILE] * workspace.has(SINGLE_SPEC_FILE)


def available_names(workspace: Workspace | None) -> list[str]:
    on_disk = map(name_of, spec_files(workspace) if workspace else ())
    return sorted({*filter(None, on_disk), *bundled_files()})


def name_of(path: str | None) -> str | None:
    """Only a file in the specs' folder has a name that `use` or `extends` can give."""
    file = PurePosixPath(path or "")
    return file.stem if str(file.parent) == SPECS_DIR else None


def plain_name(given: str) -> str | None:
    """A name may be given with its suffix. None for anything else, such as a path."""
    name = given.removesuffix(".yaml").removesuffix(".yml")
    return name if _NAME.fullmatch(name) else None


def project_files(workspace: Workspace | None, name: str, unsaved: Collection[str] = ()) -> list[str]:
    """The project's files of that name. The first is the one that is used."""
    paths = (f"{SPECS_DIR}/{name}{suffix}" for suffix in SUFFIXES)
    return [path for path in paths if path in unsaved or (workspace and workspace.has(path))]
