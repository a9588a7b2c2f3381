"""What `install`, `--undo` and `doctor` ask of a host."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class SetupPart(NamedTuple):
    """One thing that `install` put into a host, as `doctor` finds it."""

    name: str
    path: Path
    # How it starts compactd, before arguments such as `hook`. Empty if it starts nothing.
    command: tuple[str, ...] = ()
    # Why it cannot work as it is, and what to do if installing again would not help.
    fault: str = ""
    remedy: str = ""
    is_server: bool = False
    # In spite of its fault, it does all that it did when it was installed.
    works: bool = False


class Installer(ABC):
    """Everywhere, `project` is the folder to set up, or None for the user's own settings."""

    program: str
    # Where a project's settings are.
    project_folder: str
    # What `install` gives; and what it gives with `--replace`, if that is a choice.
    gives: str
    gives_with_replace = ""
    always_replaces = False

    @abstractmethod
    def home(self) -> Path:
        """Where the user's settings are."""

    @abstractmethod
    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        """The lines to tell the user. With `replace` None, the earlier choice stands. Raises `InputError`."""

    @abstractmethod
    def parts(self, project: Path | None) -> Iterator[SetupPart]:
        """Nothing, if it is not set up. It runs no program. Raises `InputError`."""

    def folder(self, project: Path | None) -> Path:
        return project / self.project_folder if project else self.home()

    def recall_tool(self, project: Path) -> str:
        """The agent's name for the `recall` tool, if the settings give it one in that project."""
        return ""

    def place(self) -> str | None:
        """Its program or its folder, if either is there."""
        return shutil.which(self.program) or (str(self.home()) if os.path.isdir(self.home()) else None)
