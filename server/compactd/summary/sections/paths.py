"""One spelling for each file, and a short one to show."""

import posixpath
from collections import Counter
from collections.abc import Collection

from msgspec import Struct

from compactd.conversation.paths import is_absolute, is_inside
from compactd.summary.facts.model import Facts

# A folder is taken for the project's if it holds this share of the files. The rest are notes and scratch.
_ROOT_SHARE = 0.7
_SHORTEST_ROOT = 12
_MOST_COMPARED = 100
_TEMPORARY = ("/tmp/", "/var/tmp/", "/var/folders/", "/private/tmp/", "/private/var/folders/")


class Paths(Struct, frozen=True):
    # The folder that relative paths start from. Empty if that is not known.
    root: str
    # The base names that more than one file has.
    shared_names: frozenset[str]
    # Where most commands ran.
    usual_folder: str

    @classmethod
    def of(cls, facts: Facts) -> "Paths":
        written = [path for path, use in facts.files.items() if use.written]
        root = _recorded_root(facts, written) or _inferred_root(facts.files)
        present = {_relative(root, path) for path, use in facts.files.items() if not use.is_removed}
        names = Counter(path.rpartition("/")[2] for path in present)
        folders = Counter(run.directory for run in (*facts.runs.values(), *facts.actions.values()))
        usual = max(folders, key=folders.__getitem__, default="")
        return cls(root, frozenset(name for name, count in names.items() if count > 1), usual)

    def relative(self, path: str) -> str:
        return _relative(self.root, path)

    def short(self, path: str) -> str:
        """As little of its end as tells it from the other files, whose list has the rest."""
        parts = self.relative(path).split("/")
        return "/".join(parts[-2:] if parts[-1] in self.shared_names else parts[-1:])

    def in_text(self, text: str) -> str:
        return text.replace(f"{self.root}/", "") if len(self.root) > 1 else text

    def is_scratch(self, path: str) -> bool:
        """Whether it is in a temporary folder, where the project is not."""
        is_temporary = path.startswith(_TEMPORARY) or "/AppData/Local/Temp/" in path
        return is_temporary and not is_inside(self.root, path)


def _relative(root: str, path: str) -> str:
    return path.removeprefix(f"{root}/") if root else path


def _recorded_root(facts: Facts, written: list[str]) -> str:
    """Where the conversation began, unless the work has all been in a worktree or the like since."""
    start, now = facts.first_directory, facts.directory
    inside = [path for path in written if is_inside(start, path) or is_inside(now, path)]
    return now if inside and all(is_inside(now, path) for path in inside) else start


def _inferred_root(paths: Collection[str]) -> str:
    absolute = sorted(filter(is_absolute, paths))
    if len(absolute) == len(paths):
        return _common_folder(absolute)
    # It is the prefix that most often leads to a relative path, or to that path's folder.
    relative = sorted(set(paths).difference(absolute))
    endings = {
        f"/{folder}/" if (folder := posixpath.dirname(path)) else f"/{path}"
        for path in relative[:_MOST_COMPARED]
    }
    roots = Counter(
        path[:place]
        for path in absolute[:: 1 + len(absolute) // _MOST_COMPARED]
        for ending in endings
        if (place := path.rfind(ending)) > 0 and "/" not in path[place + len(ending) :]
    )
    return min(roots, key=lambda root: (-roots[root], root), default="")


def _common_folder(paths: list[str]) -> str:
    """`paths` are sorted, so those in one folder are neighbours, and the middle one is among any majority."""
    folder = posixpath.dirname(paths[len(paths) // 2]) if len(paths) > 2 else ""
    while len(folder) >= _SHORTEST_ROOT:
        if sum(path.startswith(f"{folder}/") for path in paths) >= _ROOT_SHARE * len(paths):
            return folder
        folder = posixpath.dirname(folder)
    return ""
