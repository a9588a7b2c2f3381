"""How full a request's context is."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.params import TrimParams
from compactd.archive import pruned
from compactd.archive.history import History
from compactd.compaction.conversation import Conversation, keep_tokens
from compactd.compaction.lineage import Coverage, place, summary_tokens
from compactd.conversation.identity import Identity
from compactd.conversation.model import Record, Role, SystemMessage
from compactd.lifecycle.allowances import Allowance, Policy
from compactd.lifecycle.decision import Gauge, Situation
from compactd.lifecycle.live_context import LiveContext
from compactd.lifecycle.trimming import trim
from compactd.settings.model import Settings
from compactd.tokens.sizing import messages_tokens

# No tokenizer gives under this share of our estimate.
_LEAST_SCALE = 0.6


class ContextSize(Struct, frozen=True):
    conversation: Conversation
    coverage: Coverage
    situation: Situation
    live: LiveContext
    # The live records, with the edits in force.
    shown: Sequence[Record]


def placed(conversation: Conversation, params: TrimParams, end: int, *, redo: bool) -> Coverage:
    coverage = place(conversation, end, redo=redo)
    # A message that is archived, as by a handoff, is in the context all the same.
    return replace(coverage, first_live=conversation.host_first_kept) if params.live_entry_ids else coverage


def measure(
    history: History,
    settings: Settings,
    params: TrimParams,
    conversation: Conversation,
    trimmed_at: Identity | None,
    coverage: Coverage | None = None,
) -> ContextSize:
    """`trimmed_at` is the record that was newest at the last trim."""
    coverage = coverage or placed(conversation, params, len(conversation.records), redo=False)
    records = conversation.records[coverage.first_live :]
    policy = Policy(
        keep_tokens(settings, params),
        conversation.meter,
        params.context_window,
        settings.protected_tools,
        params.cannot_trim,
        _in_force(history, conversation) if params.reapply else {},
        params.keep_from_index,
    )
    shown = trim(records, policy.without_new_stubs()).records if policy.in_force else records
    summary = summary_tokens(conversation, coverage)
    size, reported = summary + conversation.size(shown), params.used_tokens or 0
    prompts = [m for record in conversation.records for m in record.messages if isinstance(m, SystemMessage)]
    situation = Situation(
        window=params.context_window or 2**53,
        history=size,
        system=params.system_tokens or messages_tokens(prompts, conversation.meter),
        tools=params.tool_tokens,
        # A fork inherits the count of a trimmed request, and not the edits.
        reported=None if params.reapply and reported < _LEAST_SCALE * size else params.used_tokens,
        reported_is_stale=_is_stale(
            conversation.showing(coverage.first_live, shown), coverage, reported - size, trimmed_at
        ),
    )
    gauge = Gauge.of(situation, settings)
    live = LiveContext(records, summary, gauge, policy, gauge.context(size))
    return ContextSize(conversation, coverage, situation, live, shown)


def with_edits_in_force(
    history: History, conversation: Conversation, protected_tools: list[str]
) -> Conversation:
    policy = Policy(0, conversation.meter, None, protected_tools)
    if not (in_force := _in_force(history, conversation)):
        return conversation
    start = conversation.host_first_kept
    trimmed = trim(conversation.records[start:], replace(policy, in_force=in_force).without_new_stubs())
    return conversation.showing(start, trimmed.records)


def with_savings(
    history: History, settings: Settings, params: TrimParams, now: ContextSize, summary: int
) -> Situation:
    """With what a trim would free, and what a summary of at most that size would."""
    conversation, first_live, live = now.conversation, now.coverage.first_live, now.live
    cut = max(conversation.cut(live.policy.keep_tokens), first_live)
    leaving = now.situation.history - conversation.size(conversation.records[cut:])
    if not params.reapply and _applies_only_results(history, conversation, live):
        # Or it would be told to trim again and again, while its context grew.
        live = replace(live, policy=replace(live.policy, forbidden=("calls", "attachments", "thinking")))
    trimmed = live.trim_to_fit(now.situation.window)[1] if settings.prune else live.used
    return replace(
        now.situation,
        by_pruning=int((live.used - trimmed) / live.gauge.scale),
        by_compacting=max(0, leaving - summary) if cut > first_live else 0,
    )


def _applies_only_results(history: History, conversation: Conversation, live: LiveContext) -> bool:
    """Whether the host was given other edits, and still has those messages whole."""
    given = _in_force(history, conversation)
    return any(
        (record.identity.digest, part) in given and message.role is not Role.TOOL
        for record in live.records
        if record.pruned is None
        for part, message in enumerate(record.messages)
    )


def _in_force(history: History, conversation: Conversation) -> dict[tuple[int, int], Allowance]:
    with history.if_readable():
        stored = pruned.in_force(history.database, conversation.name)
        return {message: Allowance(*allowance) for message, allowance in stored.items()}
    return {}


def _is_stale(
    conversation: Conversation, coverage: Coverage, unexplained: int, trimmed_at: Identity | None
) -> bool:
    """Usage comes with the model's replies, so it is stale until there is one since the context shrank."""
    records, compaction = conversation.records, conversation.transcript.compaction
    last_reply = next((n for n in reversed(range(len(records))) if records[n].has(Role.ASSISTANT)), -1)
    if any(record.identity == trimmed_at for record in records[max(last_reply, 0) :]):
        return any(record.pruned is not None for record in records)
    if compaction:
        return last_reply < compaction.position
    if not coverage.lineage:
        return False
    last = coverage.lineage[-1]
    if sum(not record.is_preamble for record in records[coverage.first_live : last_reply + 1]) <= last.kept:
        return True
    # A host that chose its own cut kept a tail of unknown length.
    replied_at = records[last_reply].messages[-1].timestamp
    return (
        not last.kept
        and replied_at is not None
        and replied_at < last.created
        and unexplained >= last.saved > 0
    )
