"""Making room in a full context: how deep a trim goes, and where a summary ends if one is needed.

| a summary of the oldest | the dialogue, with calls and results as stubs | the tail, whole |
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.cut import cut_points
from compactd.conversation.model import Record, Role
from compactd.lifecycle.allowances import Policy, tail_start
from compactd.lifecycle.decision import ENOUGH, Gauge
from compactd.lifecycle.trimming import trim
from compactd.tokens.sizing import history_tokens

# Shares of the window. A trim that would leave more goes deeper, and a summary leaves no more.
_AIM = 0.4
# A host may find its context full long before the window is. A trim must then free a fifth of it.
_HEADROOM = 1.6


class LiveContext(Struct, frozen=True):
    """What a context holds now. Sizes are in tokens."""

    records: Sequence[Record]
    summary: int
    gauge: Gauge
    policy: Policy
    # The size of the whole context, with the edits in force.
    used: int

    def size(self, records: Sequence[Record]) -> int:
        return history_tokens((record for record in records if not record.is_preamble), self.policy.meter)

    def used_with(self, records: Sequence[Record]) -> int:
        return self.gauge.context(self.summary + self.size(records))

    def trim_to_fit(self, capacity: float) -> tuple[Policy, int]:
        """The gentlest trim that is deep enough, or else the deepest; and the size that it leaves."""
        for policy in (self.policy, replace(self.policy, is_deep=True)):
            if (used := self.used_with(trim(self.records, policy).records)) <= _AIM * capacity:
                break
        return policy, used

    @property
    def capacity(self) -> float:
        """The window, given that the host finds the context full."""
        return min(self.policy.window, _HEADROOM * self.used) if self.policy.window else self.used

    def sufficient_trim(self) -> Policy | None:
        capacity = self.capacity
        policy, used = self.trim_to_fit(capacity)
        if used >= ENOUGH * capacity and self._is_too_large(
            tail_start(self.records, policy), _AIM * capacity
        ):
            policy = replace(self.policy, trims_tail=True)
            used = self.used_with(trim(self.records, policy).records)
        return policy if used < ENOUGH * capacity else None

    def _is_too_large(self, tail: int, room: float) -> bool:
        return self.size(self.records[tail:]) > room

    def stretch(self, tail: int, summary: int) -> tuple[int, Policy, list[Record]]:
        """Where to cut so that a summary, the trimmed stretch and the tail fit; and the records as trimmed.

        `tail` is the latest place at which to cut.
        """
        room = self.gauge.history_in(_AIM * self.capacity) - summary
        policy = replace(self.policy, trims_tail=self._is_too_large(tail, room))
        records = trim(self.records, policy, has_new_start=True).records
        first = next(
            (n for n, record in enumerate(records) if not record.is_preamble and not record.unseen), 0
        )
        fitting, tokens = [tail], self.size(records[tail:])
        for point in (point for point in cut_points(records) if first < point < tail):
            if (tokens := tokens + self.size(records[point : fitting[-1]])) > room:
                break
            fitting.append(point)
        # A stretch reads best from a request on, unless that costs much of it.
        early = fitting[len(fitting) * 2 // 3 :]
        opening = (
            point for point in reversed(early) if point < len(records) and records[point].has(Role.USER)
        )
        return next(opening, fitting[-1]), policy, records
