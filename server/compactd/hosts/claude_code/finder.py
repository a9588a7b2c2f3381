"""Claude Code keeps a folder of session files for each directory."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from glob import escape, iglob
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_text
from compactd.hosts.claude_code import home, subagent_session
from compactd.hosts.finder import Finder, Opening, dashed

# It cuts a longer folder name here, and adds a hash.
_NAME_CHARS = 200
# It writes its queued lines within about a tenth of a second.
_PATIENCE_SECONDS = 1.0
_POLL_SECONDS = 0.05
# A call has only just been written, so it is near the end of one of the newest files.
_NEWEST_FILES = 32
_END_BYTES = 2 * 1024 * 1024


class ClaudeCodeFinder(Finder):
    variables = ("CLAUDE_CONFIG_DIR",)
    # An MCP server keeps the id that it began with: a wrong one after `--continue`, `/resume` and `/clear`.
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def files(self, folder: Path) -> Iterator[str]:
        """A session that enters a worktree moves to that worktree's folder."""
        return iglob(f"{escape(str(home()))}/projects/{dashed(folder)[:_NAME_CHARS]}*/*.jsonl")

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        directory = ""
        for entry in entries:
            directory = directory or as_text(entry.get("cwd"))
            if entry.get("type") == "assistant":
                # A resumed session may start with lines of another, so its id is taken from the file's name.
                return None if entry.get("isSidechain") else Opening(path.stem, directory)
        return None

    def calling(self, meta: Mapping[str, Any]) -> list[str]:
        """It names only the call, which its transcript then holds."""
        call_id = as_text(meta.get("claudecode/toolUseId"))
        if not call_id or not (path := _transcript_with(call_id)):
            return []
        _, session, *inner = path.relative_to(home() / "projects").parts
        agent = path.stem.removeprefix("agent-")
        return [subagent_session(session, agent), session] if inner else [path.stem]


def _transcript_with(call_id: str) -> Path | None:
    projects, deadline = home() / "projects", time.monotonic() + _PATIENCE_SECONDS
    # As the call's own id, and not as text that quotes it.
    wanted = f'"id":{json.dumps(call_id)}'.encode()
    while True:
        files = [*projects.glob("*/*.jsonl"), *projects.glob("*/*/subagents/**/agent-*.jsonl")]
        for path in sorted(files, key=_modified, reverse=True)[:_NEWEST_FILES]:
            with suppress(OSError), path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - _END_BYTES))
                if wanted in file.read().replace(b'"id": ', b'"id":'):
                    return path
        if time.monotonic() > deadline:
            return None
        time.sleep(_POLL_SECONDS)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


FINDER = ClaudeCodeFinder()
