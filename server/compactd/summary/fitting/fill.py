"""Sharing room among drafts.

Pins are served first. Then every section gets a little, so that it shrinks before it drops; then all get
their essentials, by priority, before any gets more. Detail is added only up to the room's target.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import get_args

from msgspec.structs import replace

from compactd.spec.model import Priority
from compactd.summary.fitting.draft import Draft
from compactd.summary.fitting.room import Room
from compactd.summary.fitting.section import Section
from compactd.summary.fitting.view import EntryPath, Tier
from compactd.summary.importance import Importance
from compactd.text import to_json
from compactd.tokens.counting import MOST_CHARS_PER_TOKEN, count

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
_FLOOR_SHARE = 0.04
_UNLIMITED = 2**53


def fill(drafts: Sequence[Draft], room: Room, text: Callable[[], str]) -> None:
    """Grow the drafts while `text()`, which shows them, stays within the room."""
    limit = _UNLIMITED if room.size is None else room.size
    growth = _Growth(room.measure(text()))
    growth.share([draft for draft in drafts if draft.section.is_pinned], Tier.SPARE, limit)
    ranked = [[draft for draft in drafts if draft.section.priority == priority] for priority in PRIORITIES]
    for peers in ranked:
        growth.share(peers, Tier.USEFUL, limit, enough=int(min(limit, room.target or limit) * _FLOOR_SHARE))
    for tier in Tier:
        detail = [draft for draft in drafts if _is_detail(draft, tier, room)]
        for peers in ranked:
            growth.share([draft for draft in peers if draft not in detail], tier, limit)
        # Detail competes on equal terms, or a long paste would leave nothing for the story.
        growth.share(detail, tier, min(limit, room.target or limit))
    # Steps are priced one by one, and neighbours that share a heading cost less than their prices.
    for _ in range(2):
        growth.used, taken = room.measure(text()), len(growth.taken)
        if growth.used > 0.97 * (ceiling := min(limit, room.target or limit)):
            break
        for tier in Tier:
            for peers in ranked:
                growth.share(peers, tier, ceiling)
        if len(growth.taken) == taken:
            break
    # Only the size of the whole is the promise.
    while growth.taken and (excess := room.measure(text()) - limit) > 0:
        # A step may free more than its price, so only half of the excess is taken back at a time.
        excess = (excess + 1) // 2
        while growth.taken and excess > 0:
            draft, path, cost = growth.taken.pop()
            draft.undo(path)
            excess -= max(cost, 1)


def _is_detail(draft: Draft, tier: Tier, room: Room) -> bool:
    gives_way = room.is_strict and draft.section.view.gives_way
    return bool(room.target) and tier > (Tier.ESSENTIAL if gives_way else Tier.USEFUL)


class _Growth:
    def __init__(self, used: int) -> None:
        self.used = used
        self.taken: list[tuple[Draft, EntryPath, int]] = []

    def share(self, peers: Sequence[Draft], tier: Tier, ceiling: int, enough: int = _UNLIMITED) -> None:
        """Let equals take steps, the one that has taken least going next, until each has had `enough`."""
        spent = [(0, rank) for rank in range(len(peers))]
        while spent:
            size, rank = heapq.heappop(spent)
            if size <= enough and (step := peers[rank].advance(tier, ceiling - self.used)):
                path, cost = step
                self.used += cost
                self.taken.append((peers[rank], path, cost))
                heapq.heappush(spent, (size + cost, rank))


def capped(section: Section, limit: int, importance: Importance) -> Section:
    """The section, with data that is within `limit` o200k tokens in its own rendering."""
    rendered = to_json if section.render == "json" else section.view.markdown
    whole = rendered(section.data)
    if len(whole) <= limit * MOST_CHARS_PER_TOKEN and count(whole) <= limit:
        return section
    draft = Draft(Section(section.name, section.data, section.view, render=section.render), importance, count)
    fill([draft], Room(limit), lambda: rendered(draft.data()))
    return replace(section, data=draft.data(), left_out=section.left_out + draft.left_out, shortened=True)
