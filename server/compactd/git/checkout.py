"""Where a repository's own folder and its worktrees are. Every request asks, so it loads no library."""

import os
from pathlib import Path

from msgspec import Struct


class Checkout(Struct, frozen=True):
    root: Path
    # The main worktree's `.git`, which all worktrees share, and which no clone or pull brings.
    common: Path

    @classmethod
    def at(cls, root: Path) -> "Checkout | None":
        """If the folder is the top of one."""
        own = root / ".git"
        if os.path.isfile(own):
            own = root / _text(own).removeprefix("gitdir:").strip()
        if not os.path.exists(own / "HEAD"):
            return None
        return cls(root, Path(os.path.realpath(own / _text(own / "commondir").strip())))

    @property
    def main(self) -> Path:
        """The main worktree. A submodule, or a bare repository's worktree, is its own."""
        return self.common.parent if self.common.name == ".git" else self.root

    def worktrees(self, holding: str = ".git") -> list[Path]:
        """Those that have the file `holding`, this one first."""
        links = sorted((self.common / "worktrees").glob("*/gitdir"))
        linked = ((link.parent / _text(link).strip()).parent for link in links)
        named = (root for root in (self.root, self.main, *linked) if os.path.lexists(f"{root}/{holding}"))
        roots = dict.fromkeys(Path(os.path.realpath(root)) for root in named)
        # Another repository may have been put where a worktree was.
        return [root for root in roots if Checkout.at(root) == Checkout(root, self.common)]

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def info_lines(self, name: str) -> list[str]:
        return _text(self.common / "info" / name).splitlines()

    def add_info_line(self, name: str, line: str, comment: str) -> None:
        if line not in self.info_lines(name):
            (self.common / "info").mkdir(exist_ok=True)
            with (self.common / "info" / name).open("ab") as file:
                file.write(os.fsencode(f"\n# {comment}\n{line}\n"))


def checkouts_of(path: Path) -> list[Checkout]:
    """Those that hold `path`, the nearest first. It is resolved, and need not exist."""
    return [checkout for folder in path.parents if (checkout := Checkout.at(folder))]


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).replace("\0", "") if file.is_file() else ""
    except OSError:
        return ""
