"""What a spec asks of a model."""

import re
from collections.abc import Iterator

from msgspec import Struct

from compactd.patterns import lazy_pattern
from compactd.spec.format import FormatError, Schema, format_schema
from compactd.spec.model import Spec
from compactd.tokens.counting import Meter

# Field names under which notes speak of what is yet to be.
FUTURE_FIELD = lazy_pattern(
    r"next|todo|plan|goal|propos|block|in.?progress|pending|open|current|remaining", re.I
)
_DEFAULT_TOKENS = 2_600
# Together, notes are asked to take no more than this share of the budget.
_BUDGET_SHARE = 0.5

# The keys that lead from an extract's root to one of its lists.
ListPath = tuple[str, ...]


class Task(Struct, frozen=True):
    """One `llm` extract."""

    name: str
    description: str
    format: str
    # The length to ask for, in o200k tokens.
    tokens: int

    @property
    def schema(self) -> Schema:
        try:
            return format_schema(self.format)
        except FormatError:
            return {}

    @property
    def is_handover(self) -> bool:
        """It tells of the whole work, and so takes the place of the mechanical story."""
        return "next_steps" in self.format

    @property
    def lists(self) -> list[ListPath]:
        return list(_lists(self.schema, ()))

    @property
    def carried(self) -> list[ListPath]:
        """The lists that code carries on. Those of what is yet to be would go stale, and are rewritten."""
        return [path for path in self.lists if not FUTURE_FIELD.search((self.name, *path)[-1])]


def tasks_of(spec: Spec, budget: int | None, meter: Meter) -> tuple[Task, ...]:
    """Each is short enough to fit once the margin is added."""
    extracts = {name: extract for name, extract in spec.extracts.items() if extract.strategy == "llm"}
    wanted = {name: extract.max_tokens or _DEFAULT_TOKENS for name, extract in extracts.items()}
    share = min(1, _BUDGET_SHARE * budget / sum(wanted.values())) if budget and wanted else 1
    return tuple(
        Task(name, extract.description, extract.format, max(1, meter.plain(int(wanted[name] * share))))
        for name, extract in extracts.items()
    )


def _lists(schema: Schema, path: ListPath) -> Iterator[ListPath]:
    if schema.get("type") == "array":
        yield path
    for key, inner in schema.get("properties", {}).items():
        yield from _lists(inner, (*path, key))
