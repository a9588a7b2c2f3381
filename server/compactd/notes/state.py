"""A spec's notes, and how much of the conversation they account for."""

from collections.abc import Mapping

from msgspec import Struct, field

from compactd.api.results import Strategy
from compactd.conversation.note import Note
from compactd.errors import sentences
from compactd.notes.model import ModelUsage
from compactd.notes.task import Task
from compactd.summary.instructions.choice import CHOICE
from compactd.text import Json

_MOST_UNTOLD_SHARE = 0.1


def stored_choice(values: Mapping[str, Note]) -> Json:
    """The model's choice of instructions among a checkpoint's notes, as `in_force` takes it."""
    return values[CHOICE].value if CHOICE in values else None


class Notes(Struct, frozen=True):
    tasks: tuple[Task, ...]
    # Those of other specs travel on too, so that switching back loses nothing.
    values: dict[str, Note]
    # What a fresh note accounts for: this many records, and the inherited summary with this ref.
    records: int
    inherited: str
    failures: dict[str, str] = {}
    strategy: Strategy = "mechanical"
    usage: ModelUsage = field(default_factory=ModelUsage)

    @property
    def choice(self) -> Json:
        return stored_choice(self.values)

    @property
    def current(self) -> dict[str, Note]:
        """The values that have this spec's shapes."""
        known = ((task, self.values.get(task.name)) for task in self.tasks)
        return {task.name: note for task, note in known if note and note.format == task.format}

    @property
    def first_unread(self) -> int:
        """An extract that failed, was skipped or is new to the session catches up from this record."""
        current = self.current
        return min(current[task.name].records_read if task.name in current else 0 for task in self.tasks)

    @property
    def behind(self) -> list[str]:
        """The extracts that do not account for every message."""
        wanted = self.records, self.inherited
        fresh = {name for name, note in self.current.items() if (note.records_read, note.inherited) == wanted}
        return [task.name for task in self.tasks if task.name not in fresh]

    @property
    def thin(self) -> list[str]:
        """The handover notes that say too little to take any room from the mechanical sections."""
        most = _MOST_UNTOLD_SHARE * self.records
        return [name for name, note in self.current.items() if note.records_untold > most]

    @property
    def have_read_inherited_summary(self) -> bool:
        seen = [note.inherited for note in self.current.values()]
        return bool(seen) and seen == [self.inherited] * len(self.tasks)

    @property
    def hold_inherited_summary(self) -> bool:
        return self.have_read_inherited_summary and not self.thin

    @property
    def tell_the_story(self) -> bool:
        return not self.behind and not self.thin and any(task.is_handover for task in self.tasks)

    @property
    def reason(self) -> str:
        return sentences(list(dict.fromkeys(self.failures.values())))
