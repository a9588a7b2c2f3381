"""The repositories that a file is in: its own, and any that hold that one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from compactd import limits
from compactd.git import ignore, index

_SHA_256 = re.compile(r"^\s*objectformat\s*=\s*sha256", re.I | re.M)
_REMOTE = re.compile(r"^\s*\[remote\b", re.I | re.M)


@dataclass(frozen=True)
class Repository:
    root: Path
    # What `.git` is, or names. A worktree has its own, and shares `common` with the others.
    own: Path
    common: Path

    def name_of(self, path: Path) -> str:
        return "/".join(path.parts[len(self.root.parts) :])

    def tracked_from(self, path: Path) -> list[str]:
        """What follows `path` in each tracked name that begins with it, in lower case."""
        prefix, hash_bytes = self.name_of(path).lower(), 32 if _SHA_256.search(self._config) else 20
        return sorted(
            name[len(prefix) :] for name in index.names_from(self.own / "index", hash_bytes, prefix)
        )

    def ignores(self, path: Path) -> bool:
        return ignore.is_ignored(
            self.root, self.common / "info" / "exclude", path.parts[len(self.root.parts) :]
        )

    @property
    def has_remote(self) -> bool:
        return _REMOTE.search(self._config) is not None

    def info_lines(self, name: str) -> list[str]:
        """Of a file in `.git/info`, which no clone or pull brings."""
        return _text(self.common / "info" / name).splitlines()

    def add_info_line(self, name: str, line: str, comment: str) -> None:
        if line not in self.info_lines(name):
            (self.common / "info").mkdir(exist_ok=True)
            with (self.common / "info" / name).open("ab") as file:
                file.write(f"\n# {comment}\n{line}\n".encode(errors="surrogateescape"))

    @property
    def _config(self) -> str:
        return _text(self.common / "config")


def repositories_of(path: Path) -> list[Repository]:
    """The nearest first. `path` is resolved, and need not exist."""
    found = []
    for folder in path.parents:
        if not os.path.exists(own := os.path.join(folder, ".git")):
            continue
        if os.path.isfile(own):
            own = os.path.join(folder, _text(Path(own)).removeprefix("gitdir:").strip())
        if os.path.lexists(os.path.join(own, "HEAD")):
            found.append(Repository(folder, Path(own), Path(own, _text(Path(own, "commondir")).strip())))
    return found


def _text(file: Path) -> str:
    if not os.path.isfile(file):
        return ""
    return limits.read_bounded(file, limits.SOURCE_BYTES).decode(errors="surrogateescape")
