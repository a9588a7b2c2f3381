"""The decision to do nothing, prune or compact. All trigger arithmetic is here."""

from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.settings.model import Settings

# A compaction that frees less of the history than this is not worth what it blurs.
LEAST_SAVING = 0.1
# A trim that leaves less than this share of the window needs no summary.
ENOUGH = 0.5
# How far below the threshold, as a share of the window, a preview starts, and a trim must get.
_PREWARM_LEAD, _PRUNE_HEADROOM = 0.08, 0.2
_FAILURE_PAUSE_MS = 300_000


class Situation(Struct, frozen=True):
    """Sizes are in tokens."""

    window: int
    history: int
    system: int = 0
    tools: int = 0
    # The provider's count, and whether it is from before the context last shrank.
    reported: int | None = None
    reported_is_stale: bool = False
    # What each remedy would free.
    by_pruning: int = 0
    by_compacting: int = 0
    idle: bool = False
    has_model: bool = False
    breaker_open: bool = False
    failed_attempts: int = 0
    ms_since_attempt: int | None = None


class WindowShares(NamedTuple):
    window: int
    system: int
    tools: int
    history: int
    output: int
    free: int

    @property
    def used(self) -> int:
        return self.system + self.tools + self.history


class Gauge(NamedTuple):
    """Turns our estimate of a history into the size of the whole context, as the provider counts it."""

    overhead: int = 0
    scale: float = 1

    @classmethod
    def of(cls, situation: Situation, settings: Settings) -> "Gauge":
        allocation = allocate(situation, settings)
        scale = allocation.history / situation.history if allocation.history else 1
        return cls(allocation.system + allocation.tools, scale)

    def context(self, history: int) -> int:
        return self.overhead + round(history * self.scale)

    def history_in(self, tokens: float) -> int:
        return int((tokens - self.overhead) / self.scale)


class Decision(Struct, frozen=True):
    strategy: Literal["noop", "prune", "full", "mechanical"]
    reason: str
    saved: int = 0
    prewarm: bool = False
    retry_after_ms: int | None = None


def allocate(situation: Situation, settings: Settings) -> WindowShares:
    window, system, tools, history = situation.window, situation.system, situation.tools, situation.history
    if situation.reported and not _usage_fault(situation):
        # The provider's count is the truth. What the messages do not explain, no compaction removes.
        tools = min(tools, situation.reported)
        system = min(max(system, situation.reported - tools - history), situation.reported - tools)
        history = situation.reported - tools - system
    left = max(0, window - system - tools - history)
    output = min(settings.reserve_tokens, window // 4, left)
    return WindowShares(window, system, tools, history, output, left - output)


def decide(situation: Situation, settings: Settings) -> Decision:
    allocation = allocate(situation, settings)
    # Savings were estimated with a margin, which the provider's count corrects.
    scale = allocation.history / max(situation.history, 1)
    scaled = replace(
        situation,
        by_pruning=int(situation.by_pruning * scale),
        by_compacting=int(situation.by_compacting * scale),
    )
    decision = _decide(scaled, allocation, settings)
    usage = f"{allocation.used:,} of {situation.window:,} tokens ({allocation.used / situation.window:.0%})"
    ignored = f"; {fault}" if (fault := _usage_fault(situation)) else ""
    return replace(decision, reason=f"{decision.reason}: {usage}{ignored}")


def is_worth_early(used: int, freed: int, threshold: float, window: float) -> bool:
    """A trim leaves more than a summary does, and each turn pays for it. Trimming sooner offsets that."""
    return used >= threshold - _PREWARM_LEAD * window and freed >= _PRUNE_HEADROOM * window


def _usage_fault(situation: Situation) -> str:
    if not situation.reported:
        return ""
    if situation.reported_is_stale:
        return f"ignored a usage of {situation.reported:,}, which is older than the last compaction"
    if situation.reported > situation.window:
        return f"ignored a usage of {situation.reported:,}, which is impossible in this window"
    return ""


def _decide(situation: Situation, allocation: WindowShares, settings: Settings) -> Decision:
    window, used = situation.window, allocation.used
    hard = settings.hard_trigger_threshold * window
    soft = min(settings.prewarm_threshold * window, hard)
    if not settings.enabled:
        return Decision("noop", "Automatic compaction is disabled")
    has_model = situation.has_model and not situation.breaker_open
    pruning = situation.by_pruning if settings.prune else 0
    compacting = situation.by_compacting
    most_left = min(ENOUGH * window, max(soft - _PRUNE_HEADROOM * window, ENOUGH * soft))
    pruning_is_enough = pruning > 0 and used - pruning <= most_left
    # Under the hard threshold, a compaction that leaves the context over the soft one would soon repeat.
    helps = compacting >= LEAST_SAVING * (allocation.history if used >= hard else window) and compacting > 0
    prewarm = has_model and helps and not pruning_is_enough and used >= soft - _PREWARM_LEAD * window
    if used < soft and not (pruning_is_enough and is_worth_early(used, pruning, soft, window)):
        return Decision("noop", f"Under the threshold of {soft / window:.0%}", prewarm=prewarm)
    if pruning_is_enough or (pruning > 0 and used >= hard and used - compacting >= soft):
        return Decision("prune", f"Trimming frees about {pruning:,} tokens", pruning)
    overhead = allocation.system + allocation.tools
    if overhead >= hard or (overhead >= soft and (used < hard or not helps)):
        fixed = f"The fixed overhead alone is {overhead:,} tokens, over the threshold of {soft:,.0f}"
        return Decision("noop", f"{fixed}, so compaction cannot help")
    if not helps:
        return Decision("noop", f"Compaction would free only {max(compacting, 0):,} tokens")
    if wait := _wait(situation, settings, urgent=used >= hard):
        return replace(wait, prewarm=prewarm)
    reason = f"Over the threshold of {(hard if used >= hard else soft) / window:.0%}"
    if situation.failed_attempts:
        reason += ", retrying after a failure"
    if not has_model:
        reason += ", and the model keeps failing" if situation.breaker_open else ", with no model"
    return Decision("full" if has_model else "mechanical", reason, compacting)


def _wait(situation: Situation, settings: Settings, *, urgent: bool) -> Decision | None:
    since = situation.ms_since_attempt
    if situation.failed_attempts > 1 and (since is None or since < _FAILURE_PAUSE_MS):
        remaining = None if since is None else _FAILURE_PAUSE_MS - since
        return Decision("noop", "Compaction failed, and so did its retry", retry_after_ms=remaining)
    if urgent:
        return None
    if not situation.idle:
        return Decision("noop", "Waiting until the agent is idle")
    if not situation.failed_attempts and since is not None and since < settings.prewarm_debounce_ms:
        remaining = settings.prewarm_debounce_ms - since
        return Decision("noop", "Too soon after the last compaction", retry_after_ms=remaining)
    return None
