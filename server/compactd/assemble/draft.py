"""A section that grows one step at a time. Only steps that are tried are ever tokenized."""

from collections import deque

from compactd.assemble.section import Section
from compactd.assemble.tokens import MOST_CHARS_PER_TOKEN, count
from compactd.assemble.view import EntryPath, Step, Tier
from compactd.importance import Importance
from compactd.text import Json, to_json

# After this many steps in a row that do not fit, the rest are not worth counting.
_MISSES = 6
_LEFT_OUT_NOTE_TOKENS = 8
# An object with up to this many keys is a record, and keeps its shape. A larger one is a table.
_FIELDS = 8


class Draft:
    def __init__(self, section: Section, importance: Importance) -> None:
        self.section = section
        steps = sorted(
            section.view.steps(section.data, importance), key=lambda step: (step.tier, -step.worth)
        )
        self._entries = len({step.path for step in steps})
        self._waiting = deque(steps)
        self._step_count = len(steps)
        # For each entry that shows, the steps taken for it and what each would cost alone.
        self._taken: dict[EntryPath, list[tuple[Json, int]]] = {}
        self._groups: set[EntryPath] = set()
        self._misses = 0
        self._text: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self._taken

    @property
    def is_whole(self) -> bool:
        return sum(map(len, self._taken.values())) == self._step_count

    @property
    def left_out(self) -> int:
        return self._entries - len(self._taken)

    def advance(self, tier: Tier, room: int) -> tuple[EntryPath, int] | None:
        """Take the next step up to `tier` that fits in `room` tokens. Gives its entry and what it added."""
        while self._waiting and self._waiting[0].tier <= tier and self._misses < _MISSES:
            step = self._waiting.popleft()
            earlier = self._taken.get(step.path)
            paid = earlier[-1][1] if earlier else -self._opening_cost(step)
            line = self._line(step)
            if len(line) <= (room + paid) * MOST_CHARS_PER_TOKEN and (cost := count(line)) - paid <= room:
                self._taken.setdefault(step.path, []).append((step.value, cost))
                self._groups.add(step.path[:-1])
                self._misses, self._text = 0, None
                return step.path, cost - paid
            self._misses += 1
        return None

    def undo(self, path: EntryPath) -> None:
        self._text = None
        self._taken[path].pop()
        if not self._taken[path]:
            del self._taken[path]

    def data(self) -> Json:
        chosen = {path: taken[-1][0] for path, taken in self._taken.items()}
        return _selected(self.section.data, chosen)

    def text(self, tags: frozenset[str]) -> str:
        if self._text is None:
            self._text = self.section.text(self.data(), self.left_out, tags)
        return self._text

    def _line(self, step: Step) -> str:
        if self.section.render == "json":
            return to_json(step.value)
        return self.section.view.line(step.path, step.value) + self.section.view.separator

    def _opening_cost(self, step: Step) -> int:
        """What the entry's key, and for the first entry the label and wrapper, add."""
        cost, section = 0, self.section
        if not self._taken:
            cost += (
                count(section.label + section.note) + 2 * count(f"<{section.wrap}>") + _LEFT_OUT_NOTE_TOKENS
            )
        if step.path and isinstance(step.path[-1], str):
            cost += count(step.path[-1]) + 2
        elif len(step.path) > 1 and step.path[:-1] not in self._groups:
            cost += count(section.view.group_name(str(step.path[-2]))) + 3
        return cost


def _selected(data: Json, chosen: dict[EntryPath, Json]) -> Json:
    """`data` with only the chosen entries, in their first order."""
    if () in chosen:
        return chosen[()]
    children: dict[str | int, dict[EntryPath, Json]] = {}
    for path, value in chosen.items():
        children.setdefault(path[0], {})[path[1:]] = value
    if isinstance(data, list):
        return [children[index][()] for index in sorted(children, key=int)]
    if not isinstance(data, dict):
        return ""
    return {
        key: _selected(value, children.get(key, {}))
        for key, value in data.items()
        if key in children or (len(data) <= _FIELDS and isinstance(value, list | dict))
    }
