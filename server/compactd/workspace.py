"""Where compactd's files live, and which paths a spec may name. A cloned repository is not trusted."""

import posixpath
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from compactd.errors import InputError

SPECS_DIR = ".pi/compaction"
ACTIVE_FILE = f"{SPECS_DIR}/active"
SINGLE_SPEC_FILE = ".pi/compaction.yaml"
WORKFLOW_FILE = ".pi/workflow-state.json"
SETTINGS_FILE = ".pi/settings.json"
STATE_DIR = ".pi/session-state"
DATABASE_FILE = f"{STATE_DIR}/compactd.db"
STATS_FILE = f"{STATE_DIR}/compaction-stats.jsonl"
IGNORE_FILE = f"{STATE_DIR}/.gitignore"

# Creating a file in one of these could configure or run a program, or damage the store.
_RESERVED_FOLDERS = {".git", ".github", ".claude", ".codex", ".vscode", ".husky"}
_RESERVED_PREFIXES = (
    *(DATABASE_FILE, STATS_FILE, IGNORE_FILE, SETTINGS_FILE, WORKFLOW_FILE, SINGLE_SPEC_FILE),
    *(
        f"{SPECS_DIR}/",
        ".pi/extensions/",
        ".pi/mcp.json",
        ".pi/system.md",
        ".pi/append_system.md",
        ".mcp.json",
    ),
)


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
    if normal.lower().startswith(DATABASE_FILE) or ".git" in parts:
        return "it is reserved"
    if writing and (_RESERVED_FOLDERS.intersection(parts) or normal.lower().startswith(_RESERVED_PREFIXES)):
        return "it is reserved for configuration or for compactd's own files"
    return None


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Workspace":
        try:
            root = Path(folder).resolve(strict=True)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cwd: cannot open the folder {folder}") from error
        if not root.is_dir():
            raise InputError(f"cwd: {folder} is not a folder")
        return cls(root)

    def path(self, relative: str) -> Path:
        """The file at `relative`, with links followed, if that is inside the workspace."""
        try:
            target = (self.root / relative).resolve()
        except (OSError, RuntimeError) as error:
            raise InputError(f"{relative}: {error}") from error
        if not target.is_relative_to(self.root):
            raise InputError(f"{relative}: a link leads out of the workspace")
        return target

    def writable_path(self, relative: str) -> Path:
        """As `path`, through no link at all: a link could aim a write at one of the user's files."""
        target = self.path(relative)
        if target != self.root / relative:
            raise InputError(f"{relative}: compactd does not write through links")
        return target

    def has(self, relative: str) -> bool:
        try:
            (self.root / relative).lstat()
        except OSError:
            return False
        return True
