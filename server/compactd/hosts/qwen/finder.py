"""Qwen Code keeps a folder of session files for each directory."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from glob import escape, iglob
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping, as_text
from compactd.hosts.discovery import waiting_session
from compactd.hosts.finder import Finder, Opening, dashed
from compactd.hosts.qwen import projects

_REPLY_MARK = b'"type":"assistant"'


class QwenFinder(Finder):
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    # An MCP server keeps the id that it began with: a wrong one after `/clear` and `/resume`.
    session_variable = "QWEN_CODE_SESSION_ID"

    def files(self, folder: Path) -> Iterator[str]:
        return iglob(f"{escape(str(projects()))}/{dashed(folder)}*/chats/*.jsonl")

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        directory = ""
        for entry in entries:
            directory = directory or as_text(entry.get("cwd"))
            if entry.get("type") == "assistant":
                return Opening(path.stem, directory)
        return None

    def calling(self, meta: Mapping[str, Any]) -> list[str]:
        """Only its daemon names the session."""
        named = as_text(as_mapping(meta.get("qwen-code/invocation")).get("sessionId"))
        return [named] if named else []

    def waiting(self) -> list[str]:
        if self.session_variable not in os.environ:
            return []
        return waiting_session("qwen", _is_calling, is_written_late=True)


def _is_calling(ending: bytes) -> bool:
    latest = ending.rpartition(_REPLY_MARK)[2]
    asked, answered = (
        len(re.findall(rb'"%s":\{"id":"[^"]*","name":"mcp__compactd__' % part, latest))
        for part in (b"functionCall", b"functionResponse")
    )
    return asked > answered


FINDER = QwenFinder()
