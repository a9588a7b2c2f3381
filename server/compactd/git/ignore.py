"""Whether git ignores a file, by the rules in git's `gitignore` page.

A wrong "ignored" would get a conversation committed, and a wrong "not ignored" only costs a warning. So where
the answer depends on syntax or settings that are not read here, it is "not ignored".
"""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from compactd import limits

_ESCAPED = re.compile(r"\\(.)")
# Every pattern but those with a class of characters, an escaped slash, or a backslash that escapes nothing.
_PLAIN = re.compile(r"(?:[^\\\[]|\\[^/])*+")
_ONE_CHARACTER = re.compile(r"\[[^/]{0,200}\]|\?")
# In `a**/b`, some versions of git let the stars cross folders.
_LOOSE_STARS = re.compile(r"[^/*!]\*\*")


def is_ignored(root: Path, exclude_file: Path, parts: Sequence[str]) -> bool:
    """`parts` is the file's path under `root`. The user's global ignore file is not read."""
    # Each file of patterns, with the depth of the folder that they are relative to.
    files = [(0, _patterns(exclude_file))]
    for depth in range(len(parts)):
        files.append((depth, _patterns(Path(root, *parts[:depth], ".gitignore"))))
        is_folder = depth + 1 < len(parts)
        verdicts = (
            _verdict(pattern, parts[start : depth + 1], is_folder)
            for start, patterns in reversed(files)
            for pattern in reversed(patterns)
        )
        # The nearest file and its last match decide. git does not look inside an ignored folder.
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return True
    return False


def exact_pattern(name: str) -> str:
    """The line that matches this one path."""
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)


def _patterns(file: Path) -> list[str]:
    # git does not follow a link here.
    if not os.path.isfile(file) or os.path.islink(file):
        return []
    text = limits.read_bounded(file, limits.SETTINGS_BYTES).decode("utf-8-sig", errors="surrogateescape")
    lines = (line.removesuffix("\r").partition("\0")[0] for line in text.split("\n"))
    return [line for line in lines if line.strip(" ") and not line.startswith("#")]


def _verdict(line: str, parts: Sequence[str], is_folder: bool) -> bool | None:
    """True if the line ignores the path, False if it takes it back, and None if it says nothing of it."""
    pattern = line.removeprefix("!").rstrip(" ")
    takes_back = line.startswith("!")
    if takes_back and "\\" not in pattern:
        pattern = _ONE_CHARACTER.sub("*", pattern)
    # git's `?` is one byte, and not one character.
    is_unsure = "?" in pattern and not "".join(parts).isascii()
    if is_unsure or not _PLAIN.fullmatch(pattern) or _LOOSE_STARS.search(line):
        return False if takes_back else None
    if not takes_back:
        return True if _matches(pattern, parts, is_folder) else None
    # With `core.ignoreCase`, it takes back every spelling.
    return False if _matches(pattern.lower(), [part.lower() for part in parts], is_folder) else None


def _matches(pattern: str, parts: Sequence[str], is_folder: bool) -> bool:
    if pattern.endswith("/") and not is_folder:
        return False
    pattern = _ESCAPED.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], pattern)
    pattern = pattern.removesuffix("/")
    if "/" not in pattern:
        return fnmatchcase(parts[-1], pattern)
    steps = pattern.removeprefix("/").split("/")
    # How many parts the steps so far can have matched.
    reached = {0}
    for rank, step in enumerate(steps, 1):
        if reached and len(step) > 1 and not step.strip("*"):
            # `**` is any number of folders, and at the end at least one part.
            reached = set(range(min(reached) + (rank == len(steps)), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], step)}
    return len(parts) in reached
