"""Keeping conversations out of git, and what came through git out of conversations.

1. A file in the state folder is used only if git neither tracks it nor would add it.
2. A session's artifact elsewhere is written only once git ignores it, which compactd arranges.
3. A *shared* file is excepted from both. It is one that the user has let conversation text into, by a spec of
   their own or by `compactd share`. The list is in `.git/info`, where a repository cannot put anything.

Each check raises `InputError`, with the remedy.
"""

import shlex
from pathlib import Path

from compactd.errors import InputError
from compactd.git.ignore import exact_pattern
from compactd.git.repository import Repository, repositories_of
from compactd.workspace import IGNORE_FILE, STATE_DIR, Workspace

_SHARED_LIST = "compactd-shared"
# SQLite's, which it would play back into the database beside them.
_JOURNALS = ("-journal", "-wal", "-shm")


def check_state(workspace: Workspace, relative: str) -> None:
    """The messages do not name the file, so that a whole folder of them makes one warning."""
    path, folder = workspace.root / relative, workspace.root / STATE_DIR
    if not (repositories := repositories_of(path)):
        return
    name = relative.removeprefix(STATE_DIR).lower()
    for repository in repositories:
        is_inside = len(repository.root.parts) >= len(folder.parts)
        # One question about the folder serves for every file in it.
        tracked = repository.tracked_from(path if is_inside else folder)
        if any(("" if is_inside else name) + ending in tracked for ending in ("", *_JOURNALS)):
            raise InputError(
                f"git tracks files in {STATE_DIR}, so compactd neither believes nor writes them. "
                f"If they came with the repository, run `git rm -rf {STATE_DIR}`; if they are yours, "
                f"`git rm -r --cached {STATE_DIR}`"
            )
    if not _ignores_all(workspace.root / IGNORE_FILE) and not repositories[0].ignores(path):
        raise InputError(
            f"git would add files in {STATE_DIR}, so compactd neither believes nor writes them. "
            f"Make `*` the last line of {IGNORE_FILE}"
        )


def keep_out_of_git(workspace: Workspace, relative: str, remedy: str) -> None:
    """For a file outside the state folder. `remedy` is what else the user might do."""
    path = workspace.root / relative
    repositories = repositories_of(path)
    if _is_tracked(path, repositories):
        raise InputError(
            f"{relative}: git tracks it, so no conversation text is written to it. "
            f"Run `git rm --cached -- {shlex.quote(relative)}`, or {remedy}"
        )
    if repositories and not (nearest := repositories[0]).ignores(path):
        nearest.add_info_line("exclude", exact_pattern(nearest.name_of(path)), "compactd: conversation text")
        if not nearest.ignores(path):
            raise InputError(
                f"{relative}: a `!` line in a .gitignore may make git add it, so no conversation text is "
                f"written to it. Name it on that file's last line, or {remedy}"
            )


def is_tracked(workspace: Workspace, relative: str) -> bool:
    path = workspace.path(relative)
    return _is_tracked(path, repositories_of(path))


def may_be_from_others(workspace: Workspace, relative: str) -> bool:
    """Whether a clone or a pull may have brought the file. With no remote, all was committed here."""
    path = workspace.path(relative)
    return _is_tracked(path, [repository for repository in repositories_of(path) if repository.has_remote])


def is_shared(workspace: Workspace, relative: str) -> bool:
    path = workspace.root / relative
    return any(each.name_of(path) in each.info_lines(_SHARED_LIST) for each in repositories_of(path)[:1])


def share(workspace: Workspace, relative: str) -> None:
    path = workspace.root / relative
    for repository in repositories_of(path)[:1]:
        repository.add_info_line(_SHARED_LIST, repository.name_of(path), "May hold conversation text")


def _is_tracked(path: Path, repositories: list[Repository]) -> bool:
    return any("" in repository.tracked_from(path) for repository in repositories)


def _ignores_all(file: Path) -> bool:
    """Whether it is as compactd writes it. A missing one is written before anything else is."""
    try:
        return file.lstat().st_size == 2 and not file.is_symlink() and file.read_bytes() == b"*\n"
    except FileNotFoundError:
        return True
    except OSError:
        return False
