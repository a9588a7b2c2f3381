"""A spec's `sources`, worked out from its own list and its parent's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from compactd.patterns import lazy_pattern
from compactd.spec.defaults import title_of
from compactd.spec.model import Render, Source, Spec, tag_for

_HEADING_MARKS = lazy_pattern(r"#{1,6}(?= )")
# Hosts and other compactors look for the file lists at the end of a summary.
_LAST = "file-awareness"


class Style(NamedTuple):
    """How a spec shows most of its sections."""

    marks: str
    is_wrapped: bool
    render: Render

    @classmethod
    def of(cls, sources: Sequence[Source]) -> "Style":
        is_markdown = 2 * sum(source.render == "markdown" for source in sources) > len(sources)
        labels = [source.label for source in sources if source.label]
        headings = [found[0] for label in labels if (found := _HEADING_MARKS.match(label))]
        unlabelled = "##" if is_markdown and not labels else ""
        marks = max(headings, key=headings.count, default=unlabelled)
        is_wrapped = 2 * sum(bool(source.wrap) for source in sources) > len(sources)
        return cls(marks, is_wrapped, "markdown" if is_markdown else "json")

    def source(self, name: str, path: str) -> Source:
        label = f"{self.marks} {title_of(name)}" if self.marks else f"{title_of(name)}:"
        wrap = tag_for(name) if self.is_wrapped else ""
        return Source.model_validate({"source": path, "as": label, "wrap": wrap, "render": self.render})


def inherited_sources(spec: Spec, parent: Spec, written: Sequence[dict[str, Any]]) -> list[Source]:
    """The parent's sections, changed by those that are `written`, and one for each new extract."""
    style = Style.of(parent.sources)
    owners = {extract.persist: name for name, extract in spec.extracts.items()}
    inherited = _followed(parent, spec)
    unclaimed = {source.source: place for place, source in enumerate(inherited)}
    listed: list[tuple[int | None, Source]] = []
    for keys in written:
        path = Source.model_validate({"source": keys["source"]}).source
        if (place := unclaimed.pop(path, None)) is not None:
            start = inherited[place].model_dump(by_alias=True)
        else:
            start = style.source(owners[path], path).model_dump(by_alias=True) if path in owners else {}
        listed.append(
            (place, Source.model_validate({k: v for k, v in (start | keys).items() if v is not None}))
        )
    named = {source.source for source in (*inherited, *(source for _, source in listed))}
    new = [
        style.source(name, extract.persist)
        for name, extract in spec.extracts.items()
        if name not in parent.extracts and extract.persist not in named
    ]
    if any(place is not None for place, _ in listed):
        sources = _rearranged(inherited, listed)
    else:
        sources, new = inherited, [*(source for _, source in listed), *new]
    end = len(sources) - bool(sources and owners.get(sources[-1].source) == _LAST)
    return [*sources[:end], *new, *sources[end:]]


def _followed(parent: Spec, spec: Spec) -> list[Source]:
    """The parent's sources, each of which moves or goes with its extract."""
    owners = {extract.persist: name for name, extract in parent.extracts.items()}
    sources = []
    for source in parent.sources:
        if source.source not in owners:
            sources.append(source)
        elif extract := spec.extracts.get(owners[source.source]):
            sources.append(source.model_copy(update={"source": extract.persist}))
    return sources


def _rearranged(inherited: list[Source], listed: list[tuple[int | None, Source]]) -> list[Source]:
    """The listed sources take, in the child's order, the places that they had. A new one goes along with the
    listed one before it, or else with the one after it."""
    groups: list[list[Source]] = [[]]
    has_inherited = False
    for place, source in listed:
        if place is not None and has_inherited:
            groups.append([])
        has_inherited = has_inherited or place is not None
        groups[-1].append(source)
    places = sorted(place for place, _ in listed if place is not None)
    replacements = dict(zip(places, groups, strict=True))
    return [new for place, source in enumerate(inherited) for new in replacements.get(place, [source])]
