"""Finding the conversation that a host last had in a folder."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from compactd.settings import pi_agent_dir
from compactd.transcript.loose import as_mapping, as_text

_Entry = dict[str, Any]

# A file says where it was written, and holds a first message, well within this.
_OPENING_BYTES = 8 * 1024 * 1024
# Claude Code cuts a longer folder name here, and adds a hash.
_CLAUDE_NAME_CHARS = 200


class Found(NamedTuple):
    host: str
    path: Path


def claude_code_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def codex_dir() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def latest_conversation(folder: Path) -> Found | None:
    """Files with no message yet, and those of sub-agents, do not count."""
    pi_name = re.sub(r"[/\\:]", "-", str(folder).lstrip("/\\"))
    # JavaScript sees a character outside the basic plane as two.
    claude_name = re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), str(folder))
    if len(claude_name) > _CLAUDE_NAME_CHARS:
        claude_name = f"{claude_name[:_CLAUDE_NAME_CHARS]}*"
    places: list[tuple[str, Iterable[Path], Callable[[_Entry, Path], bool | None]]] = [
        ("Pi", (pi_agent_dir() / "sessions" / f"--{pi_name}--").glob("*.jsonl"), _pi_verdict),
        ("Claude Code", claude_code_dir().glob(f"projects/{claude_name}/*.jsonl"), _claude_code_verdict),
        ("Codex", codex_dir().glob("sessions/**/rollout-*.jsonl"), _codex_verdict),
    ]
    files = [(Found(host, path), verdict) for host, paths, verdict in places for path in paths]
    for found, verdict in sorted(files, key=lambda file: _modified(file[0].path), reverse=True):
        verdicts = (verdict(entry, folder) for entry in _opening(found.path))
        if next((given for given in verdicts if given is not None), False):
            return found
    return None


# Each says whether an entry shows its file to be a conversation in the folder, or None to read on.
# The names of Pi's and Claude Code's folders are not enough: `a-b` and `a/b` get the same one.


def _pi_verdict(entry: _Entry, folder: Path) -> bool | None:
    if entry.get("type") == "session" and _is_elsewhere(entry, folder):
        return False
    return True if entry.get("type") == "message" else None


def _claude_code_verdict(entry: _Entry, folder: Path) -> bool | None:
    if entry.get("type") == "user" and not entry.get("parentUuid") and _is_elsewhere(entry, folder):
        return False
    return not entry.get("isSidechain") if entry.get("type") == "assistant" else None


def _codex_verdict(entry: _Entry, folder: Path) -> bool | None:
    payload = as_mapping(entry.get("payload"))
    if entry.get("type") == "session_meta":
        is_own = "cwd" in payload and "subagent" not in as_mapping(payload.get("source"))
        return None if is_own and not _is_elsewhere(payload, folder) else False
    # The oldest files have no header and no envelope, and so name no folder.
    return True if entry.get("type") == "response_item" else None if payload else False


def _is_elsewhere(entry: _Entry, folder: Path) -> bool:
    cwd = as_text(entry.get("cwd"))
    return bool(cwd) and ("\0" in cwd or os.path.realpath(cwd) != os.path.realpath(folder))


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _opening(path: Path) -> Iterator[_Entry]:
    if not os.path.isfile(path):
        return
    with suppress(OSError), path.open("rb") as file:
        while line := file.readline(_OPENING_BYTES - file.tell()):
            with suppress(ValueError, RecursionError):
                yield as_mapping(json.loads(line))
