"""Copilot CLI keeps the sessions of all directories together, each in a folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping, as_text
from compactd.hosts.copilot import home
from compactd.hosts.discovery import waiting_session
from compactd.hosts.finder import Finder, Opening


class CopilotFinder(Finder):
    variables = ("COPILOT_HOME",)
    # An MCP server keeps the id that it began with.
    session_variable = "COPILOT_AGENT_SESSION_ID"

    def files(self, folder: Path) -> Iterator[Path]:
        return home().glob("session-state/*/events.jsonl")

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        header: dict[str, Any] = {}
        for entry in entries:
            header = header or as_mapping(entry.get("data"))
            if entry.get("type") == "assistant.message":
                return Opening(path.parent.name, as_text(as_mapping(header.get("context")).get("cwd")))
        return None

    def waiting(self) -> list[str]:
        if self.session_variable not in os.environ:
            return []
        return waiting_session("copilot", _is_calling, is_written_late=True)


def _is_calling(ending: bytes) -> bool:
    reply, _, since = ending.rpartition(b'"type":"assistant.message"')[2].partition(b"\n")
    is_open = reply.count(b'"toolCallId":') > since.count(b'"type":"tool.execution_complete"')
    return is_open and b'"mcpServerName":"compactd"' in reply


FINDER = CopilotFinder()
