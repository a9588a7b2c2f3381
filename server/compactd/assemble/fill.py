"""Sharing a number of tokens among drafts."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from compactd.assemble.draft import Draft
from compactd.assemble.section import Section
from compactd.assemble.tokens import MOST_CHARS_PER_TOKEN, count
from compactd.assemble.view import EntryPath, Tier
from compactd.importance import Importance
from compactd.spec.model import Priority
from compactd.text import to_json

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
# The share of the room that each section gets before priorities count, so that it shrinks before it drops.
_FLOOR_SHARE = 0.04


def fill(drafts: Sequence[Draft], limit: int, text: Callable[[], str]) -> None:
    """Grow the drafts while `text()`, which shows them, stays within `limit` o200k tokens."""
    growth = _Growth(limit - count(text()))
    ranked = [[draft for draft in drafts if draft.section.priority == priority] for priority in PRIORITIES]
    for peers in ranked:
        growth.share(peers, Tier.ESSENTIAL, int(limit * _FLOOR_SHARE))
    for tier in Tier:
        for peers in ranked:
            growth.share(peers, tier, limit)
    # Steps were priced one by one. Only the count of the whole is the promise.
    while growth.taken and (excess := count(text()) - limit) > 0:
        while growth.taken and excess > 0:
            draft, path, cost = growth.taken.pop()
            draft.undo(path)
            excess -= max(cost, 1)


class _Growth:
    def __init__(self, room: int) -> None:
        self._room = room
        self.taken: list[tuple[Draft, EntryPath, int]] = []

    def share(self, peers: Sequence[Draft], tier: Tier, enough: int) -> None:
        """Let equals take steps, the one that has taken least going next, until each has had `enough`."""
        spent = [(0, rank) for rank in range(len(peers))]
        while spent:
            tokens, rank = heapq.heappop(spent)
            if tokens <= enough and (step := peers[rank].advance(tier, self._room)):
                path, cost = step
                self._room -= cost
                self.taken.append((peers[rank], path, cost))
                heapq.heappush(spent, (tokens + cost, rank))


def capped(section: Section, limit: int, importance: Importance) -> Section:
    """The section, with data that is within `limit` o200k tokens in its own rendering."""
    rendered = to_json if section.render == "json" else section.view.markdown
    whole = rendered(section.data)
    if len(whole) <= limit * MOST_CHARS_PER_TOKEN and count(whole) <= limit:
        return section
    draft = Draft(Section(section.name, section.data, section.view, render=section.render), importance)
    fill([draft], limit, lambda: rendered(draft.data()))
    return replace(section, data=draft.data(), left_out=section.left_out + draft.left_out, shortened=True)
