"""What a reply does to the notes."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from compactd.notes.chunks import Chunk
from compactd.notes.entries import NoteEntry, carried_on, without_padding, without_repeats
from compactd.notes.grounding import Grounds
from compactd.notes.prompt import STRIKE
from compactd.notes.reply import Checked, numbers
from compactd.notes.substance import Substance, substance
from compactd.notes.task import Task
from compactd.summary.instructions.choice import Choice
from compactd.text import Json


class FoldProgress(Struct, frozen=True):
    """The notes after some leading messages."""

    state: dict[str, Json]
    choice: Choice
    position: int = 0
    chunks: int = 0
    # The extracts that have dropped out, and why.
    failures: dict[str, str] = {}
    # For each handover note, of how many of the messages it said next to nothing.
    untold: Mapping[str, int] = {}
    # The paths and quotations that were taken out of replies.
    removed: tuple[str, ...] = ()
    # The model has been asked about the user's sentences up to here.
    has_offered_all: bool = False

    def after(
        self,
        tasks: Sequence[Task],
        chunk: Chunk,
        reply: Checked,
        shown: Sequence[NoteEntry],
        grounds: Grounds,
        instructions: Collection[str],
    ) -> "FoldProgress":
        """`shown` has the previous entries in the order of their numbers."""
        struck = [shown[n - 1] for n in set(numbers(reply.answers.get(STRIKE))) if 0 < n <= len(shown)]
        state, failures, untold = {}, self.failures | reply.faults, dict(self.untold)
        grounds.removed.clear()
        for task in (task for task in tasks if task.name in reply.values):
            previous, value = (
                self.state.get(task.name),
                grounds.grounded(without_repeats(reply.values[task.name])),
            )
            found = (
                substance(value, chunk.text, previous, task.tokens) if task.is_handover else Substance.FULL
            )
            if found is Substance.INVENTED:
                failures[task.name] = "the notes have next to nothing in common with the conversation"
                continue
            own = [entry for entry in struck if entry.task == task.name]
            if found is Substance.THIN:
                own, untold[task.name] = [], untold.get(task.name, 0) + chunk.end - self.position
            state[task.name] = carried_on(task, previous, without_padding(task, value, instructions), own)
        removed = (*self.removed, *grounds.removed)
        return FoldProgress(state, self.choice, chunk.end, self.chunks + 1, failures, untold, removed)
