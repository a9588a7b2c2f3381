"""When `prune` trims. Each trim costs the prompt cache, so trims are rare."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from compactd.conversation.markers import holds_mark
from compactd.conversation.model import AssistantMessage, Record, Role, SystemMessage
from compactd.lifecycle.allowances import Policy, tail_start
from compactd.lifecycle.decision import LEAST_SAVING, is_worth_early
from compactd.lifecycle.live_context import LiveContext
from compactd.settings.model import Settings

_LEAST_GAIN = 20_000
_TURNS_BETWEEN_BATCHES = 25
# Providers keep a prompt cached for five minutes by default.
_CACHE_MS = 300_000


def due_trim(
    live: LiveContext, settings: Settings, *, force: bool, reapply: bool, cache_cold: bool
) -> Policy:
    """A host that reapplies asks before every request, and never asks `plan`."""
    window, hard, used = live.policy.window or math.inf, settings.hard_trigger_threshold, live.used
    threshold = (min(settings.prewarm_threshold, hard) if reapply else hard) * window
    is_automatic = settings.prune and settings.enabled and not settings.shadow
    is_near = used >= threshold or is_worth_early(used, used, threshold, window)
    if reapply and not force and not (is_automatic and is_near):
        return live.policy.without_new_stubs()
    policy, left = live.trim_to_fit(window)
    if force or (used >= threshold and used - left >= LEAST_SAVING * used):
        return policy
    if reapply:
        return policy if is_worth_early(used, used - left, threshold, window) else policy.without_new_stubs()
    is_due = _is_due(live.records, tail_start(live.records, policy), live.used - left, cache_cold)
    return policy if is_due else replace(live.policy, only_giants=True)


def _is_due(records: Sequence[Record], tail: int, gain: int, cache_cold: bool) -> bool:
    cold = cache_cold or _went_cold(records)
    if gain < (_LEAST_GAIN // 2 if cold else _LEAST_GAIN):
        return False
    turns = 0
    for record in reversed(records[:tail]):
        if record.pruned is not None and any(map(holds_mark, record.pruned)):
            return cold or turns >= _TURNS_BETWEEN_BATCHES
        turns += record.has(Role.ASSISTANT)
    return True


def _went_cold(records: Sequence[Record]) -> bool:
    """Whether, since the model last spoke, there was a long pause or a change of prompt or tools."""
    newest = None
    for message in (message for record in reversed(records) for message in reversed(record.messages)):
        newest = newest or message.timestamp
        if isinstance(message, SystemMessage):
            return True
        if isinstance(message, AssistantMessage):
            return bool(newest and message.timestamp and newest - message.timestamp > _CACHE_MS)
    return False
