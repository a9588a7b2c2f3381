"""Storing a compaction. Each write that fails is a warning, and the summary still goes back."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from compactd.api.results import CompactResult
from compactd.assemble.section import Section
from compactd.assemble.tokens import extrapolated
from compactd.assemble.view import entry_count
from compactd.errors import InputError
from compactd.service.artifacts import Material
from compactd.service.conversation import Conversation
from compactd.service.notes import Notes
from compactd.service.scope import Scope
from compactd.spec.model import Spec
from compactd.store import stats
from compactd.store.archive import Commit
from compactd.store.artifacts import file_content, merged, read_artifact, write_artifacts
from compactd.store.model import Artifact, Checkpoint, Segment, digest, encode


@dataclass(frozen=True)
class Finished:
    result: CompactResult
    conversation: Conversation
    segment: Segment
    spec: Spec
    artifacts: dict[str, Section]
    material: Material
    notes: Notes
    shown: list[str]
    kept: int
    transcript: str | None
    window: int | None
    # The request named no parent.
    follows_head: bool


def commit(scope: Scope, done: Finished) -> str | None:
    """The checkpoint's id, if it was stored."""
    conversation, checkpoint = done.conversation, _checkpoint(done)
    own = [
        Artifact(extract.persist, done.artifacts[name].data)
        for name, extract in done.spec.extracts.items()
        if extract.scope == "session" and done.artifacts[name].data is not None
    ]
    is_old_request = conversation.is_behind and done.follows_head and not conversation.transcript.path
    adrift = done.follows_head and not conversation.lineage and "store-unreadable" in scope.warnings
    entry = Commit(checkpoint, done.segment, own, done.transcript, not is_old_request, adrift)
    is_stored, is_new = scope.archive.commit(entry, scope.warnings)
    if not is_old_request:
        artifacts = chain(own, _shared(scope, done))
        write_artifacts(scope.archive.database, artifacts, scope.warnings, can_lock=is_stored)
    if is_new:
        stats.append_line(scope.workspace, _stats_line(done, checkpoint), scope.warnings)
    return checkpoint.id if is_stored else None


def _checkpoint(done: Finished) -> Checkpoint:
    result, lineage = done.result, done.conversation.lineage
    assert result.session_id
    parent = lineage[-1].id if lineage else None
    identity = result.session_id, parent, done.segment.id, result.spec.name, result.summary, done.notes.values
    return Checkpoint(
        id=digest(encode(identity))[:20],
        session=result.session_id,
        parent=parent,
        segment=done.segment.id,
        spine=[record.key for record in done.segment.spoken],
        summary=result.summary,
        created=time.time_ns() // 1_000_000,
        shown=sorted(done.shown),
        spec=result.spec.name,
        focus=done.notes.focus,
        kept=done.kept,
        saved=result.tokens.before - result.tokens.after,
        margin=done.conversation.meter.margin,
        model_values=done.notes.values,
    )


def _shared(scope: Scope, done: Finished) -> Iterator[Artifact]:
    """Another process may have added to a file since it was read, so each is merged again."""
    for name, extract in done.spec.extracts.items():
        section = done.artifacts[name]
        if extract.scope == "project" and section.data is not None:
            try:
                on_disk = read_artifact(scope.workspace, extract.persist)
            except InputError as error:
                scope.warnings.add("artifact-not-written", f"{error}; it is left as it is")
                continue
            both = replace(section, data=merged(on_disk, section.data))
            yield Artifact(extract.persist, done.material.within_caps(both, extract).data, shared=True)


def _stats_line(done: Finished, checkpoint: Checkpoint) -> stats.Line:
    result, meter = done.result, done.conversation.meter
    cost = {"inputTokens": result.usage.input_tokens, "outputTokens": result.usage.output_tokens}
    artifacts = {}
    for report in result.extracts:
        if (data := done.artifacts[report.name].data) is None:
            continue
        content = file_content(data)
        artifacts[report.name] = {
            "path": done.spec.extracts[report.name].persist,
            "tokens": meter.scaled(extrapolated(content)),
            "sizeBytes": len(content),
            "strategy": report.strategy,
            "entries": entry_count(data),
            "trimmed": report.status in ("shrunk", "dropped"),
        }
        if report.strategy == "llm":
            # The extracts share each request, and so its cost.
            artifacts[report.name]["extractCost"] = {
                key: n // len(done.notes.tasks) for key, n in cost.items()
            }
    return {
        "timestamp": checkpoint.created,
        "sessionId": checkpoint.session,
        "checkpoint": checkpoint.id,
        "strategy": result.strategy,
        "tokensBefore": result.tokens.before,
        "summaryTokens": result.tokens.summary,
        "reassemblyTokens": sum(report.tokens for report in result.extracts),
        "reassemblyBudget": result.tokens.budget,
        "contextWindow": done.window,
        "specName": result.spec.name,
        "specPath": result.spec.path,
        "totalExtractCost": cost,
        "artifacts": artifacts,
    }
