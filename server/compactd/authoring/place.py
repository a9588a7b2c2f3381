"""Which files are specs, and which workspace each belongs to."""

from pathlib import Path
from typing import NamedTuple

from compactd.errors import InputError
from compactd.workspace import SINGLE_SPEC_FILE, SPECS_DIR, Workspace


class SpecPlace(NamedTuple):
    # The folder that holds the spec's `.pi`, whatever folder the editor has open.
    folder: Path
    # From that folder.
    path: str

    @property
    def name(self) -> str | None:
        """What `useSpec` calls it. `.pi/compaction.yaml` has no name."""
        return None if self.path == SINGLE_SPEC_FILE else Path(self.path).stem

    @property
    def workspace(self) -> Workspace | None:
        """None for a new file whose folder does not exist yet."""
        try:
            return Workspace.at(self.folder)
        except InputError:
            return None


def place_of(file: Path) -> SpecPlace | None:
    if file.match(SINGLE_SPEC_FILE):
        return SpecPlace(file.parents[1], SINGLE_SPEC_FILE)
    if file.match(f"{SPECS_DIR}/*.yaml") or file.match(f"{SPECS_DIR}/*.yml"):
        return SpecPlace(file.parents[2], f"{SPECS_DIR}/{file.name}")
    return None
