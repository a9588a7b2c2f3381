"""Finding the conversations that hosts have had in a folder."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from compactd.errors import InputError
from compactd.hosts.finder import Finder
from compactd.hosts.host import Host
from compactd.hosts.reading.ending import ending_of
from compactd.hosts.registry import HOSTS, hosts_with

_PATIENCE_SECONDS, _POLL_SECONDS = 1.0, 0.05
# A session that was killed in a call ends with that call for ever.
_OLDEST_CALL_SECONDS = 600


class Found(NamedTuple):
    # The host's title, and its name.
    host: str
    format: str
    session_id: str
    # `Loader.file` reads it. It need not be a file.
    path: Path
    # Where it started.
    directory: str
    # When it was last written to, in milliseconds since the epoch.
    updated: int
    # It changes when the conversation grows.
    stamp: str


def conversations(folder: Path) -> list[Found]:
    """A project's, newest first. In a git repository, those that started in its subfolders count too.

    Conversations with no message yet, and those of sub-agents, are left out.
    """
    return list(newest_first(folder))


def latest_conversation(
    folder: Path, format_name: str | None = None, session_id: str | None = None
) -> Found | None:
    """The latest that started in the folder itself, or failing that, in its project."""
    found = (each for each in newest_first(folder, format_name) if session_id in (None, each.session_id))
    below = None
    for each in found:
        if session_id or os.path.realpath(each.directory) == os.path.realpath(folder):
            return each
        below = below or each
    return below


def newest_first(folder: Path, format_name: str | None = None) -> Iterator[Found]:
    """A file is opened only when its turn comes, since some hosts keep those of all folders together."""
    real = Path(os.path.realpath(folder))
    candidates = {
        candidate.path: (host, candidate)
        for host, finder in _finders(format_name)
        for each in {folder, real}
        for candidate in finder.candidates(each)
    }
    # A conversation may have several files, of which the newest leads to the others.
    seen, is_in_project = set(), functools.cache(lambda directory: _is_in_project(directory, real))
    in_order = sorted(
        candidates.values(), key=lambda each: (each[1].updated, each[1].path.name), reverse=True
    )
    for host, (path, updated, stamp, opening) in in_order:
        if (opened := opening()) and is_in_project(opened.directory):
            session_id = opened.session_id or path.stem
            if (host, session_id) not in seen:
                seen.add((host, session_id))
                yield Found(host.title, host.name, session_id, path, opened.directory, updated, stamp)


def kind_of_conversation(format_name: str | None) -> str:
    """Such as "Codex conversation", for a message. It refuses a `--format` whose files cannot be found."""
    if format_name is None:
        return "conversation"
    if format_name not in (hosts := hosts_with("finder")):
        raise InputError(f"--format: conversations are found for {', '.join(hosts)}. Name a transcript.")
    return f"{hosts[format_name].title} conversation"


def exists(path: Path) -> bool:
    """Whether a path that was found still has its conversation."""
    return os.path.exists(path) or any(finder.holds(path) for _, finder in _finders())


def calling_sessions(meta: Mapping[str, Any]) -> list[str]:
    """MCP does not say which conversation is calling, but hosts add to a call's `_meta`. See `Finder`."""
    named = next(filter(None, (finder.calling(meta) for _, finder in _finders())), [])
    return named or next(filter(None, (finder.waiting() for _, finder in _finders())), [])


def waiting_session(
    format_name: str, is_calling: Callable[[bytes], bool], *, is_written_late: bool = False
) -> list[str]:
    """For `Finder.waiting`: the session in this folder whose file ends with the call."""
    deadline = time.monotonic() + _PATIENCE_SECONDS * is_written_late
    while True:
        for found in newest_first(Path.cwd(), format_name):
            if found.updated < 1000 * (time.time() - _OLDEST_CALL_SECONDS):
                break
            if is_calling(ending_of(found.path)):
                return [found.session_id]
        if time.monotonic() >= deadline:
            return []
        time.sleep(_POLL_SECONDS)


def sessions_in_environment() -> list[str]:
    """Those that hosts name to what they start. A host that another started passes on that one's too."""
    named = (os.environ.get(finder.session_variable) for _, finder in _finders() if finder.session_variable)
    return list(filter(None, named))


def variables() -> list[str]:
    """The environment variables that say where conversations are."""
    return [name for _, finder in _finders() for name in finder.variables]


def _finders(format_name: str | None = None) -> Iterator[tuple[Host, Finder]]:
    for host in HOSTS.values():
        if format_name in (None, host.name) and (finder := host.finder):
            yield host, finder


def _is_in_project(directory: str, root: Path) -> bool:
    """The name of a host's folder is not enough: `a-b` and `a/b` may get the same one."""
    if "\0" in directory or not os.path.isabs(directory):
        return False
    place = Path(os.path.realpath(directory))
    if place == root or not place.is_relative_to(root):
        return place == root
    between = (each for each in (place, *place.parents) if each != root and each.is_relative_to(root))
    return os.path.exists(root / ".git") and not any(os.path.isdir(each / ".git") for each in between)
