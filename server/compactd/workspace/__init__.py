"""Where compactd's files live, and which paths a spec may name. A cloned repository is not trusted."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from compactd.errors import InputError
from compactd.git.checkout import Checkout
from compactd.patterns import lazy_pattern
from compactd.workspace.project import Project, recorded_folders

SPECS_DIR = ".pi/compaction"
ACTIVE_FILE = f"{SPECS_DIR}/active"
SINGLE_SPEC_FILE = ".pi/compaction.yaml"
WORKFLOW_FILE = ".pi/workflow-state.json"
SETTINGS_FILE = f"{SPECS_DIR}/settings.json"
PI_SETTINGS_FILE = ".pi/settings.json"
# Where specs commonly put their artifacts, and where 0.1 and 0.2 kept the store.
STATE_DIR = ".pi/session-state"
IGNORE_FILE = f"{STATE_DIR}/.gitignore"
DATABASE_NAME = "compactd.db"
STATS_NAME = "compaction-stats.jsonl"

# A path that begins with this is in the project's archive, and not in its tree.
ARCHIVE = "<archive>"
DATABASE_FILE = f"{ARCHIVE}/{DATABASE_NAME}"
STATS_FILE = f"{ARCHIVE}/{STATS_NAME}"
PREVIEWS_DIR = f"{ARCHIVE}/previews"

_ARCHIVED_ARTIFACT = lazy_pattern(rf"{ARCHIVE}/[\w-]+\.json")
_OWN_FILES = tuple(f"{STATE_DIR}/{name}" for name in (DATABASE_NAME, STATS_NAME, "previews/"))
# The folders of `.pi` that Pi's docs, or compactd, give a meaning.
_PI_FOLDERS = {"agent", "agents", "compaction", "extensions", "git", "npm", "prompts", "skills", "themes"}
# Agents load these from any folder that they work in.
_AGENTS_FILE = lazy_pattern(r"(?:agents|claude|gemini)(?:\.\w+)?\.md|(?:opencode|mcp)\.json")


def normalise(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


def path_fault(path: str, *, writing: bool) -> str | None:
    """Why a spec may not use `path`, judged by its text alone."""
    normal = normalise(path)
    if normal == "." or not normal.isprintable() or path.endswith("/"):
        return "it does not name a file"
    if normal.startswith(("/", "~")) or PureWindowsPath(normal).drive:
        return "it must be relative to the workspace"
    parts = normal.lower().split("/")
    if parts[0] == "..":
        return "it leads out of the workspace"
    if in_archive(normal):
        return None if _ARCHIVED_ARTIFACT.fullmatch(normal) else f"only {ARCHIVE}/NAME.json is an artifact"
    if normal.lower().startswith(_OWN_FILES[0]) or ".git" in parts:
        return "it is reserved"
    return _write_fault(normal.lower()) if writing else None


def in_archive(path: str) -> bool:
    return path.startswith(f"{ARCHIVE}/")


def is_own_file(path: str) -> bool:
    """Whether it is a former store, its stats or a preview, which span sessions."""
    return path.lower().startswith(_OWN_FILES)


def is_state(path: str) -> bool:
    return path.lower().startswith(f"{STATE_DIR}/")


def may_hold_artifact(path: str) -> bool:
    """With `path_fault`, the allow-list: the state folder, and JSON files in ordinary folders.

    A name that fails only this is no error in a spec, since the summary does not need the file.
    """
    return is_state(path) or path.lower().endswith(".json")


def _write_fault(path: str) -> str | None:
    parts = path.split("/")
    if parts[0] == ".pi" and len(parts) > 2 and parts[1] not in _PI_FOLDERS:
        del parts[0]
    is_ordinary = not any(part.startswith(".") or part == "node_modules" for part in parts)
    # Windows reads a colon as a stream of another file.
    is_stream = os.name == "nt" and ":" in path
    if not is_ordinary or is_stream or is_own_file(path) or _AGENTS_FILE.fullmatch(parts[-1]):
        return "it is reserved for configuration or for compactd's own files"
    return None


def _project_of(folder: Path) -> Project:
    """Its root is the nearest folder with a `.pi` or a `.git`, or else `folder`."""
    root = None
    for each in _upwards(folder):
        is_pis_own = each != folder and os.path.isdir(each / ".pi/agent/sessions")
        if not root and os.path.isdir(each / ".pi") and not is_pis_own:
            root = each
        if checkout := Checkout.at(each):
            return Project(root or each, checkout)
    # Any `.pi` would join unrelated folders, wherever an agent had once run above them.
    has_specs = root and any(os.path.exists(root / mark) for mark in (SPECS_DIR, SINGLE_SPEC_FILE))
    return Project(root if root and has_specs else folder, None)


def _upwards(folder: Path) -> Iterator[Path]:
    """The home folder's `.pi` is Pi's own, and a repository there is no project."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    yield folder
    for each in folder.parents:
        if home.is_relative_to(each) or _is_someone_elses(each, folder):
            return
        yield each


def _is_someone_elses(above: Path, folder: Path) -> bool:
    """Anyone can put a `.pi` in /tmp. As git does, the search stays among one owner's folders."""
    try:
        status = above.stat()
        return bool(status.st_mode & stat.S_ISVTX) or status.st_uid != folder.stat().st_uid
    except OSError:
        return True


@dataclass(frozen=True)
class Workspace:
    """The folder whose `.pi` holds the specs. A repository may have several, which share its archive."""

    project: Project
    # Where the request was made: `root`, or a folder below it. The request's relative paths start there.
    given: Path | None = field(default=None, compare=False)

    @classmethod
    def at(cls, folder: str | Path) -> "Workspace":
        """The workspace that the folder is in."""
        try:
            given = Path(folder).resolve(strict=True)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cwd: cannot open the folder {folder}") from error
        if not given.is_dir():
            raise InputError(f"cwd: {folder} is not a folder")
        return cls(_project_of(given), given)

    @property
    def root(self) -> Path:
        return self.project.root

    @property
    def folder(self) -> Path:
        return self.given or self.root

    def path(self, relative: str) -> Path:
        """The file at `relative`, with links followed, if that is inside the workspace and not git's own."""
        if in_archive(relative) and ".." not in relative.split("/"):
            return self.project.archive / relative.removeprefix(f"{ARCHIVE}/")
        try:
            target = (self.root / relative).resolve()
        except (OSError, RuntimeError) as error:
            raise InputError(f"{relative}: {error}") from error
        if not target.is_relative_to(self.root):
            raise InputError(f"{relative}: a link leads out of the workspace")
        if ".git" in (part.lower() for part in target.relative_to(self.root).parts):
            raise InputError(f"{relative}: it leads into git's own folder")
        return target

    def writable_path(self, relative: str) -> Path:
        """As `path`, through no link at all: a link could aim a write at one of the user's files."""
        target = self.path(relative)
        if target != self.root / relative and not in_archive(relative):
            raise InputError(f"{relative}: compactd does not write through links")
        return target

    def has(self, relative: str) -> bool:
        try:
            (self.path(relative) if in_archive(relative) else self.root / relative).lstat()
        except (OSError, InputError):
            return False
        return True

    def with_siblings(self) -> list["Workspace"]:
        """This one, and the others that share its archive."""
        project, found = self.project, [self]
        for folder in (
            *recorded_folders(project.archive),
            *(project.checkout.worktrees() if project.checkout else ()),
        ):
            with suppress(InputError):
                found.append(Workspace.at(folder))
        return [each for each in dict.fromkeys(found) if each.project.archive == project.archive]

    def folders(self) -> list[Path]:
        """Where the project's conversations may have begun: here first, and last under its former names."""
        former = (folder for folder in recorded_folders(self.project.archive) if not os.path.lexists(folder))
        return list(dict.fromkeys([self.folder, *(each.root for each in self.with_siblings()), *former]))

    def former_archives(self) -> list[Path]:
        """Those that it may have had under a path, before its repository was begun or got an id."""
        if not (checkout := self.project.checkout):
            return []
        named = map(self.project.archive_named_by, dict.fromkeys([self.folder, self.root, checkout.main]))
        return [archive for archive in named if archive != self.project.archive]
