"""Each artifact's last size and trend, from the stats of past compactions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compactd.spec.document import Document
from compactd.spec.rules import persist_paths
from compactd.store.stats import is_growing
from compactd.text import Json, plural
from compactd.transcript.loose import as_mapping
from compactd.workspace import normalise

_SIZES_SHOWN = 8


class History(NamedTuple):
    # Oldest first.
    tokens: list[int]
    was_trimmed: bool


class Hint(NamedTuple):
    offset: int
    label: str
    tooltip: str


def histories(compactions: Sequence[Json]) -> dict[str, History]:
    """By path, since two specs may use one name for different artifacts."""
    found: dict[str, History] = {}
    for line in compactions:
        for artifact in map(as_mapping, as_mapping(line.get("artifacts")).values()):
            if isinstance(path := artifact.get("path"), str) and type(artifact.get("tokens")) is int:
                earlier = found.get(path := normalise(path), History([], False)).tokens
                tokens = [*earlier, artifact["tokens"]][-_SIZES_SHOWN:]
                found[path] = History(tokens, artifact.get("trimmed") is True)
    return found


def size_hints(document: Document, past: Mapping[str, History]) -> list[Hint]:
    hints = []
    for at, path in persist_paths(document).items():
        if history := past.get(path):
            end = document.keys[at[:-1]].end
            sizes = " → ".join(f"{size:,}" for size in history.tokens)
            after_colon = end + document.text.startswith(":", end)
            hints.append(Hint(after_colon, _label(history), f"Tokens at the last compactions: {sizes}"))
    return hints


def _label(history: History) -> str:
    *earlier, last = history.tokens
    label = plural(last, "token")
    if earlier:
        change = last - earlier[-1]
        label += f" {'↑' if change > 0 else '↓'}{abs(change):,}" if change else ", steady"
    return label + ", growing" * is_growing(history.tokens) + ", trimmed" * history.was_trimmed
