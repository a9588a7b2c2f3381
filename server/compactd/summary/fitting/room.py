"""How much a text may take, in tokens, characters or bytes."""

from collections.abc import Callable
from typing import NamedTuple

from compactd.tokens.counting import count

Measure = Callable[[str], int]


class Room(NamedTuple):
    # None is no limit.
    size: int | None
    # By default, o200k tokens with no margin.
    measure: Measure = count
    # Detail is added only up to this size; and if it is strict, so is all but the essentials of the
    # views that give way.
    target: int | None = None
    is_strict: bool = False

    def holds(self, text: str) -> bool:
        return self.size is None or self.measure(text) <= self.size
