"""Gemini CLI keeps a folder of sessions for each directory. Older releases named it by a hash of the path."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from compactd.hosts.discovery import waiting_session
from compactd.hosts.finder import Finder, Listing, Opening
from compactd.hosts.gemini import home, project_of, running_tools
from compactd.hosts.reading.entries import opening_lines
from compactd.patterns import lazy_pattern

_SESSION = lazy_pattern(rb'"sessionId": ?"([^"\\]+)"')
_REPLY = lazy_pattern(rb'"type": ?"gemini"')
_SUBAGENT = lazy_pattern(rb'"kind": ?"subagent"')


class GeminiFinder(Finder):
    variables = ("GEMINI_CLI_HOME",)

    def files(self, folder: Path) -> Iterator[Path]:
        hashed = hashlib.sha256(os.fsencode(folder)).hexdigest()
        for chats in home().glob("tmp/*/chats"):
            if chats.parent.name == hashed or Path(project_of(chats / "file")).is_relative_to(folder):
                yield from (path for path in chats.glob("session-*") if path.suffix in (".json", ".jsonl"))

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        """By its text, since the lines of an older file are no JSON values."""
        session = None
        for line in opening_lines(path):
            if not session and (session := _SESSION.search(line)) and _SUBAGENT.search(line):
                return None
            if session and _REPLY.search(line):
                return Opening(session[1].decode(errors="replace"), project_of(path))
        return None

    def candidates(self, folder: Path) -> Iterator[Listing]:
        for each in super().candidates(folder):
            yield each._replace(opening=partial(_opening_in, folder, each))

    def waiting(self) -> list[str]:
        if "GEMINI_CLI" not in os.environ:
            return []
        return waiting_session("gemini", lambda ending: "mcp_compactd_" in " ".join(running_tools(ending)))


def _opening_in(folder: Path, candidate: Listing) -> Opening | None:
    """A session that names no project was found by the folder's hash."""
    opened = candidate.opening()
    return opened and opened._replace(directory=opened.directory or str(folder))


FINDER = GeminiFinder()
