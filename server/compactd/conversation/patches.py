"""The changes in a patch: a unified diff, or OpenAI's `*** Begin Patch` format."""

import re
from typing import NamedTuple

from compactd.patterns import lazy_pattern


class Change(NamedTuple):
    """Text that a call puts into a file. `old` is None when `new` is the whole file."""

    path: str
    old: str | None
    new: str


class Patch(NamedTuple):
    writes: list[str]
    removes: list[str]
    changes: list[Change]


_OPENAI_FILE = lazy_pattern(r"^\*\*\* (?:(Add|Update|Delete) File|Move to): ([^\r\n]++)\r?$", re.M)
_DIFF_FILE = lazy_pattern(r"^--- (?:a/)?([^\t\r\n]++).*+\n\+\+\+ (?:b/)?([^\t\r\n]++).*+", re.M)
_HUNK = lazy_pattern(r"^@@.*", re.M)
_NO_FILE = "/dev/null"


def read_patch(text: str) -> Patch:
    patch = Patch([], [], [])
    if len(pieces := _OPENAI_FILE.split(text)) > 1:
        for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            path = name.strip()
            # A move follows the line that names the file to move.
            patch.removes.extend([path] if action == "Delete" else [] if action else patch.writes[-1:])
            patch.writes.append(path)
            patch.changes.extend(hunks(path, body, is_new=action == "Add"))
        return patch
    pieces = _DIFF_FILE.split(text)
    for before, after, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        patch.writes.append(path := (before if after == _NO_FILE else after).strip())
        if after == _NO_FILE:
            patch.removes.append(path)
        else:
            patch.changes.extend(hunks(path, body, is_new=before == _NO_FILE))
    return patch


def hunks(path: str, diff: str, *, is_new: bool = False) -> list[Change]:
    changes = []
    for hunk in _HUNK.split(diff):
        lines = hunk.split("\n")
        old = [line[1:] for line in lines if line[:1] in (" ", "-")]
        new = [line[1:] for line in lines if line[:1] in (" ", "+")]
        if old or new:
            changes.append(Change(path, None if is_new else "\n".join(old), "\n".join(new)))
    return changes
