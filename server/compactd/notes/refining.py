"""Bringing notes up to date with the conversation."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.results import Strategy
from compactd.conversation.model import Message, SummaryMessage, UserMessage
from compactd.conversation.note import Note
from compactd.conversation.refs import Cited
from compactd.errors import Warnings
from compactd.notes.asking import Asker
from compactd.notes.fold import FoldCache, Job, fold
from compactd.notes.grounding import Grounds
from compactd.notes.state import Notes
from compactd.summary.instructions.candidates import UserTurn, candidates
from compactd.summary.instructions.choice import CHOICE, Choice
from compactd.text import Json, head, plural, strings

_REMOVALS_NAMED = 5


class ModelInput(Struct, frozen=True):
    """What a model is given, and what its replies are checked against."""

    # The messages that the notes do not cover. Another compactor's summary may come first.
    messages: Sequence[Cited]
    previous: dict[str, Json]
    # From the whole conversation.
    said: Sequence[UserTurn]
    files: Sequence[str]
    focus: str = ""
    wants_instructions: bool = True
    # If the model is asked on top of the conversation itself: what it sees there besides `messages`.
    context: Sequence[Message] | None = None


async def refine(
    notes: Notes,
    reading: ModelInput,
    asker: Asker,
    cache: FoldCache,
    *,
    most_requests: int,
    reserve: int,
    report: Callable[[int, int], None],
    warnings: Warnings,
) -> Notes:
    job = await asyncio.to_thread(_job, notes, reading, most_requests, reserve)
    progress = await fold(job, asker, cache, report)
    values, current = dict(notes.values), notes.current
    for task in (task for task in notes.tasks if task.name in progress.state):
        old = current.get(task.name, Note(None, 0, "", ""))
        untold_share = progress.untold.get(task.name, 0) / max(1, len(job.messages))
        untold = old.records_untold + round(untold_share * (notes.records - old.records_read))
        values[task.name] = Note(
            progress.state[task.name], notes.records, notes.inherited, task.format, untold
        )
    if progress.choice != job.choice:
        values[CHOICE] = Note(progress.choice.stored, notes.records, "", "")
    strategy: Strategy = "fallback" if progress.failures else "fold" if progress.chunks > 1 else "single"
    refined = replace(notes, values=values, failures=progress.failures, strategy=strategy, usage=asker.usage)
    if removed := list(dict.fromkeys(progress.removed)):
        named = ", ".join(head(text, 80) for text in removed[:_REMOVALS_NAMED])
        count = plural(len(removed), "path or quotation", "paths or quotations")
        warnings.add("ungrounded", f"Removed {count} that the transcript does not contain: {named}")
    if refined.failures:
        warnings.add("model-failed", f"No new value for {', '.join(refined.failures)}: {refined.reason}")
    return refined


def _job(notes: Notes, reading: ModelInput, most_requests: int, reserve: int) -> Job:
    messages, context = [message for _, message in reading.messages], reading.context or ()
    said = [
        *(each.text for each in reading.said),
        *(message.text for message in context if isinstance(message, UserMessage)),
        reading.focus,
        # What an earlier note or summary says of the user was checked then, or cannot be now.
        *(message.text for message in messages[:1] if isinstance(message, SummaryMessage)),
        *strings(reading.previous),
    ]
    return Job(
        notes.tasks,
        reading.previous,
        reading.messages,
        Grounds([*messages, *context], said, [*reading.files, *(task.description for task in notes.tasks)]),
        candidates(reading.said) if reading.wants_instructions else (),
        Choice.of(notes.choice),
        reading.focus,
        most_requests,
        reserve,
        may_follow_up=reading.context is not None,
    )
