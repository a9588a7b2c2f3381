"""What a host says of where its conversations are."""

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from compactd.conversation.loose import as_mapping
from compactd.hosts.reading.entries import opening_lines


class Opening(NamedTuple):
    session_id: str
    # Where the conversation started.
    directory: str


class Listing(NamedTuple):
    """What may be a conversation. It is opened only when its turn comes."""

    # `Loader.file` reads it.
    path: Path
    # When it was last written to, in milliseconds since the epoch.
    updated: int
    # It changes when the conversation grows.
    stamp: str
    opening: Callable[[], Opening | None]


class Finder:
    """A host with a file for each conversation gives `files` and `opening`; any other, `candidates`."""

    # The environment variables that move its conversations.
    variables: tuple[str, ...] = ()
    # The one in which it names the conversation to the commands and servers that it starts.
    session_variable = ""

    def files(self, folder: Path) -> Iterable[str | Path]:
        """All that may have started in the folder or below it. Others among them do no harm."""
        return ()

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        """From as few of the file's first lines as will do. None for a sub-agent's, or with no message."""
        return None

    def candidates(self, folder: Path) -> Iterator[Listing]:
        for name in map(str, self.files(folder)):
            with suppress(OSError):
                status = os.stat(name)
                stamp = f"{status.st_size}-{status.st_mtime_ns}"
                opened = functools.partial(_opened, self, name, stamp)
                yield Listing(Path(name), status.st_mtime_ns // 10**6, stamp, opened)

    def holds(self, path: Path) -> bool:
        """Whether the path names a candidate that is no file, and is still there."""
        return False

    def calling(self, meta: Mapping[str, Any]) -> list[str]:
        """The session that an MCP call's `_meta` names and, for a sub-agent, its parent's after it."""
        return []

    def waiting(self) -> list[str]:
        """If no host names the caller, and this one started the server: the session that awaits an answer."""
        return []


def dashed(folder: Path) -> str:
    """As hosts name a project's folder. JavaScript sees a character outside the basic plane as two."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), str(folder))


@functools.lru_cache(maxsize=20_000)
def _opened(finder: Finder, name: str, stamp: str) -> Opening | None:
    """Each search of a project lists its conversations, and most of their files have not changed."""
    return finder.opening(Path(name), _entries(Path(name)))


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    for line in opening_lines(path):
        with suppress(ValueError, RecursionError):
            yield as_mapping(json.loads(line))
