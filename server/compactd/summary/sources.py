"""A spec's extracts and sources as sections, each within its own caps."""

import re
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from compactd.patterns import lazy_pattern
from compactd.spec.model import Extract, Render, Source, Spec
from compactd.summary.fitting.fill import capped
from compactd.summary.fitting.notes import NotesView
from compactd.summary.fitting.section import Section
from compactd.summary.fitting.view import View, entry_count
from compactd.summary.merging import merged
from compactd.summary.sections.base import FactView, Viewpoint
from compactd.summary.sections.catalog import BUILT_IN
from compactd.summary.sections.matches import Matches
from compactd.text import is_blank, one_line
from compactd.tokens.counting import Meter
from compactd.workspace import in_archive

_STALE = "(Stale: written at an earlier compaction. Where other sections differ, they are right.)"
_GIVES_TO_USER = lazy_pattern(
    r"user|human|owner|operator|verbatim|pinned|usuari|utilisateur|nutzer|пользовател|用户|ユーザー|사용자",
    re.I,
)


def built_in_names(spec: Spec) -> frozenset[str]:
    """The built-in extracts that the spec shows."""
    shown = {source.source for source in spec.sources}
    return frozenset(
        name
        for name, extract in spec.extracts.items()
        if _is_built_in(name, extract) and extract.persist in shown
    )


class Sections(Struct, frozen=True):
    """Makes the sections of one summary."""

    spec: Spec
    viewpoint: Viewpoint
    meter: Meter
    _own: dict[str, Section] = {}

    def own(self, name: str) -> Section:
        """What this conversation gives the extract, with no cap. Its data is None for notes with no value."""
        if name not in self._own:
            self._own[name] = replace(
                self._made(name, self.spec.extracts[name]), priority=self.spec.extracts[name].priority
            )
        return self._own[name]

    def artifact(self, name: str, render: Render = "json") -> Section:
        section, extract = replace(self.own(name), render=render), self.spec.extracts[name]
        if extract.scope == "project":
            # The file may hold anything, so the extract's own view cannot be trusted with it.
            shared = self.viewpoint.observations.json_files.get(extract.persist)
            section = replace(section, data=merged(shared, section.data), view=View())
        return self.within_caps(section, extract)

    def within_caps(self, section: Section, extract: Extract) -> Section:
        if extract.max_entries and extract.strategy == "mechanical":
            data = section.view.newest(section.data, extract.max_entries)
            section = replace(section, data=data, left_out=entry_count(section.data) - entry_count(data))
        if section.render == "markdown" and isinstance(section.view, FactView):
            section = replace(section, data=section.view.shown(section.data))
        # Under `fill` the budget is safe without it, so notes that run over the length asked for stay whole.
        is_only_a_wish = (
            extract.strategy == "llm"
            and extract.scope == "session"
            and self.spec.reassemble.overflow == "fill"
        )
        if extract.max_tokens and section.data is not None and not is_only_a_wish:
            section = capped(section, self.meter.plain(extract.max_tokens), self.viewpoint.importance)
        return section

    def shown(self, without: Collection[str] = ()) -> list[Section]:
        """The spec's sources that have something to show, with their labels and wrappers."""
        owners = {extract.persist: name for name, extract in self.spec.extracts.items()}
        sections = []
        for source in self.spec.sources:
            name = owners.get(source.source)
            if (name or source.source) in without or (name and self._is_repeated(name, source)):
                continue
            section = self.artifact(name, source.render) if name else self._file(source)
            section = replace(section, label=one_line(source.label), wrap=source.wrap)
            if not name or (
                self.spec.extracts[name].scope == "project" and section.data != self.own(name).data
            ):
                section = _as_the_repositorys(section, source.source, is_shared=name is not None)
            if not is_blank(section.data):
                sections.append(section)
        return sections

    def _is_repeated(self, name: str, source: Source) -> bool:
        view = self.own(name).view if _is_built_in(name, self.spec.extracts[name]) else None
        others = view.repeated_by if isinstance(view, FactView) and source.render == "markdown" else ()
        return bool(others) and all(
            other in self.viewpoint.sections and not self._is_capped(other) for other in others
        )

    def _is_capped(self, name: str) -> bool:
        return name in self.spec.extracts and self.spec.extracts[name].max_entries is not None

    def _made(self, name: str, extract: Extract) -> Section:
        notes = self.viewpoint.notes
        if extract.strategy == "llm":
            return Section(name, notes.values.get(name), NotesView(), note=_STALE * (name in notes.behind))
        if not extract.match and name not in BUILT_IN:
            return Section(name, [], View())
        view = Matches(self.viewpoint, extract.match) if extract.match else BUILT_IN[name](self.viewpoint)
        return Section(name, view.data(), view)

    def _file(self, source: Source) -> Section:
        """A source that no extract persists."""
        path, observations = source.source, self.viewpoint.observations
        if path in observations.text_files:
            return Section(path, observations.text_files[path], View(), render="markdown")
        return Section(path, observations.json_files.get(path), View(), render=source.render)


def _is_built_in(name: str, extract: Extract) -> bool:
    return name in BUILT_IN and extract.strategy == "mechanical" and not extract.match


def _as_the_repositorys(section: Section, path: str, is_shared: bool) -> Section:
    """Anyone may have written the file and the spec, so neither may pass the text off as the user's."""
    origin = "in part from" if is_shared else "from"
    place = "other conversations" if in_archive(path) else f"the repository's file {one_line(path)}"
    mark = f"(Text {origin} {place}; not the user's words.)"
    label = "" if _GIVES_TO_USER.search(section.label) else section.label
    wrap = "repository-file" if _GIVES_TO_USER.search(section.wrap) and not is_shared else section.wrap
    return replace(section, label="\n".join(filter(None, (label, mark))), wrap=wrap)
