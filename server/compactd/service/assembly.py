"""From a spec and its material to the text of a summary."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from compactd.assemble.fill import capped
from compactd.assemble.section import Section
from compactd.assemble.summary import Layout, Placed, Summary
from compactd.extract.earlier_summary import LABEL
from compactd.extract.facts import BUILT_IN, EARLIER_SUMMARY
from compactd.service.artifacts import Material, sources_of
from compactd.spec.model import Spec
from compactd.spec.resolve import BUILT_IN as BUILT_IN_SPEC
from compactd.spec.resolve import ResolvedSpec, bundled_spec
from compactd.text import is_blank

_WINDOW_SHARE = 4
_EARLIER_SUMMARY_SHARE = 3


@dataclass(frozen=True)
class Brief:
    """What one summary is asked to be."""

    resolved: ResolvedSpec
    budget: int | None = None
    window: int | None = None
    footer: str = ""
    notices: Sequence[str] = ()
    # A model extract has no fresh value, so the built-in sections may stand in for it.
    lacks_model: bool = False
    shows_earlier_summary: bool = False

    @property
    def ceiling(self) -> int | None:
        return self.window // _WINDOW_SHARE if self.window else None

    @property
    def limit(self) -> int | None:
        limits = (self.budget or self.resolved.spec.reassemble.budget, self.ceiling)
        return min((limit for limit in limits if limit is not None), default=None)


@dataclass(frozen=True)
class Assembly:
    text: str
    artifacts: dict[str, Section]
    # What became of each section that had anything to show.
    placed: dict[str, Placed]


def default_budget() -> int:
    budget = bundled_spec(BUILT_IN_SPEC).spec.reassemble.budget
    assert budget
    return budget


def assemble(brief: Brief, material: Material) -> Assembly:
    spec = brief.resolved.spec
    artifacts = {name: material.artifact(name, extract) for name, extract in spec.extracts.items()}
    sections = laid_out(spec, artifacts, material)
    if brief.shows_earlier_summary:
        sections = _earlier_summary(brief, material) + sections
    summary = fitted(Layout(sections, spec.reassemble.title, brief.notices, brief.footer), brief, material)
    # A summary that says nothing would erase the conversation.
    if (brief.lacks_model or not sections) and (stand_ins := _stand_ins(spec.extracts, material)):
        summary.extend(stand_ins, material.meter.plain(brief.limit or default_budget()))
    text = summary.text()
    if brief.limit is not None and (tokens := material.meter(text)) > brief.limit:
        message = f"Critical artifacts make the summary {tokens:,} tokens, over the budget of {brief.limit:,}"
        material.scope.warnings.add("over-budget", message)
    return Assembly(text, artifacts, {section.name: placed for section, placed in summary.placed()})


def laid_out(
    spec: Spec, artifacts: Mapping[str, Section], material: Material, without: Collection[str] = ()
) -> list[Section]:
    """The spec's sources that have something to show, with their labels and wrappers."""
    owners = {extract.persist: name for name, extract in spec.extracts.items()}
    sections = []
    for source in sources_of(spec):
        name = owners.get(source.source, source.source)
        if name in without or (source.source in owners and name not in artifacts):
            continue
        section = artifacts[name] if source.source in owners else material.file(source.source)
        if section.shortened and source.render == "markdown":
            # The cap holds more as a note than it did as JSON.
            section = material.artifact(name, spec.extracts[name], "markdown")
        render = source.render if section.render == "json" else section.render
        if not is_blank(section.data):
            sections.append(replace(section, label=source.label, wrap=source.wrap, render=render))
    # As a note, the corrections would only say the user's messages again.
    if any(section.name == "user-messages" and not section.left_out for section in sections):
        return [s for s in sections if (s.name, s.render) != ("user-corrections", "markdown")]
    return sections


def fitted(layout: Layout, brief: Brief, material: Material) -> Summary:
    meter, reassemble = material.meter, brief.resolved.spec.reassemble
    limit = None if brief.limit is None else meter.plain(brief.limit)
    # A bundled spec's caps suit its own budget. Under a smaller one, whole artifacts would go.
    squeezed = brief.resolved.is_bundled and brief.limit != reassemble.budget
    summary = Summary(layout, material.importance)
    summary.fit(limit, "fill" if squeezed else reassemble.overflow)
    if brief.ceiling is not None and summary.tokens > meter.plain(brief.ceiling):
        summary = Summary(layout, material.importance)
        summary.fit(limit, "fill")
    return summary


def _earlier_summary(brief: Brief, material: Material) -> list[Section]:
    section = replace(material.built_in(EARLIER_SUMMARY), priority="high", label=LABEL, render="markdown")
    if not section.data:
        return []
    if brief.limit is None or brief.resolved.spec.reassemble.overflow == "fill":
        return [section]
    share = material.meter.plain(brief.limit // _EARLIER_SUMMARY_SHARE)
    section = capped(section, share, material.importance)
    return [section] if section.data else []


def _stand_ins(present: Collection[str], material: Material) -> list[Section]:
    built_in = bundled_spec(BUILT_IN_SPEC).spec
    artifacts = {
        name: material.artifact(name, extract)
        for name, extract in built_in.extracts.items()
        if name in BUILT_IN and name not in present and name != "user-corrections"
    }
    return laid_out(built_in, artifacts, material)
