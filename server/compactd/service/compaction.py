"""`compact` and `preview`: read, choose the cut, extract, fit the budget, render, and commit."""

import asyncio
import time
from dataclasses import replace

from compactd.api import results
from compactd.api.params import CompactParams
from compactd.api.results import CompactResult, Status
from compactd.extract.facts import Facts
from compactd.importance import Importance
from compactd.lifecycle.plan import LEAST_SAVING
from compactd.redaction import redact
from compactd.service.artifacts import Material, matches_of, sources_of
from compactd.service.assembly import Assembly, Brief, assemble
from compactd.service.commit import Finished, commit
from compactd.service.conversation import (
    Conversation,
    archived_segment,
    facts_of,
    keep_tokens,
    read_conversation,
    source_file,
)
from compactd.service.notes import Notes, choose_model
from compactd.service.scope import Scope, uninterrupted
from compactd.spec.resolve import resolve
from compactd.store.archive import segment_ids
from compactd.store.model import Segment, digest
from compactd.text import is_blank, one_line
from compactd.transcript.cut import cut_points
from compactd.transcript.markers import recall_line
from compactd.transcript.model import (
    UserMessage,
)

_RECALL_HINT = "the `recall` tool or `compactd recall QUERY`"
_FAILURE_NOTICE = (
    "Note: the summarising model failed, so this is a mechanical fallback. It lacks the model's account of "
    "the newest messages."
)
# A preview's cut is reused while it leaves no more than this share of the window beyond the usual tail.
_REUSE_SHARE = 0.15


async def compact(scope: Scope, params: CompactParams) -> CompactResult:
    # Two at once would both follow the same parent, and one would drop out of the lineage.
    async with scope.memory(params.session_id).lock:
        run = await _begin(scope, params)
        memory, host = scope.memory(run.conversation.session_id), scope.process.host
        memory.last_attempt = time.monotonic()
        if run.noop_reason:
            return run.noop()
        if host:
            coming = results.WillCompact(
                session_id=run.session_id, spec=run.spec_name, tokens_before=run.before
            )
            host.notify("willCompact", coming.dump())
        result = await run.finish(with_data=False)
        if not run.noop_reason:
            result.checkpoint = await uninterrupted(lambda: commit(scope, run.finished(result)))
        memory.last_attempt, memory.previewed_to = time.monotonic(), None
    if (
        not run.noop_reason
        and scope.one_shot
        and scope.process.one_shot.get(scope.workspace) == scope.one_shot
    ):
        del scope.process.one_shot[scope.workspace]
    if host:
        host.notify(
            "didCompact",
            results.DidCompact.model_validate(dict(result) | {"session_id": run.session_id}).dump(),
        )
    return result


async def preview(scope: Scope, params: CompactParams) -> CompactResult:
    run = await _begin(scope, params)
    if run.noop_reason:
        return run.noop()
    if not params.skip_llm and not params.focus and run.cut:
        scope.memory(run.conversation.session_id).previewed_to = run.conversation.records[run.cut - 1].key
    return await run.finish(with_data=True)


async def _begin(scope: Scope, params: CompactParams) -> "_Run":
    scope.report("Reading the conversation", 0)
    deadline = time.monotonic() + params.deadline_ms / 1000
    return await asyncio.to_thread(_Run, scope, params, deadline)


class _Run:
    """One pass through the pipeline. Making it does all the work that needs no model."""

    def __init__(self, scope: Scope, params: CompactParams, deadline: float) -> None:
        self._scope, self._params, self._deadline = scope, params, deadline
        self._resolved = resolve(scope.workspace, params.spec, scope.one_shot, scope.warnings)
        self.spec_name = results.SpecName(name=self._resolved.name, path=self._resolved.path)
        hint = one_line(scope.process.options.recall_hint or _RECALL_HINT)
        self._brief = Brief(self._resolved, params.budget, params.context_window, recall_line(hint))
        whole, keep = read_conversation(scope, params), keep_tokens(scope, params)
        self._host_chose_cut = keep == 0
        self.cut = self._choose_cut(whole, keep)
        self.conversation = conversation = whole.aligned(self.cut, redo=True)
        self._tail = conversation.size(conversation.records[self.cut :])
        leaving = conversation.summary_tokens + conversation.size(
            conversation.records[conversation.first_live : self.cut]
        )
        self.before = leaving + self._tail
        self.noop_reason = ""
        if keep and (self.cut <= conversation.first_live or leaving < LEAST_SAVING * self.before):
            self.noop_reason = (
                f"Nothing to gain: of {self.before:,} tokens, the newest {self._tail:,} stay as they are "
                f"(keepRecentTokens is {keep:,})"
            )
            return
        self._extract()
        self._model = choose_model(scope, params) if self._notes.tasks and not params.skip_llm else None
        self._assembly = self._assemble()
        self._check_saving()

    @property
    def session_id(self) -> str:
        return self.conversation.session_id or f"anonymous-{digest(self._segment.id.encode())[:12]}"

    def noop(self) -> CompactResult:
        tokens = results.Tokens(before=self.before, summary=0, after=self.before, budget=self._brief.limit)
        result = self._result("", self.conversation.first_live, "noop", tokens)
        result.reason = self.noop_reason
        return result

    async def finish(self, *, with_data: bool) -> CompactResult:
        if self._model:
            await self._notes.refine(
                self._scope, self._model, max(0, round(self._deadline - time.monotonic(), 1))
            )
            self._assembly = await asyncio.to_thread(self._assemble)
            self._check_saving()
        if self.noop_reason:
            return self.noop().model_copy(update={"usage": results.Cost(**vars(self._notes.usage))})
        text, notes, meter = self._assembly.text, self._notes, self.conversation.meter
        size = meter(text)
        tokens = results.Tokens(
            before=self.before, summary=size, after=size + self._tail, budget=self._brief.limit
        )
        result = self._result(text, self.cut, notes.strategy, tokens)
        result.session_id, result.reason = self.session_id, notes.reason or None
        result.usage = results.Cost(**vars(notes.usage))
        files = self._facts.data("file-awareness")
        modified = set(files["modified"])
        result.files = results.Files(
            read=[p for p in files["read"] if p not in modified], modified=files["modified"]
        )
        result.extracts = [
            results.ExtractReport(
                name=name,
                tokens=meter(self._assembly.placed[name].text) if name in self._assembly.placed else 0,
                status=self._status(name),
                strategy=extract.strategy,
                data=self._assembly.artifacts[name].data if with_data else None,
            )
            for name, extract in self._resolved.spec.extracts.items()
        ]
        return result

    def finished(self, result: CompactResult) -> Finished:
        conversation, spec = self.conversation, self._resolved.spec
        ids = (*segment_ids(conversation.lineage), self._segment.id)
        if "store-unreadable" not in self._scope.warnings or not conversation.lineage:
            self._scope.process.facts[ids, matches_of(spec)] = self._facts
        return Finished(
            result=result,
            conversation=conversation,
            segment=self._segment,
            spec=spec,
            artifacts=self._assembly.artifacts,
            material=self._material,
            notes=self._notes,
            shown=[
                *{*spec.extracts, *self._assembly.placed, *(source.source for source in sources_of(spec))}
            ],
            kept=sum(not record.is_frame for record in conversation.records[self.cut :]),
            transcript=source_file(self._scope, self._params),
            window=self._params.context_window,
            follows_head=not self._params.has_parent,
        )

    def _check_saving(self) -> None:
        saved = self.before - self._tail - self.conversation.meter(self._assembly.text)
        if saved < LEAST_SAVING * self.before and not self._host_chose_cut:
            self.noop_reason = f"A summary would save {max(saved, 0):,} of {self.before:,} tokens, under 10%"

    def _choose_cut(self, conversation: Conversation, keep: int) -> int:
        cut, records = conversation.cut(keep), conversation.records
        previewed = self._scope.memory(conversation.session_id).previewed_to
        if not (keep and self._params.reuse_preview and previewed) or self._params.focus:
            return cut
        slack = _REUSE_SHARE * self._params.context_window if self._params.context_window else keep
        for point in cut_points(records):
            if conversation.host_first_kept < point < cut and records[point - 1].key == previewed:
                return point if conversation.size(records[point:cut]) <= slack else cut
        return cut

    def _extract(self) -> None:
        scope, conversation = self._scope, self.conversation
        dropped = conversation.records[conversation.first_new : self.cut]
        self._segment = Segment(conversation.transcript.format, dropped, conversation.inherited_summary())
        lineage = conversation.lineage
        # With nothing to add, the last compaction is made again, so that a repeat adds no checkpoint.
        last = archived_segment(scope, lineage[-1].segment) if lineage and not self._segment.spoken else None
        if last and self._segment.inherited in ("", last.inherited):
            self._segment = last
            self.conversation = conversation = replace(
                conversation, lineage=lineage[:-1], superseded=lineage[-1]
            )
        earlier: Facts = facts_of(scope, conversation.lineage, matches_of(self._resolved.spec))
        self._facts = earlier.after(self._segment.messages())
        focus = redact(self._params.focus or "").strip()
        self._notes = Notes(self._resolved.spec, conversation, self._segment, self._facts, focus)

    def _gather(self) -> Material:
        tail = self.conversation.records[self.cut :]
        newer = [
            message.text for record in tail for message in record.messages if isinstance(message, UserMessage)
        ]
        request = (newer or self._facts.user_texts or [""])[-1]
        return Material(
            self._scope,
            self._facts,
            self.conversation.meter,
            Importance(f"{self._notes.focus} {request}"),
            notes={name: value.value for name, value in self._notes.current.items()},
            stale=self._notes.behind,
            request_is_past=bool(newer),
        )

    def _assemble(self) -> Assembly:
        brief = replace(
            self._brief,
            notices=[_FAILURE_NOTICE] if self._notes.failures else [],
            lacks_model=bool(self._notes.behind),
            shows_earlier_summary=not self._notes.holds_earlier_summary,
        )
        self._material = self._gather()
        return assemble(brief, self._material)

    def _status(self, name: str) -> Status:
        section, placed = self._assembly.artifacts[name], self._assembly.placed.get(name)
        if placed and placed.status == "dropped":
            return "dropped"
        if name in self._notes.behind:
            if name in self._notes.current:
                return "stale"
            if section.data is None or name in self._notes.failures:
                return "failed" if name in self._notes.failures else "skipped"
        if not placed:
            return "empty" if is_blank(section.data) else "unused"
        return "shrunk" if section.shortened or section.left_out else placed.status

    def _result(
        self, summary: str, first_kept: int, strategy: results.Strategy, tokens: results.Tokens
    ) -> CompactResult:
        kept = next(iter(self.conversation.records[first_kept:]), None)
        return CompactResult(
            summary=summary,
            first_kept_index=kept.index if kept else self.conversation.transcript.end_index,
            first_kept_entry_id=kept.entry_id if kept else None,
            checkpoint=None,
            session_id=self.conversation.session_id,
            strategy=strategy,
            spec=self.spec_name,
            tokens=tokens,
        )
