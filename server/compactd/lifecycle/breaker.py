"""The circuit breaker that stops `plan` from waiting on a model that keeps failing."""

from msgspec import Struct

_FAILURES = 3
_RESET_SECONDS = 300


class Breaker(Struct, frozen=True):
    failures: int = 0
    last_failure: float = 0

    def after(self, *, failed: bool, now: float) -> "Breaker":
        return Breaker(self.failures + 1, now) if failed else Breaker()

    def is_open(self, now: float) -> bool:
        """After a pause it lets one attempt through; another failure opens it again."""
        return self.failures >= _FAILURES and now - self.last_failure < _RESET_SECONDS
