"""The first stage of a compaction: all that needs no model and writes nothing."""

from dataclasses import dataclass, replace

from compactd.api.params import CompactParams
from compactd.extract.facts import Facts
from compactd.lifecycle.decision import LEAST_SAVING
from compactd.redaction import redact
from compactd.service.artifacts import matches_of
from compactd.service.conversation import Conversation, keep_tokens, read_conversation
from compactd.service.cutting import choose_cut
from compactd.service.lineage_facts import facts_of
from compactd.service.placement import Placement, next_segment, place, summary_tokens
from compactd.service.scope import Scope
from compactd.spec.resolve import ResolvedSpec, resolve
from compactd.store.model import Segment, segment_id
from compactd.transcript.model import Record


@dataclass(frozen=True)
class Prepared:
    params: CompactParams
    resolved: ResolvedSpec
    conversation: Conversation
    placement: Placement
    # The position of the first record that stays.
    cut: int
    # Tokens: of the context now, and of the records that stay.
    before: int
    tail_tokens: int
    # Why there is nothing to gain. If it is set, there is no segment, and there are no facts.
    declined: str
    segment: Segment
    facts: Facts

    @property
    def session_id(self) -> str:
        return self.conversation.session_id or f"anonymous-{segment_id([e for e, _ in self.segment])[:12]}"

    @property
    def focus(self) -> str:
        return redact(self.params.focus or "").strip()

    @property
    def tail(self) -> list[Record]:
        return self.conversation.records[self.cut :]


def prepare(scope: Scope, params: CompactParams) -> Prepared:
    resolved = resolve(scope.workspace, params.spec, scope.one_shot, scope.warnings)
    conversation, keep = read_conversation(scope, params), keep_tokens(scope, params)
    params = params.model_copy(update={"focus": scope.sieve.text(params.focus)}) if params.focus else params
    cut = choose_cut(scope, params, conversation, keep)
    placement = place(conversation, cut, redo=True)
    if params.live_entry_ids:
        # A message that is archived, as by a handoff, is in the context all the same.
        placement = replace(placement, first_live=conversation.host_first_kept)
    tail = conversation.size(conversation.records[cut:])
    leaving = summary_tokens(conversation, placement) + conversation.size(
        conversation.records[placement.first_live : cut]
    )
    before = leaving + tail
    if keep and not params.force and (cut <= placement.first_live or leaving < LEAST_SAVING * before):
        reason = (
            f"Nothing to gain: of {before:,} tokens, the newest {tail:,} stay as they are "
            f"(keepRecentTokens is {keep:,})"
        )
        return Prepared(params, resolved, conversation, placement, cut, before, tail, reason, (), Facts())
    segment = next_segment(scope, conversation, placement, cut)
    facts = facts_of(scope, placement.lineage, matches_of(resolved.spec), segment)
    return Prepared(params, resolved, conversation, placement, cut, before, tail, "", segment, facts)
