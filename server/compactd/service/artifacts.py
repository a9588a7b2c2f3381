"""A spec's extracts and sources as sections, each within its own caps."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from compactd.assemble.fill import capped
from compactd.assemble.section import Section
from compactd.assemble.tokens import Meter
from compactd.assemble.view import NotesView, View, entry_count
from compactd.errors import InputError
from compactd.extract.facts import BUILT_IN, Facts
from compactd.extract.match import Matches
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.service.scope import Scope
from compactd.spec.model import Extract, Match, Render, Source, Spec
from compactd.store.artifacts import merged, read_artifact, read_source
from compactd.text import Json, map_strings

_STALE = "(Stale: written at an earlier compaction. Where other sections differ, they are right.)"


def matches_of(spec: Spec) -> frozenset[Match]:
    return frozenset(e.match for e in spec.extracts.values() if e.match and e.strategy == "mechanical")


def sources_of(spec: Spec) -> list[Source]:
    if spec.reassemble.sources is not None:
        return spec.reassemble.sources
    return [
        Source.model_validate({"source": extract.persist, "as": f"{name}:", "wrap": _tag(name)})
        for name, extract in spec.extracts.items()
    ]


@dataclass(frozen=True)
class Material:
    """Everything that sections are made of."""

    scope: Scope
    facts: Facts
    meter: Meter
    importance: Importance
    # The model extracts that have a value, and those of them that miss the newest messages.
    notes: Mapping[str, Json]
    stale: Collection[str] = ()
    # The user has spoken since the last message that is summarised.
    request_is_past: bool = False

    def built_in(self, name: str) -> Section:
        data = self.facts.data(name)
        if name == "user-messages" and self.request_is_past and data:
            data[-1] = {key: value for key, value in data[-1].items() if key != "current"}
        return Section(name, data, self.facts.extractors[name])

    def artifact(self, name: str, extract: Extract, render: Render = "json") -> Section:
        """Its data is None for a model extract that has no value."""
        section = replace(self.own(name, extract), priority=extract.priority, render=render)
        if extract.scope == "project":
            # The file may hold anything, so the extractor's own view cannot be trusted with it.
            section = replace(section, data=merged(self._on_disk(extract), section.data), view=View())
        return self.within_caps(section, extract)

    def within_caps(self, section: Section, extract: Extract) -> Section:
        if extract.max_entries and extract.strategy == "mechanical":
            data = section.view.newest(section.data, extract.max_entries)
            section = replace(section, data=data, left_out=entry_count(section.data) - entry_count(data))
        if extract.max_tokens and section.data is not None:
            section = capped(section, self.meter.plain(extract.max_tokens), self.importance)
        return section

    def file(self, path: str) -> Section:
        """A source that no extract persists."""
        data: Json = None
        try:
            if self.scope.workspace.has(path):
                data = read_source(self.scope.archive.database, path)
                data = map_strings(json.loads(data, parse_constant=lambda _: None), redact)
        except InputError as error:
            self.scope.warnings.add("unreadable-source", str(error))
        except (ValueError, RecursionError):
            return Section(path, redact(data.replace("\r\n", "\n")).strip(), View(), render="markdown")
        return Section(path, data, View())

    def own(self, name: str, extract: Extract) -> Section:
        if extract.strategy == "llm":
            return Section(name, self.notes.get(name), NotesView(), note=_STALE * (name in self.stale))
        if not extract.match:
            return self.built_in(name) if name in BUILT_IN else Section(name, [], View())
        matches = self.facts.extractors[extract.match]
        if isinstance(matches, Matches) and matches.timed_out:
            message = f"The pattern of '{name}' passed its time limit, so later messages were not searched"
            self.scope.warnings.add("pattern-timeout", message)
        return Section(name, matches.data(), matches)

    def _on_disk(self, extract: Extract) -> Json:
        try:
            return read_artifact(self.scope.workspace, extract.persist)
        except InputError as error:
            self.scope.warnings.add("unreadable-source", str(error))
            return None


def _tag(name: str) -> str:
    tag = "".join(character if character.isalnum() or character in "_." else "-" for character in name)
    return tag if tag[:1].isalpha() else f"_{tag}"
