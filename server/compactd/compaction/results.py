"""What the client is told of a compaction."""

from msgspec.structs import asdict

from compactd.api.compact import CompactResult, ExtractReport, Files, ModelRequest, Tokens
from compactd.api.results import Cost, SpecName, Status, Strategy
from compactd.compaction.fit import Fitted
from compactd.compaction.lineage import summary_tokens
from compactd.compaction.prepare import Prepared
from compactd.lifecycle.edits import add_edits
from compactd.lifecycle.notices import notice
from compactd.notes.model import ModelUsage
from compactd.notes.state import Notes
from compactd.summary.instructions import in_force
from compactd.summary.sections.catalog import BUILT_IN
from compactd.text import is_blank


def spec_name(prepared: Prepared) -> SpecName:
    return SpecName(name=prepared.resolved.name, path=prepared.resolved.path)


def declined(prepared: Prepared, reason: str, usage: ModelUsage | None = None) -> CompactResult:
    tokens = Tokens(before=prepared.before, summary=0, after=prepared.before, budget=prepared.budget.limit)
    result = _result(prepared, "", prepared.coverage.first_live, "noop", tokens)
    result.reason, result.usage = reason, Cost(**asdict(usage or ModelUsage()))
    return result


def asking(prepared: Prepared, request: ModelRequest) -> CompactResult:
    result = declined(prepared, "Waiting for the reply to 'modelRequest'")
    result.model_request = request
    return result


def trimmed(prepared: Prepared, standing: int) -> CompactResult:
    conversation = prepared.conversation
    after = summary_tokens(conversation, prepared.coverage) + prepared.tail_tokens
    tokens = Tokens(before=prepared.before, summary=0, after=after, budget=prepared.budget.limit)
    result = _result(prepared, "", prepared.cut, "prune", tokens)
    result.session_id = conversation.name
    _tell(result, prepared, None, standing)
    return result


def _tell(result: CompactResult, prepared: Prepared, summarised: int | None, standing: int) -> None:
    if prepared.trimming:
        add_edits(result, prepared.trimming.trimmed)
    stubs = prepared.trimming.trimmed.stubs if prepared.trimming else 0
    before, after = map(prepared.gauge.context, (result.tokens.before, result.tokens.after))
    result.notice = notice(summarised, stubs, before, after, standing)


def summarised(prepared: Prepared, notes: Notes, fitted: Fitted, *, with_data: bool) -> CompactResult:
    meter = prepared.conversation.meter
    after = fitted.tokens + prepared.tail_tokens
    tokens = Tokens(before=prepared.before, summary=fitted.tokens, after=after, budget=prepared.budget.limit)
    result = _result(prepared, fitted.text, prepared.cut, notes.strategy, tokens)
    result.session_id, result.reason = prepared.session_id, notes.reason or None
    result.usage = Cost(**asdict(notes.usage))
    files = BUILT_IN["file-awareness"](fitted.sections.viewpoint).data()
    modified = set(files["modified"])
    result.files = Files(read=[p for p in files["read"] if p not in modified], modified=files["modified"])
    added = fitted.placed.keys() - fitted.artifacts.keys()
    result.stand_ins = [name for name in BUILT_IN if name in added and fitted.placed[name].text]
    result.extracts = [
        ExtractReport(
            name=name,
            tokens=meter(fitted.placed[name].text) if name in fitted.placed else 0,
            status=_status(name, notes, fitted),
            strategy=extract.strategy,
            data=fitted.artifacts[name].data if with_data else None,
        )
        for name, extract in prepared.resolved.spec.extracts.items()
    ]
    leaving = prepared.conversation.records[prepared.coverage.first_live : prepared.cut]
    messages = sum(bool(record.messages) and not (record.is_preamble or record.unseen) for record in leaving)
    dropped = fitted.sections.viewpoint.observations.dropped
    result.instructions = len(in_force(prepared.latest_facts.requests, notes.choice, dropped))
    _tell(result, prepared, messages, result.instructions)
    return result


def _status(name: str, notes: Notes, fitted: Fitted) -> Status:
    section, placed = fitted.artifacts[name], fitted.placed.get(name)
    if placed and placed.status == "dropped":
        return "dropped"
    if name in notes.behind:
        if name in notes.current:
            return "stale"
        if section.data is None or name in notes.failures:
            return "failed" if name in notes.failures else "skipped"
    if not placed:
        return "empty" if is_blank(section.data) else "unused"
    return "shrunk" if placed.status == "kept" and (section.shortened or section.left_out) else placed.status


def _result(
    prepared: Prepared, summary: str, first_kept: int, strategy: Strategy, tokens: Tokens
) -> CompactResult:
    conversation = prepared.conversation
    kept = next(iter(staying := conversation.records[first_kept:]), None)
    # What a reader makes of a file's header has the index of the first message, and no id.
    named = (each.entry_id for each in staying if each.entry_id and each.index == staying[0].index)
    return CompactResult(
        summary=summary,
        first_kept_index=kept.index if kept else conversation.transcript.end_index,
        first_kept_entry_id=next(named, None),
        checkpoint=None,
        session_id=conversation.session_id,
        strategy=strategy,
        spec=spec_name(prepared),
        tokens=tokens,
    )
