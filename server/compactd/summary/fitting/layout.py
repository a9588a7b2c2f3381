"""Sections, fitted to their room by an overflow strategy.

Every summary, digest and hook text is made here.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.spec.model import Overflow
from compactd.summary.fitting.draft import Draft
from compactd.summary.fitting.fill import PRIORITIES, fill
from compactd.summary.fitting.room import Room
from compactd.summary.fitting.section import Section
from compactd.summary.importance import Importance


class Placed(NamedTuple):
    text: str
    # `unused` had only detail to offer, and there was enough without it.
    status: Literal["kept", "shrunk", "dropped", "unused"]


_DROPPED = Placed("", "dropped")


class Layout(Struct, frozen=True):
    sections: Sequence[Section]
    opening: Sequence[str] = ()
    closing: str = ""

    @property
    def tags(self) -> frozenset[str]:
        return frozenset(section.wrap for section in self.sections if section.wrap)

    def text(self, placed: Sequence[Placed], *, names_dropped: bool = False) -> str:
        blocks = [*self.opening, *(each.text for each in placed)]
        pairs = zip(self.sections, placed, strict=False)
        if names_dropped and (
            dropped := [section.name for section, each in pairs if each.status == "dropped"]
        ):
            blocks.append(f"Left out for lack of room: {', '.join(dropped)}.")
        return "\n\n".join(filter(None, [*blocks, self.closing]))


class Assembled(NamedTuple):
    text: str
    placed: dict[str, Placed]


def assemble(layout: Layout, room: Room, overflow: Overflow, importance: Importance) -> Assembled:
    """Under `trim-lowest` and `truncate-all`, critical sections may still leave it too large.

    Sections that only stand in for others take what room is left, under any strategy.
    """
    layout = _with_frame_that_fits(layout, room)
    fills = overflow == "fill" and room.size is not None
    own = [section for section in layout.sections if not section.stands_in]
    placed = (
        _grown(layout, [], own, room, importance)
        if fills
        else _whole_or_trimmed(layout, own, room, overflow, importance)
    )
    placed += _grown(layout, placed, layout.sections[len(own) :], room, importance)
    text = layout.text(placed, names_dropped=True)
    by_name = {section.name: each for section, each in zip(layout.sections, placed, strict=True)}
    return Assembled(text if room.holds(text) else layout.text(placed), by_name)


def _with_frame_that_fits(layout: Layout, room: Room) -> Layout:
    """In a tiny room, the lines around the sections give way, the last first."""
    while (layout.closing or layout.opening) and not room.holds(layout.text([])):
        layout = (
            replace(layout, closing="") if layout.closing else replace(layout, opening=layout.opening[:-1])
        )
    return layout


def _grown(
    layout: Layout, before: Sequence[Placed], sections: Sequence[Section], room: Room, importance: Importance
) -> list[Placed]:
    drafts = [Draft(section, importance, room.measure) for section in sections]
    if drafts:
        fill(drafts, room, lambda: layout.text([*before, *(_placed(draft, layout.tags) for draft in drafts)]))
    return [_placed(draft, layout.tags) for draft in drafts]


def _placed(draft: Draft, tags: frozenset[str]) -> Placed:
    if draft.is_empty:
        return _DROPPED if draft.had_more_than_detail else Placed("", "unused")
    return Placed(draft.text(tags), "kept" if draft.is_whole else "shrunk")


def _whole_or_trimmed(
    layout: Layout, sections: Sequence[Section], room: Room, overflow: Overflow, importance: Importance
) -> list[Placed]:
    placed = [Placed(section.text(section.data, 0, layout.tags), "kept") for section in sections]
    if room.size is None or room.holds(layout.text(placed)):
        return placed
    # The non-critical sections, in the order in which they go.
    expendable = [rank for rank, section in enumerate(sections) if section.priority != "critical"]
    expendable.sort(key=lambda rank: (PRIORITIES.index(sections[rank].priority), rank), reverse=True)
    if overflow == "truncate-all":
        # One more for the blank line between sections.
        sizes = {rank: room.measure(placed[rank].text) + 1 for rank in expendable}
        remaining = sum(sizes.values())
        left = room.size - (room.measure(layout.text(placed)) - remaining)
        # Smallest first: what a small one needs beyond its share, to show at all, comes off the larger ones.
        for rank in sorted(sizes, key=lambda rank: sizes[rank]):
            share = Room(left * sizes[rank] // remaining - 1, room.measure)
            shrunk = _shrunk(sections[rank], share, layout.tags, importance)
            placed[rank] = min(placed[rank], shrunk, key=lambda each: room.measure(each.text))
            left, remaining = left - room.measure(placed[rank].text) - 1, remaining - sizes[rank]
    for rank in expendable:
        if room.holds(layout.text(placed, names_dropped=True)):
            break
        placed[rank] = _DROPPED
    return placed


def _shrunk(section: Section, room: Room, tags: frozenset[str], importance: Importance) -> Placed:
    draft = Draft(section, importance, room.measure)
    fill([draft], room, lambda: "" if draft.is_empty else draft.text(tags))
    return Placed(draft.text(tags), "shrunk")
