"""For each file, the names that the agent defined, edited or relied on."""

import heapq
from collections.abc import Iterable, Iterator

from compactd.assemble.view import EntryPath, Step, Tier
from compactd.extract.base import Event, Extractor
from compactd.extract.identifiers import compound_names, defined_names
from compactd.extract.paths import spellings
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, one_line
from compactd.transcript.model import Call, Kind, Role

# What one sighting of a name adds to its weight.
_DEFINED, _WRITTEN, _SEARCHED, _SEEN_DEFINED = 1.0, 1.0, 1.0, 0.15
_PROSE = (".md", ".txt", ".rst", ".lock")
_KEPT = 600
_ESSENTIAL, _USEFUL = 150, 350


class Symbols(Extractor):
    roles = (Role.TOOL,)
    separator = ","

    def __init__(self) -> None:
        self._weights: dict[str, float] = {}
        self._defined_in: dict[str, str] = {}
        self._used_in: dict[str, str] = {}

    def see(self, event: Event) -> None:
        call = event.call
        if not call or event.failed:
            return
        # Later sightings count for more, at a rate that slows as the conversation grows.
        recency = (event.position + 100) ** 2
        if call.changes:
            self._see_changes(call, recency)
        elif call.kind in (Kind.SHELL, Kind.SEARCH):
            self._weigh(compound_names(redact(call.target)), _SEARCHED * recency)
        if len(call.reads) == 1 and not call.reads[0].endswith(_PROSE):
            defined = defined_names(event.message.text)
            self._defined_in.update(dict.fromkeys(defined, call.reads[0]))
            self._weigh(defined, _SEEN_DEFINED * recency)

    def _see_changes(self, call: Call, recency: float) -> None:
        for path, _, new in call.changes:
            names = compound_names(new)
            self._weigh(names, _WRITTEN * recency)
            if not path.endswith(_PROSE):
                defined = defined_names(new)
                self._weigh(defined, _DEFINED * recency)
                self._defined_in.update(dict.fromkeys(defined, path))
                self._used_in.update(dict.fromkeys(names, path))

    def _weigh(self, names: Iterable[str], weight: float) -> None:
        weights = self._weights
        for name in names:
            weights[name] = weights.get(name, 0) + weight

    def data(self) -> Json:
        homes = self._used_in | self._defined_in
        heaviest = heapq.nlargest(_KEPT, ((self._weights[name], name) for name in homes))
        spelling = spellings({homes[name] for _, name in heaviest})
        files: dict[str, list[str]] = {}
        for _, name in heaviest:
            files.setdefault(spelling[homes[name]], []).append(name)
        return {redact(path): redact(" ".join(names)).split() for path, names in files.items()}

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        names = [
            (self._weights.get(name, 0), path, index, name)
            for path, listed in data.items()
            for index, name in enumerate(listed)
        ]
        for rank, (_, path, index, name) in enumerate(sorted(names, reverse=True)):
            tier = Tier((rank >= _ESSENTIAL) + (rank >= _USEFUL))
            yield Step((path, index), name, tier, importance(len(names) - rank, len(names), name))

    def newest(self, data: Json, most: int) -> Json:
        return {path: names[:most] for path, names in data.items()}

    def line(self, path: EntryPath, value: Json) -> str:
        return f" {value}"

    def group_name(self, key: str) -> str:
        """The end of the path. The file lists have the rest."""
        return one_line("/".join(key.split("/")[-2:]))

    def markdown(self, data: Json) -> str:
        return "\n".join(
            f"- {self.group_name(path)}: {', '.join(names)}" for path, names in data.items() if names
        )
