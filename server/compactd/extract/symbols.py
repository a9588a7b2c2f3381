"""For each file, the names that the agent defined, edited or relied on."""

import functools
import heapq
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

from compactd.assemble.view import EntryPath, Step, Tier
from compactd.extract.base import Event, Extractor
from compactd.extract.identifiers import LONGEST_TEXT, compound_names, defined_names, imported_files
from compactd.extract.paths import spellings
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, one_line
from compactd.transcript.model import AssistantMessage, Kind, Role

# A local variable's sighting counts for this share of another name's.
_LOCAL_SHARE = 0.4
_PROSE = (".md", ".txt", ".rst", ".lock")
_KEPT = 320
_ESSENTIAL, _USEFUL = 48, 220


class _Way(NamedTuple):
    """How a name was met."""

    weight: float
    # How much of the latest such text counts. Older text would weigh too little to be worth reading.
    chars: int


# In rising order of what they say about a name's file.
_WAYS = _READ, _MENTIONED, _WRITTEN = _Way(0.2, 140_000), _Way(1.0, 20_000), _Way(1.0, 80_000)


class _Names(NamedTuple):
    weights: dict[str, float]
    defined: list[str]


@dataclass
class _Sighting:
    # Empty for text that is no source file's.
    path: str
    text: str
    weight: float

    @functools.cached_property
    def names(self) -> _Names:
        # A secret's letters would pass for a name once they stood alone.
        text = redact(self.text) if self.path else self.text
        weights = dict.fromkeys(imported_files(text), self.weight)
        for name, is_interface in compound_names(text):
            if is_interface or not self.path:
                weights[name] = self.weight
            else:
                weights.setdefault(name, self.weight * _LOCAL_SHARE)
        defined = defined_names(text) if self.path else []
        for name in defined:
            weights[name] = 2 * self.weight
        return _Names(weights, defined)


class Symbols(Extractor):
    roles = (Role.TOOL, Role.ASSISTANT)
    separator = ","

    def __init__(self) -> None:
        self._sightings: dict[_Way, deque[_Sighting]] = {way: deque() for way in _WAYS}
        self._chars = dict.fromkeys(_WAYS, 0)
        # Worked out by `data`, for `steps` and `markdown`.
        self._weights: dict[str, float] = {}
        self._defined_in: dict[str, str] = {}

    def fork(self) -> Self:
        twin = super().fork()
        twin._sightings = {way: sightings.copy() for way, sightings in self._sightings.items()}
        return twin

    def see(self, event: Event) -> None:
        call, text = event.call, event.message.text
        if isinstance(event.message, AssistantMessage):
            self._add(_MENTIONED, "", text, event)
        if not call or event.failed:
            return
        for path, _, new in call.changes:
            self._add(_WRITTEN, "" if path.endswith(_PROSE) else path, new, event)
        if not call.changes and call.kind in (Kind.SHELL, Kind.SEARCH):
            self._add(_MENTIONED, "", call.target, event)
        if len(call.reads) == 1 and not call.reads[0].endswith(_PROSE):
            self._add(_READ, call.reads[0], text, event)

    def _add(self, way: _Way, path: str, text: str, event: Event) -> None:
        if not text or "/.env" in f"/{path}":
            return
        (weight, most_chars), sightings = way, self._sightings[way]
        # Later sightings count for more, at a rate that slows as the conversation grows.
        sightings.append(_Sighting(path, text[:LONGEST_TEXT], weight * (event.position + 100) ** 2))
        chars = self._chars[way] + len(sightings[-1].text)
        while chars > most_chars and len(sightings) > 1:
            chars -= len(sightings.popleft().text)
        self._chars[way] = chars

    def data(self) -> Json:
        weights: dict[str, float] = {}
        # A name's file is where it is defined, or else where it was last written, or else last read.
        seen_in: dict[str, str] = {}
        defined_in: dict[str, str] = {}
        for sighting in chain.from_iterable(self._sightings.values()):
            names = sighting.names
            for name, weight in names.weights.items():
                weights[name] = weights.get(name, 0) + weight
            if sighting.path:
                seen_in.update(dict.fromkeys(names.weights, sighting.path))
                defined_in.update(dict.fromkeys(names.defined, sighting.path))
        self._weights, self._defined_in, homes = weights, defined_in, seen_in | defined_in
        heaviest = heapq.nlargest(_KEPT, ((weights[name], name) for name in homes))
        spelling = spellings({homes[name] for _, name in heaviest})
        files: dict[str, list[str]] = {}
        for _, name in heaviest:
            files.setdefault(spelling[homes[name]], []).append(name)
        return {redact(path): names for path, names in files.items()}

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
        return "\n".join(self._file_line(path, names) for path, names in data.items() if names)

    def _file_line(self, path: str, names: list[str]) -> str:
        defined = [name for name in names if name in self._defined_in]
        used = [name for name in names if name not in self._defined_in]
        clauses = [
            f"{verb} {', '.join(some)}" for verb, some in (("defines", defined), ("uses", used)) if some
        ]
        return f"- {self.group_name(path)} {'; '.join(clauses)}"
