"""Which files of a project's tree compactd wrote, and so may write again."""

import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from compactd import limits
from compactd.archive.model import Artifact, digest, encode
from compactd.errors import InputError
from compactd.text import Json
from compactd.workspace import Workspace


def note(db: sqlite3.Connection, workspace: Workspace, path: str, content: bytes) -> None:
    marks = [(_mark(workspace, path, each),) for each in (content, b"")]
    db.executemany("INSERT OR IGNORE INTO written_files VALUES (?)", marks)
    db.execute("INSERT OR IGNORE INTO written_paths VALUES (?)", (path,))


def noted_paths(db: sqlite3.Connection) -> set[str]:
    return {path for (path,) in db.execute("SELECT path FROM written_paths")}


def is_own(db: sqlite3.Connection, workspace: Workspace, path: str, *, even_if_edited: bool) -> bool:
    """Edits to a shared file are merged, so it stays compactd's. Edits to another would be lost."""
    with suppress(InputError):
        content = b"" if even_if_edited else limits.read_bounded(workspace.root / path, limits.SOURCE_BYTES)
        # An emptied file would pass for the mark that any content has.
        return bool(content or even_if_edited) and _has_mark(db, _mark(workspace, path, content))
    return False


def _has_mark(db: sqlite3.Connection, mark: str) -> bool:
    return db.execute("SELECT 1 FROM written_files WHERE mark = ?", (mark,)).fetchone() is not None


def _mark(workspace: Workspace, path: str, content: bytes) -> str:
    """By the name that git gives the file, which is the same in each worktree and after a rename."""
    checkout = workspace.project.checkout
    name = checkout.name_of(workspace.root / path) if checkout else path
    return digest(os.fsencode(f"{name}\0") + content)


def is_copy(target: Path, artifact: Artifact) -> bool:
    """Whether it is a shared artifact that came with a clone or a worktree, where no store vouches for it."""
    try:
        theirs = json.loads(text := limits.read_text(target, limits.SOURCE_BYTES))
    except (InputError, ValueError, RecursionError):
        return False
    is_as_written = type(theirs) is type(artifact.own) and encode(theirs) == text.strip().encode()
    return artifact.shared and (is_as_written or _is_alike(theirs, artifact.own))


def _is_alike(theirs: Json, own: Json) -> bool:
    """Whether `theirs` has no field, and no type, that `own` lacks. An empty list is like any other."""
    if isinstance(theirs, dict) and isinstance(own, dict):
        return all(key in own and _is_alike(value, own[key]) for key, value in theirs.items())
    if isinstance(theirs, list) and isinstance(own, list):
        return all(_have_same_fields(old, new) for old in theirs[-1:] for new in own[-1:])
    return not isinstance(theirs, list | dict) and not isinstance(own, list | dict)


def _have_same_fields(old: Json, new: Json) -> bool:
    """Some fields are optional, so most must be shared rather than all."""
    if isinstance(old, dict) and isinstance(new, dict):
        return 2 * len(old.keys() & new.keys()) >= len(old)
    return type(old) is type(new)
