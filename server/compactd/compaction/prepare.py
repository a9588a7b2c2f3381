"""The first stage of a compaction: all that needs no model and writes nothing."""

import functools

from msgspec import Struct

from compactd.api.compact import CompactParams
from compactd.archive.history import History
from compactd.archive.model import Segment, segment_id
from compactd.compaction import redacted
from compactd.compaction.conversation import Conversation, keep_tokens
from compactd.compaction.cut import choose_cut, cut_and_trim
from compactd.compaction.facts import facts_of, with_unarchived
from compactd.compaction.lineage import Coverage, next_segment
from compactd.compaction.memory import SessionMemory
from compactd.compaction.size import ContextSize, measure, placed
from compactd.compaction.trim import Trimming, trimming_of
from compactd.conversation.markers import holds_mark
from compactd.conversation.model import Record
from compactd.lifecycle.decision import LEAST_SAVING, Gauge
from compactd.settings.model import Settings
from compactd.spec.resolve import ResolvedSpec
from compactd.summary.budget import Budget, default_budget
from compactd.summary.facts.extraction import patterns_of
from compactd.summary.facts.model import Facts
from compactd.summary.fitting.room import Room
from compactd.summary.importance import Importance
from compactd.text import characters, utf8_bytes


class Prepared(Struct, frozen=True, dict=True):
    params: CompactParams
    resolved: ResolvedSpec
    conversation: Conversation
    coverage: Coverage
    # The position of the first record that stays.
    cut: int
    # Tokens: of the context now, and of the records that stay.
    before: int
    tail_tokens: int
    # Why there is nothing to gain. If it is set, there is no segment, and there are no facts.
    declined: str
    segment: Segment
    facts: Facts
    gauge: Gauge
    # How the records that stay are trimmed, if the client applies edits.
    trimming: Trimming | None = None
    # The trim is enough. Then too there is no segment, and there are no facts.
    only_trims: bool = False
    # The context shows stubs for some of what is summarised.
    drops_stubs: bool = False
    # Neither the user forced it, nor did the host choose the cut.
    must_save: bool = False

    @property
    def session_id(self) -> str:
        return self.conversation.session_id or f"anonymous-{segment_id([e for e, _ in self.segment])[:12]}"

    @property
    def focus(self) -> str:
        return redacted.text(self.params.focus or "").strip()

    @property
    def tail(self) -> list[Record]:
        return self.conversation.records[self.cut :]

    @functools.cached_property
    def latest_facts(self) -> Facts:
        """With those of the records that stay, which have no refs yet."""
        messages = [message for record in self.tail if not record.is_preamble for message in record.messages]
        return with_unarchived(self.facts, messages) if messages else self.facts

    @functools.cached_property
    def importance(self) -> Importance:
        request = next(reversed(self.latest_facts.requests), None)
        return Importance(f"{self.focus} {request.text if request else ''}")

    @property
    def budget(self) -> Budget:
        params, length = self.params, None
        if params.max_bytes:
            length = Room(min(params.max_bytes, params.max_chars or params.max_bytes), utf8_bytes)
        elif params.max_chars:
            length = Room(params.max_chars, characters)
        return Budget(self.resolved, params.budget, params.context_window, length)

    def objection_to(self, summary_tokens: int) -> str:
        """Why a summary of that size is not worth making, if it is not."""
        saved = self.before - self.tail_tokens - summary_tokens
        if not self.must_save or saved >= LEAST_SAVING * self.before:
            return ""
        return f"A summary would save {max(saved, 0):,} of {self.before:,} tokens, under {LEAST_SAVING:.0%}"


def prepare(
    history: History,
    settings: Settings,
    params: CompactParams,
    resolved: ResolvedSpec,
    conversation: Conversation,
    memory: SessionMemory,
) -> Prepared:
    keep = keep_tokens(settings, params)
    params = params.model_copy(update={"focus": history.sieve.text(params.focus)}) if params.focus else params
    policy = None
    if params.trim:
        now = measure(history, settings, params, conversation, memory.trimmed_at)
        if params.trim == "first" and settings.prune and (enough := now.live.sufficient_trim()):
            return _only_trimmed(params, resolved, now, trimming_of(history.archive, now, enough))
        largest = largest_summary(resolved, params.budget, params.context_window)
        cut, policy = cut_and_trim(params, now, largest, memory.previewed_to, may_trim=settings.prune)
    else:
        cut = choose_cut(params, conversation, keep, memory.previewed_to)
    coverage = placed(conversation, params, cut, redo=True)
    measured = measure(history, settings, params, conversation, memory.trimmed_at, coverage)
    trimming, gauge = (
        trimming_of(history.archive, measured, policy, cut) if policy else None,
        measured.live.gauge,
    )
    tail = conversation.size(trimming.trimmed.records if trimming else conversation.records[cut:])
    before, leaving = measured.situation.history, conversation.records[coverage.first_live : cut]
    if not trimming and (cut < len(conversation.records) or measured.live.policy.in_force):
        before = measured.live.summary + conversation.size(leaving) + tail
    sized = params, resolved, conversation, coverage, cut, before, tail
    must_save = bool(keep) and not params.force
    if must_save and (cut <= coverage.first_live or before - tail < LEAST_SAVING * before):
        reason = (
            f"Nothing to gain: of {before:,} tokens, the newest {tail:,} stay as they are "
            f"(keepRecentTokens is {keep:,})"
        )
        return Prepared(*sized, reason, (), Facts(), gauge)
    patterns = patterns_of(resolved.spec)
    directory = facts_of(history, coverage.lineage, patterns).directory if coverage.carried else ""
    segment = next_segment(history, conversation, coverage, cut, directory)
    facts = facts_of(history, coverage.lineage, patterns, segment)
    shown = measured.shown[: max(0, cut - coverage.first_live)]
    drops_stubs = any(holds_mark(message) for record in shown for message in record.pruned or ())
    return Prepared(*sized, "", segment, facts, gauge, trimming, drops_stubs=drops_stubs, must_save=must_save)


def _only_trimmed(
    params: CompactParams, resolved: ResolvedSpec, now: ContextSize, trimming: Trimming
) -> Prepared:
    kept = now.live.size(trimming.trimmed.records)
    sized = params, resolved, now.conversation, now.coverage, trimming.start, now.situation.history, kept
    return Prepared(*sized, "", (), Facts(), now.live.gauge, trimming, only_trims=True)


def largest_summary(resolved: ResolvedSpec, budget: int | None, window: int | None) -> int:
    return Budget(resolved, budget or resolved.spec.reassemble.budget or default_budget(), window).limit or 0
