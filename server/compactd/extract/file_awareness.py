"""The files that were read and modified."""

import posixpath
from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier
from compactd.extract.base import Event, Extractor
from compactd.extract.earlier_summary import listed_files
from compactd.extract.paths import spellings
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json
from compactd.transcript.model import Role, SummaryMessage

_RECENT_READS, _RECENT_WRITES = 48, 6
_LONG_ROOT_CHARS = 24


class FileAwareness(Extractor):
    roles = (Role.TOOL, Role.SUMMARY)
    own_tags = frozenset({"read-files", "modified-files"})

    def __init__(self) -> None:
        # Each in order of last use. The value is the path as it may be shown.
        self._read: dict[str, str] = {}
        self._modified: dict[str, str] = {}
        # By base name: the files whose text the agent wrote, rather than moved, copied or deleted.
        self._authored: set[str] = set()

    def see(self, event: Event) -> None:
        if isinstance(event.message, SummaryMessage):
            for access, path in listed_files(event.message.text):
                _touch(self._read if access == "read" else self._modified, path)
                self._authored.add(_base_name(path))
        elif event.call and not event.failed:
            for path in event.call.reads:
                _touch(self._read, path)
            for path in event.call.writes:
                _touch(self._modified, path)
                if event.call.changes or not event.call.command:
                    self._authored.add(_base_name(path))

    def data(self) -> Json:
        spelling = spellings([*self._read.values(), *self._modified.values()])
        return {
            access: list(dict.fromkeys(spelling[path] for path in reversed(paths.values())))[::-1]
            for access, paths in (("read", self._read), ("modified", self._modified))
        }

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        modified, root = set(data["modified"]), _long_root(data["modified"][-_RECENT_WRITES:])
        for index, path in enumerate(data["modified"]):
            worth, is_recent = importance(index, len(modified), path), len(modified) - index <= _RECENT_WRITES
            is_essential = is_recent or _base_name(path) in self._authored
            # The recent paths show the reader what the others begin with.
            if is_essential and not is_recent and path.startswith(root):
                yield Step(("modified", index), f"…/{path.removeprefix(root)}", Tier.ESSENTIAL, worth)
                is_essential = False
            yield Step(("modified", index), path, Tier.ESSENTIAL if is_essential else Tier.USEFUL, worth)
        only_read = [(index, path) for index, path in enumerate(data["read"]) if path not in modified]
        for rank, (index, path) in enumerate(only_read):
            tier = Tier.USEFUL if len(only_read) - rank <= _RECENT_READS else Tier.DETAIL
            yield Step(("read", index), path, tier, importance(rank, len(only_read), path))

    def line(self, path: EntryPath, value: Json) -> str:
        return str(value).replace("<", "&lt;").replace("\n", "\\n")

    def markdown(self, data: Json) -> str:
        modified = set(data["modified"])
        lists = {"read": [path for path in data["read"] if path not in modified], "modified": modified}
        return "\n\n".join(
            f"<{access}-files>\n{self.lines((), sorted(paths))}\n</{access}-files>"
            for access, paths in lists.items()
            if paths
        )


def _touch(paths: dict[str, str], path: str) -> None:
    paths[path] = paths.pop(path, "") or redact(path)


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _long_root(paths: list[str]) -> str:
    """The folder that the absolute paths share, if it is worth leaving out. Otherwise no path's start."""
    absolute = [posixpath.dirname(path) for path in paths if path.startswith("/")]
    root = posixpath.commonpath(absolute) if absolute else ""
    return f"{root}/" if len(root) >= _LONG_ROOT_CHARS else "\0"
