"""The files that were read and modified."""

from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier
from compactd.extract.base import Event, Extractor
from compactd.extract.earlier_summary import listed_files
from compactd.extract.paths import spellings
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json
from compactd.transcript.model import Role

_RECENT_READS = 48


class FileAwareness(Extractor):
    roles = (Role.TOOL, Role.SUMMARY)
    own_tags = frozenset({"read-files", "modified-files"})

    def __init__(self) -> None:
        # Each in order of last use. The value is the path as it may be shown.
        self._read: dict[str, str] = {}
        self._modified: dict[str, str] = {}

    def see(self, event: Event) -> None:
        if event.message.role is Role.SUMMARY:
            for access, path in listed_files(event.message.text):
                _touch(self._read if access == "read" else self._modified, path)
        elif event.call and not event.failed:
            for path in event.call.reads:
                _touch(self._read, path)
            for path in event.call.writes:
                _touch(self._modified, path)

    def data(self) -> Json:
        spelling = spellings([*self._read.values(), *self._modified.values()])
        return {
            access: list(dict.fromkeys(spelling[path] for path in reversed(paths.values())))[::-1]
            for access, paths in (("read", self._read), ("modified", self._modified))
        }

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        modified = set(data["modified"])
        for index, path in enumerate(data["modified"]):
            yield Step(("modified", index), path, Tier.ESSENTIAL, importance(index, len(modified), path))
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
