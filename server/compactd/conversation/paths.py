"""One spelling for each file: forward slashes, a capital drive letter, and no `.` or `..` to spare."""

import posixpath
from urllib.parse import unquote

from compactd.patterns import lazy_pattern

_DRIVE = lazy_pattern(r"(?:/|//\?/)?([A-Za-z]):(?=/|$)")
# Git Bash writes C:\work as /c/work.
_GIT_BASH_DRIVE = lazy_pattern(r"/([A-Za-z])(?=/)")


def is_windows(path: str) -> bool:
    return path[1:2] == ":" or path.startswith("//")


def is_absolute(path: str) -> bool:
    """For a path that `within` has given."""
    return path.startswith(("/", "~")) or path[1:2] == ":"


def is_inside(directory: str, path: str) -> bool:
    return bool(directory) and f"{path}/".startswith(f"{directory.rstrip('/')}/")


def within(directory: str, path: str) -> str:
    """`path` as seen from `directory`, which is empty when unknown or else a result of this function."""
    if not path:
        return directory
    if "\\" in path or ":" in path:
        path = _without_windows_spelling(path)
    if directory and not is_absolute(path):
        path = f"{directory}/{path}" if directory != "/" else f"/{path}"
    elif directory[1:2] == ":":
        path = _spelt_like(directory, path)
    return posixpath.normpath(path)


def _without_windows_spelling(path: str) -> str:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    path = path.replace("\\", "/")
    drive = _DRIVE.match(path)
    return f"{drive[1].upper()}:{path[drive.end() :]}" if drive else path


def _spelt_like(directory: str, path: str) -> str:
    """Windows ignores case, and agents are careless with it."""
    if drive := _GIT_BASH_DRIVE.match(path):
        path = f"{drive[1].upper()}:{path[2:]}"
    return directory + path[len(directory) :] if is_inside(directory.lower(), path.lower()) else path
