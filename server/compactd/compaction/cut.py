"""Where a compaction cuts the conversation."""

from msgspec.structs import replace

from compactd.api.compact import CompactParams
from compactd.compaction.conversation import Conversation
from compactd.compaction.size import ContextSize
from compactd.conversation.cut import cut_points
from compactd.conversation.identity import Identity
from compactd.lifecycle.allowances import Policy

# A preview's cut is reused while it leaves no more than this share of the window beyond the usual tail.
_REUSE_SHARE = 0.15
# A forced compaction aims to keep no more than this share of the context, as the usual tail is of a window.
_FORCED_SHARE = 0.25


def choose_cut(
    params: CompactParams, conversation: Conversation, keep: int, previewed: Identity | None
) -> int:
    """The position of the first record that stays. `previewed` is the last that a preview dropped."""
    return _usable(params, conversation, keep, _before_tail(params, conversation, keep), previewed)


def cut_and_trim(
    params: CompactParams, now: ContextSize, summary: int, previewed: Identity | None, *, may_trim: bool
) -> tuple[int, Policy]:
    """For a client that applies edits: the cut, and how to trim what stays. `summary` is a limit."""
    conversation, first, keep = now.conversation, now.coverage.first_live, now.live.policy.keep_tokens
    cut, policy = _before_tail(params, conversation, keep), replace(now.live.policy, trims_tail=True)
    if not may_trim:
        policy = policy.without_new_stubs()
    elif params.trim != "tail" and keep and cut > first:
        start, policy, trimmed = now.live.stretch(cut - first, summary)
        conversation, cut = conversation.showing(first, trimmed), first + start
    return _usable(params, conversation, keep, cut, previewed), policy


def _before_tail(params: CompactParams, conversation: Conversation, keep: int) -> int:
    if (index := params.keep_from_index) is not None:
        records = conversation.records
        points = [len(records), *cut_points(records)]
        start = sum(record.index < index for record in records)
        return max(conversation.host_first_kept, next((point for point in points if point <= start), 0))
    return _forced_cut(conversation, keep) if params.force and keep else conversation.cut(keep)


def _usable(
    params: CompactParams, conversation: Conversation, keep: int, cut: int, previewed: Identity | None
) -> int:
    """The cut near `cut` that spares a model call, and that the host can make."""
    if keep and params.reuse_preview:
        cut = _previewed_cut(params, conversation, keep, cut, previewed)
    if params.live_entry_ids is None:
        return cut
    records, live = conversation.records, set(params.live_entry_ids)
    usable = (point for point in cut_points(records) if point >= cut and records[point].entry_id in live)
    return min(usable, default=len(records))


def _forced_cut(conversation: Conversation, keep: int) -> int:
    """One that frees most of the context, however short that is or however large its last exchange."""
    records, floor = conversation.records, conversation.host_first_kept
    context = conversation.size(records[floor:])
    cut = conversation.cut(max(1, min(keep, int(_FORCED_SHARE * context))))
    drops_nothing = all(record.is_preamble for record in records[floor:cut])
    keeps_too_much = conversation.size(records[cut:]) > max(keep, context // 2)
    return len(records) if drops_nothing or keeps_too_much else cut


def _previewed_cut(
    params: CompactParams, conversation: Conversation, keep: int, cut: int, previewed: Identity | None
) -> int:
    records = conversation.records
    slack = _REUSE_SHARE * params.context_window if params.context_window else keep
    for point in cut_points(records) if previewed else ():
        if conversation.host_first_kept < point < cut and records[point - 1].identity == previewed:
            return point if conversation.size(records[point:cut]) <= slack else cut
    return cut
