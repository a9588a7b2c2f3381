"""The second stage: gathering what a model must read to bring the notes up to date."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from compactd.archive.history import History
from compactd.archive.model import cited
from compactd.compaction import redacted
from compactd.compaction.observations import shared_artifact
from compactd.compaction.prepare import Prepared
from compactd.conversation.model import SummaryMessage
from compactd.conversation.refs import Cited
from compactd.errors import InputError, Report
from compactd.notes import refining
from compactd.notes.asking import Asker
from compactd.notes.fold import FoldCache
from compactd.notes.model import Model
from compactd.notes.state import Notes
from compactd.settings.model import Settings
from compactd.summary.merging import merged


async def refine(
    history: History, settings: Settings, prepared: Prepared, notes: Notes, asker: Asker, report: Report
) -> Notes:
    if not notes.behind:
        return replace(notes, strategy="single")

    def report_chunk(chunk: int, chunks: int) -> None:
        report(f"Asking the model, part {chunk} of {chunks}", 10 + 85 * (chunk - 1) // chunks)

    return await refining.refine(
        notes,
        await asyncio.to_thread(_model_input, history, prepared, notes, asker.model),
        asker,
        history.cache(FoldCache),
        most_requests=settings.max_summarizer_chunks,
        reserve=settings.reserve_tokens,
        report=report_chunk,
        warnings=history.warnings,
    )


def _model_input(history: History, prepared: Prepared, notes: Notes, model: Model) -> refining.ModelInput:
    current, conversation, extracts = notes.current, prepared.conversation, prepared.resolved.spec.extracts
    start, facts = notes.first_unread, prepared.facts
    earlier = prepared.facts.earlier
    seed = earlier.text if earlier and not notes.have_read_inherited_summary else ""
    compaction = conversation.transcript.compaction
    if compaction and compaction.summary:
        since = conversation.records[compaction.first_kept : prepared.cut]
        # The host has paid for a summary of all that comes before these.
        if (
            summarised := notes.records - sum(not record.is_preamble for record in since)
        ) > start and _is_news(prepared, summarised):
            start, seed = summarised, compaction.summary
    messages = [Cited("", SummaryMessage(seed))] if seed else []
    messages += _messages_from(history, prepared, start)
    previous = {name: note.value for name, note in current.items()}
    for task in (task for task in notes.tasks if extracts[task.name].scope == "project"):
        with suppress(InputError):
            shared = shared_artifact(history.workspace, extracts[task.name].persist)
            previous |= {} if shared is None else {task.name: merged(shared, previous.get(task.name))}
    context = None
    is_faithful = not (conversation.has_forgotten or prepared.drops_stubs)
    if model.sees_conversation and is_faithful and _is_in_context(prepared, start):
        context = [message for record in prepared.tail for message in record.messages]
        context += [SummaryMessage(last.summary.text) for last in prepared.coverage.lineage[-2:]]
    return refining.ModelInput(
        [*redacted.messages(messages)],
        previous,
        said=facts.requests,
        files=[*facts.files],
        focus=prepared.focus,
        wants_instructions="instructions" in extracts and extracts["instructions"].strategy == "mechanical",
        context=context and [*map(redacted.value, context)],
    )


def _is_in_context(prepared: Prepared, start: int) -> bool:
    """Whether the context shows the records from the `start`th on. A host may archive the tail it keeps."""
    lineage = prepared.coverage.lineage
    archived_tail = lineage[-2].kept if len(lineage) > 1 else 0
    return start >= sum(checkpoint.length for checkpoint in lineage) - archived_tail


def _is_news(prepared: Prepared, summarised: int) -> bool:
    """Whether the host's summary goes past the lineage.

    Otherwise it is compactd's own, with less than the log.
    """
    return summarised > sum(checkpoint.length for checkpoint in prepared.coverage.lineage)


def _messages_from(history: History, prepared: Prepared, start: int) -> list[Cited]:
    """Of the records from the `start`th on, preambles aside."""
    records, position = [], 0
    for checkpoint in prepared.coverage.lineage:
        if position + checkpoint.length > start:
            old = history.load(checkpoint.entries) or []
            records += [logged for logged in old if not logged.entry.is_preamble][max(0, start - position) :]
        position += checkpoint.length
    records += [logged for logged in prepared.segment if not logged.entry.is_preamble][
        max(0, start - position) :
    ]
    return list(cited(records))
