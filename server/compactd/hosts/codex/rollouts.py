"""Codex's rollout files: finding one by its id, and following a history back through them."""

import io
from collections.abc import Iterator
from pathlib import Path

from compactd.conversation.loose import as_int, as_mapping, as_text
from compactd.errors import InputError, Warnings
from compactd.hosts.reading.entries import opened
from compactd.hosts.reading.lines import Lines
from compactd.text import Json

_FOLDERS = ("sessions", "archived_sessions")


def rollouts_under(home: Path) -> Iterator[Path]:
    for folder in _FOLDERS:
        yield from filter(_id_of, (home / folder).glob("**/rollout-*"))


class Neighbours:
    """The rollouts in the same folder as one, or in the same Codex home."""

    def __init__(self, path: Path) -> None:
        self._folder = path.absolute().parent
        self._all: list[Path] | None = None

    def find(self, rollout_id: str) -> Path | None:
        if self._all is None:
            homes = [
                folder.parent for folder in (self._folder, *self._folder.parents) if folder.name in _FOLDERS
            ]
            near = filter(_id_of, self._folder.glob("rollout-*"))
            self._all = [*near, *(path for home in homes[:1] for path in rollouts_under(home))]
        endings = (f"-{rollout_id}", f"_{rollout_id}")
        return next((path for path in self._all if _id_of(path).endswith(endings)), None)


def with_earlier_history(path: Path, entries: list[Json], warnings: Warnings) -> list[Json]:
    """Editing a prompt, or forking, starts a file that says how much of an earlier one comes before it."""
    parts, neighbours, followed = [entries], Neighbours(path), set[str]()
    while base := _base_of(parts[-1]):
        rollout_id = as_text(base.get("thread_id"))
        try:
            if rollout_id in followed or not (earlier := neighbours.find(rollout_id)):
                raise InputError(f"no rollout has the id '{rollout_id}'")
            followed.add(rollout_id)
            parts.append(_up_to(base, earlier, warnings))
        except InputError as error:
            warnings.add("missing-history", f"{path}: the start of the conversation is left out: {error}")
            break
    return [entry for part in reversed(parts) for entry in part]


def _id_of(path: Path) -> str:
    """`rollout-TIME-THREAD`, or `rollout-TIME-THREAD_ROLLOUT` for a later file of the thread."""
    name = path.name.removesuffix(".zst")
    return name.removesuffix(".jsonl") if name.endswith(".jsonl") else ""


def _base_of(entries: list[Json]) -> dict[str, Json]:
    header = as_mapping(entries[0]) if entries else {}
    return as_mapping(as_mapping(header.get("payload")).get("history_base"))


def _up_to(base: dict[str, Json], path: Path, warnings: Warnings) -> list[Json]:
    with opened(path) as file:
        end = as_int(base.get("end_ordinal_exclusive"))
        # Ordinals outlive a change of line ends, which offsets do not.
        if end is not None and b'"ordinal"' in file.read(200):
            lines = Lines().read(path, file, warnings)
            return [line for line in lines if (as_int(line.get("ordinal")) or 0) < end]
        file.seek(0)
        return Lines().read(path, io.BytesIO(file.read()[: as_int(base.get("end_byte_offset"))]), warnings)
