"""The last stage: storing a compaction.

Each write that fails is a warning, and the summary still goes back.
"""

import time
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from compactd.api.compact import CompactResult
from compactd.archive import stats
from compactd.archive.artifacts import write_artifacts
from compactd.archive.commits import Commit
from compactd.archive.entries import Entries
from compactd.archive.forgetting.rules import signs_of
from compactd.archive.history import History
from compactd.archive.model import (
    HANDOFF_PREFIX,
    Artifact,
    Checkpoint,
    Session,
    Summary,
    Undo,
    digest,
    encode,
    segment_id,
)
from compactd.archive.stats_line import stats_line
from compactd.compaction import results
from compactd.compaction.bookmarks import move_bookmark
from compactd.compaction.conversation import source_file
from compactd.compaction.fit import Fitted
from compactd.compaction.memory import SessionMemory
from compactd.compaction.observations import shared_artifact
from compactd.compaction.prepare import Prepared
from compactd.compaction.trim import count_trim, store
from compactd.errors import InputError, Warnings
from compactd.hosts.load import LoadedFile
from compactd.notes.state import Notes
from compactd.spec.model import Spec
from compactd.summary.merging import merged
from compactd.workspace import Workspace
from compactd.workspace.project import HOME_VARIABLE


def commit(
    history: History, prepared: Prepared, notes: Notes, fitted: Fitted, result: CompactResult
) -> str | None:
    """The checkpoint's id, if it was stored. Raises `Conflict`."""
    spec, params, branch = prepared.resolved.spec, prepared.params, prepared.conversation.branch
    checkpoint, sections = _checkpoint(prepared, notes, fitted, result), fitted.artifacts
    own = [
        Artifact(extract.persist, sections[name].data)
        for name, extract in spec.extracts.items()
        if extract.scope == "session" and sections[name].data is not None
    ]
    stubbed = {
        n: record.stubbed for n, (_, record) in enumerate(prepared.segment) if record.stubbed is not None
    }
    follows_head = not params.has_parent and prepared.conversation.session_id is not None
    is_old_request = prepared.coverage.is_behind and follows_head and params.transcript_path is None
    is_in_force = not is_old_request and not params.handoff
    lineage, conversation = [*prepared.coverage.lineage, checkpoint], prepared.conversation
    if not conversation.has_forgotten:
        loaded = LoadedFile(conversation.transcript, conversation.lines, conversation.bookmark)
        move_bookmark(history, loaded, prepared.cut, lineage)
    outcome = history.archive.commit(
        Commit(
            checkpoint,
            prepared.segment,
            Undo(own, stubbed, [signs_of(record) for record in prepared.tail if not record.is_preamble]),
            source_file(history.workspace.folder, params),
            moves_head=is_in_force,
            based_on=(branch.session or Session()) if follows_head else None,
            generation=history.sieve.generation,
            progress=history.progress,
        )
    )
    if outcome.fault:
        history.warnings.add(
            "store-unwritable",
            f"{outcome.fault}; the messages are archived only in memory. "
            f"To keep them, set {HOME_VARIABLE} to a folder that can be written",
        )
    if is_in_force:
        artifacts = chain(own, _shared(history.workspace, spec, fitted, history.warnings))
        write_artifacts(
            history.database,
            artifacts,
            history.warnings,
            history.sieve.generation,
            can_lock=not outcome.fault,
        )
    if outcome.is_new and params.count_in_stats and not params.handoff:
        values = {name: section.data for name, section in sections.items()}
        line = stats_line(params, result, checkpoint, spec, values, prepared.conversation.meter)
        line["tokensAfter"] = prepared.gauge.context(result.tokens.after)
        # One warning about the archive is enough.
        stats.append_line(history.workspace, line, Warnings() if outcome.fault else history.warnings)
    return None if outcome.fault else checkpoint.id


def commit_trim(
    history: History, prepared: Prepared, result: CompactResult, memory: SessionMemory
) -> CompactResult:
    """With the originals of its stubs archived. If they cannot be, the host must make room by itself."""
    trimming, params = prepared.trimming, prepared.params
    assert trimming
    session_id = result.session_id or ""
    if not store(history, params, session_id, trimming, memory) and trimming.trimmed.stubs:
        return results.declined(prepared, "The archive cannot be written")
    if prepared.only_trims and params.count_in_stats:
        sizes = map(prepared.gauge.context, (result.tokens.before, result.tokens.after))
        count_trim(history, params, session_id, trimming.trimmed.stubs, *sizes)
    return result


def _checkpoint(prepared: Prepared, notes: Notes, fitted: Fitted, result: CompactResult) -> Checkpoint:
    spec, lineage = prepared.resolved.spec, prepared.coverage.lineage
    parent, entries = lineage[-1].id if lineage else None, tuple(entry for entry, _ in prepared.segment)
    values = {name: [*note] for name, note in notes.values.items()}
    # So a repeated request gives the same checkpoint, and adds nothing.
    identity = prepared.session_id, parent, segment_id(entries), result.spec.name, result.summary, values
    return Checkpoint(
        id=HANDOFF_PREFIX * prepared.params.handoff + digest(encode(identity))[:20],
        session=prepared.session_id,
        parent=parent,
        entries=Entries(entries),
        summary=Summary.of(result.summary),
        created=time.time_ns() // 1_000_000,
        shown=sorted(
            {
                *spec.extracts,
                *fitted.placed,
                *(source.source for source in spec.sources),
                *(f"pin {pin.id}" for pin in fitted.pins),
            }
        ),
        spec=result.spec.name,
        focus=prepared.focus,
        kept=sum(not record.is_preamble for record in prepared.tail),
        saved=result.tokens.before - result.tokens.after,
        margin=prepared.conversation.meter.margin,
        notes=notes.values,
    )


def _shared(workspace: Workspace, spec: Spec, fitted: Fitted, warnings: Warnings) -> Iterator[Artifact]:
    """Another process may have added to a file since it was read, so each is merged again."""
    for name, extract in spec.extracts.items():
        section = fitted.artifacts[name]
        if extract.scope == "project" and section.data is not None:
            try:
                on_disk = shared_artifact(workspace, extract.persist)
            except InputError as error:
                warnings.add("artifact-not-written", f"{error}; it is left as it is")
                continue
            both = replace(section, data=merged(on_disk, section.data))
            yield Artifact(
                extract.persist,
                fitted.sections.within_caps(both, extract).data,
                True,
                fitted.sections.own(name).data,
            )
