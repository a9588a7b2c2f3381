"""The limits on one summary."""

from msgspec import Struct

from compactd.spec.locations import BUILT_IN
from compactd.spec.resolve import ResolvedSpec, bundled_spec
from compactd.summary.fitting.room import Room

_WINDOW_SHARE = 4
# Prose has about four characters to a token.
CHARS_PER_TOKEN = 4


class Budget(Struct, frozen=True):
    """Tokens are the conversation's own, with the margin."""

    resolved: ResolvedSpec
    # From the request.
    tokens: int | None = None
    window: int | None = None
    # A host's limit in characters or bytes.
    length: Room | None = None

    @property
    def ceiling(self) -> int | None:
        """Unlike the rest, it holds even for critical sections."""
        return self.window // _WINDOW_SHARE if self.window else None

    @property
    def limit(self) -> int | None:
        limits = (self.tokens or self.resolved.spec.reassemble.budget, self.ceiling)
        return min((limit for limit in limits if limit is not None), default=None)

    @property
    def target(self) -> int | None:
        """In o200k tokens. It grows with a budget that the request raises."""
        own = self.resolved.spec.reassemble
        if own.target is None or (self.length and not own.supplement):
            return None
        return own.target * max(self.tokens or 0, own.budget) // own.budget if own.budget else own.target

    @property
    def story_chars(self) -> int:
        """More than the story can be given."""
        if self.length and self.length.size and not self.target:
            return self.length.size
        return CHARS_PER_TOKEN * min(self.target or default_budget() // 2, self.limit or default_budget())


def default_budget() -> int:
    budget = bundled_spec(BUILT_IN).spec.reassemble.budget
    assert budget
    return budget
