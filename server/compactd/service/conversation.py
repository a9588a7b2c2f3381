"""A request's transcript, joined to the checkpoints that come before it."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compactd.api.params import ConversationParams, LineageParams
from compactd.assemble.sizing import calibrated_meter, history_tokens
from compactd.assemble.tokens import Meter, estimate
from compactd.errors import StoreError
from compactd.extract.facts import Facts
from compactd.service.alignment import align
from compactd.service.scope import Scope
from compactd.spec.model import Match
from compactd.store import pruned
from compactd.store.archive import segment_ids
from compactd.store.model import Checkpoint, Segment
from compactd.text import one_line, well_formed
from compactd.transcript.cut import choose_cut
from compactd.transcript.markers import is_own_summary, stub_ref
from compactd.transcript.model import (
    Record,
    Role,
    SummaryMessage,
    ToolResult,
    Transcript,
)


@dataclass(frozen=True)
class Conversation:
    transcript: Transcript
    session_id: str | None
    lineage: list[Checkpoint]
    previous_summary: str
    meter: Meter
    # The position of the first record that the lineage does not hold.
    first_new: int = 0
    # The checkpoint after the lineage, when the request repeats or branches from it.
    superseded: Checkpoint | None = None
    is_behind: bool = False

    @property
    def records(self) -> list[Record]:
        return self.transcript.records

    @property
    def host_first_kept(self) -> int:
        return self.transcript.compaction.first_kept if self.transcript.compaction else 0

    @property
    def first_live(self) -> int:
        """The position of the first record that is still in the context."""
        return max(self.first_new, self.host_first_kept)

    @property
    def live(self) -> list[Record]:
        return self.records[self.first_live :]

    def aligned(self, end: int, *, redo: bool) -> "Conversation":
        """With only the checkpoints that lead up to `records[:end]`."""
        spoken = [position for position in range(end) if not self.records[position].is_frame]
        found = align(
            [checkpoint.spine for checkpoint in self.lineage],
            [self.records[position] for position in spoken],
            from_file=self.transcript.path is not None,
            redo=redo,
        )
        return replace(
            self,
            lineage=self.lineage[: found.checkpoints],
            first_new=spoken[found.archived - 1] + 1 if found.archived else 0,
            superseded=next(iter(self.lineage[found.checkpoints :]), None),
            is_behind=found.is_behind,
        )

    def cut(self, keep_tokens: int) -> int:
        floor = self.host_first_kept
        return floor + choose_cut(self.records[floor:], keep_tokens, lambda record: self.size([record]))

    def size(self, records: Sequence[Record]) -> int:
        return history_tokens((record for record in records if not record.is_frame), self.meter)

    @functools.cached_property
    def summary_tokens(self) -> int:
        """The size of the summary that the context starts with."""
        compaction = self.transcript.compaction
        candidates = (
            self._given_summary,
            compaction.summary if compaction else "",
            self.lineage[-1].summary if self.lineage else "",
        )
        return self.meter.scaled(estimate([next(filter(None, candidates), "")]))

    def inherited_summary(self) -> str:
        """A summary of messages that are neither in the request nor in the lineage."""
        compaction = self.transcript.compaction
        if self.first_new or any(not record.is_frame for record in self.records[: self.host_first_kept]):
            # The messages are here, unless the transcript itself begins with a summary.
            return "" if self.lineage else self._leading_summary
        summary = self._given_summary or (compaction.summary if compaction else "")
        known = [checkpoint.summary for checkpoint in reversed(self.lineage)]
        if not is_own_summary(summary):
            return "" if summary in known else summary
        flat = one_line(summary)
        return "" if any(one_line(text) in flat for text in known if text) else summary

    @property
    def _given_summary(self) -> str:
        return self.previous_summary or self._leading_summary

    @functools.cached_property
    def _leading_summary(self) -> str:
        for message in (message for record in self.records for message in record.messages):
            if message.role not in (Role.SYSTEM, Role.INJECTED):
                return message.text if isinstance(message, SummaryMessage) else ""
        return ""


def read_conversation(scope: Scope, params: ConversationParams) -> Conversation:
    """Not yet aligned: its lineage is the whole of the parent's."""
    if params.transcript_path is not None:
        transcript = scope.process.loader.file(
            scope.workspace.root / params.transcript_path, params.format, scope.warnings
        )
    else:
        transcript = scope.process.loader.messages(params.messages or [], params.format, scope.warnings)
    _restore_pruned(scope, transcript.records)
    session_id = params.session_id or (transcript.session_id and well_formed(transcript.session_id))
    lineage = find_lineage(scope, session_id, params)
    meter = calibrated_meter(transcript.records, Meter(lineage[-1].margin) if lineage else Meter())
    return Conversation(transcript, session_id, lineage, (params.previous_summary or "").strip(), meter)


def source_file(scope: Scope, params: ConversationParams) -> str | None:
    given = params.transcript_path or params.source_path
    return os.path.normpath(scope.workspace.root / given) if given and given.isprintable() else None


def keep_tokens(scope: Scope, params: ConversationParams) -> int:
    if params.keep_recent_tokens is not None:
        return params.keep_recent_tokens
    # The setting knows nothing of small windows, which it alone would fill.
    return min(scope.settings.keep_recent_tokens, max(1, (params.context_window or 2**53) // 4))


def find_lineage(scope: Scope, session_id: str | None, params: LineageParams) -> list[Checkpoint]:
    parent = params.parent
    if not params.has_parent and session_id:
        session = scope.archive.session(session_id, scope.warnings)
        parent = session.head if session else None
    lineage = scope.archive.lineage(parent, scope.warnings) if parent else []
    if missing := (lineage[0].parent if lineage else parent):
        message = f"The checkpoint {missing} is not in this store; rebuilt from what the request holds"
        scope.warnings.add("unknown-parent", message)
    return lineage


def facts_of(scope: Scope, lineage: Sequence[Checkpoint], matches: frozenset[Match]) -> Facts:
    """What the lineage's messages say. Only the segments that this process has not read are read."""
    ids = segment_ids(lineage)
    known = ((length, scope.process.facts.get((ids[:length], matches))) for length in range(len(ids), 0, -1))
    length, facts = next(((length, facts) for length, facts in known if facts), (0, Facts(matches)))
    complete = True
    for segment_id in ids[length:]:
        segment = archived_segment(scope, segment_id)
        complete = complete and segment is not None
        facts = facts.after(segment.messages()) if segment else facts
    if complete:
        scope.process.facts[ids, matches] = facts
    return facts


def archived_segment(scope: Scope, segment_id: str) -> Segment | None:
    try:
        return scope.archive.segment(segment_id)
    except StoreError as error:
        scope.warnings.add("store-unreadable", str(error))
        return None


def _restore_pruned(scope: Scope, records: Sequence[Record]) -> None:
    """Put the original behind each stub, so that pruning changes neither a message's key nor any extract."""
    stubs = {
        ref: (record, message.call_id)
        for record in records
        for message in record.messages
        if isinstance(message, ToolResult) and (ref := stub_ref(message.text))
    }
    try:
        originals = pruned.originals(scope.archive.database, stubs) if stubs else {}
    except StoreError as error:
        scope.warnings.add("store-unreadable", str(error))
        return
    for ref, original in originals.items():
        record, call_id = stubs[ref]
        # Output that merely prints a stub answers another call.
        if record.pruned is None and any(
            isinstance(m, ToolResult) and (m.ref, m.call_id) == (ref, call_id) for m in original.messages
        ):
            record.pruned, record.stubbed = record.messages, record.raw
            record.messages, record.raw, record.key = original.messages, original.raw, original.key
