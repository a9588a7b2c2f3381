"""Sections, fitted to a budget by an overflow strategy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from compactd.assemble.draft import Draft
from compactd.assemble.fill import PRIORITIES, fill
from compactd.assemble.section import Section
from compactd.assemble.tokens import count
from compactd.importance import Importance
from compactd.spec.model import Overflow


class Placed(NamedTuple):
    text: str
    status: Literal["kept", "shrunk", "dropped"]


_DROPPED = Placed("", "dropped")


@dataclass(frozen=True)
class Layout:
    sections: Sequence[Section]
    title: str = ""
    notices: Sequence[str] = ()
    footer: str = ""


class Summary:
    """Limits are in o200k tokens."""

    def __init__(self, layout: Layout, importance: Importance) -> None:
        self._importance = importance
        self._opening = [line for line in (layout.title, *layout.notices) if line]
        self._closing = [layout.footer] if layout.footer else []
        self._own = list(layout.sections)
        self._tags = frozenset(section.wrap for section in layout.sections if section.wrap)
        self._shown: dict[int, tuple[Section, Placed | Draft]] = {}
        self._names_dropped = True

    def fit(self, limit: int | None, overflow: Overflow) -> None:
        """Under `trim-lowest` and `truncate-all`, critical sections may still leave it over the limit."""
        if limit is not None:
            self._fit_frame(limit)
        if limit is not None and overflow == "fill":
            self._shown.clear()
            self.extend(self._own, limit)
            return
        for rank, section in enumerate(self._own):
            self._shown[rank] = section, Placed(section.text(section.data, 0, self._tags), "kept")
        if limit is not None and self.tokens > limit:
            if overflow == "truncate-all":
                self._truncate_all(limit)
            self._trim_lowest(limit)

    def extend(self, sections: Sequence[Section], limit: int) -> None:
        """Add as much of `sections` as the spare room takes."""
        drafts = [Draft(section, self._importance) for section in sections]
        for draft in drafts:
            self._shown[len(self._shown)] = draft.section, draft
        self._names_dropped = False
        fill(drafts, limit, self.text)
        for rank, (section, shown) in self._shown.items():
            self._shown[rank] = section, self._placed(shown)
        self._names_dropped = True
        self._names_dropped = self.tokens <= limit

    def text(self) -> str:
        placed = self.placed()
        blocks = [*self._opening, *(shown.text for _, shown in placed if shown.text)]
        dropped = [section.name for section, shown in placed if not shown.text]
        if dropped and self._names_dropped:
            blocks.append(f"Left out for lack of room: {', '.join(dropped)}.")
        return "\n\n".join([*blocks, *self._closing])

    @property
    def tokens(self) -> int:
        return count(self.text())

    def placed(self) -> list[tuple[Section, Placed]]:
        return [(section, self._placed(shown)) for section, shown in self._shown.values()]

    def _placed(self, shown: Placed | Draft) -> Placed:
        if isinstance(shown, Placed):
            return shown
        return (
            _DROPPED
            if shown.is_empty
            else Placed(shown.text(self._tags), "kept" if shown.is_whole else "shrunk")
        )

    def _fit_frame(self, limit: int) -> None:
        """Under a tiny budget, the lines around the sections give way."""
        while (self._opening or self._closing) and count("\n\n".join(self._opening + self._closing)) > limit:
            (self._closing or self._opening).pop()

    def _expendable(self) -> list[int]:
        """The ranks of non-critical sections, in the order in which they go."""
        ranks = [rank for rank, section in enumerate(self._own) if section.priority != "critical"]
        return sorted(
            ranks, key=lambda rank: (PRIORITIES.index(self._own[rank].priority), rank), reverse=True
        )

    def _trim_lowest(self, limit: int) -> None:
        for rank in self._expendable():
            if self.tokens <= limit:
                return
            self._shown[rank] = self._own[rank], _DROPPED
        self._names_dropped = self.tokens <= limit

    def _truncate_all(self, limit: int) -> None:
        # One token each for the blank line between sections.
        sizes = {rank: count(self._placed(self._shown[rank][1]).text) + 1 for rank in self._expendable()}
        room, remaining = limit - (self.tokens - sum(sizes.values())), sum(sizes.values())
        # Smallest first: what a small one needs beyond its share, to show at all, comes off the larger ones.
        for rank in sorted(sizes, key=lambda rank: sizes[rank]):
            section = self._own[rank]
            whole = self._placed(self._shown[rank][1])
            shrunk = self._shrunk(section, room * sizes[rank] // remaining - 1)
            best = shrunk if count(shrunk.text) < count(whole.text) else whole
            self._shown[rank] = section, best
            room, remaining = room - count(best.text) - 1, remaining - sizes[rank]

    def _shrunk(self, section: Section, limit: int) -> Placed:
        draft = Draft(section, self._importance)
        fill([draft], limit, lambda: "" if draft.is_empty else draft.text(self._tags))
        return Placed(draft.text(self._tags), "shrunk")
