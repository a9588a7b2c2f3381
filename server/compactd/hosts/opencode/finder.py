"""OpenCode keeps the sessions of all directories in one database."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from compactd.errors import InputError
from compactd.hosts.finder import Finder, Listing, Opening
from compactd.hosts.opencode import database


class OpenCodeFinder(Finder):
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def candidates(self, folder: Path) -> Iterator[Listing]:
        for file in database.databases():
            with suppress(InputError):
                for path, session_id, directory, updated, rows in database.sessions(file):
                    yield Listing(path, updated, f"{rows}-{updated}", partial(Opening, session_id, directory))

    def holds(self, path: Path) -> bool:
        if not (session := database.session_at(path)):
            return False
        try:
            return any(each.id == session[1] for each in database.sessions(session[0]))
        except InputError:
            # A database that is locked or damaged has lost nothing yet.
            return os.path.exists(session[0])


FINDER = OpenCodeFinder()
