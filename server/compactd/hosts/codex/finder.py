"""Codex keeps the rollouts of all directories together."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping, as_text
from compactd.hosts.codex import home
from compactd.hosts.codex.rollouts import rollouts_under
from compactd.hosts.finder import Finder, Opening


class CodexFinder(Finder):
    variables = ("CODEX_HOME",)
    session_variable = "CODEX_THREAD_ID"

    def files(self, folder: Path) -> Iterator[Path]:
        return rollouts_under(home())

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        """The oldest files have no header, and so name no folder."""
        header: dict[str, Any] = {}
        for entry in entries:
            header = header or as_mapping(entry.get("payload"))
            if "cwd" not in header or as_mapping(header.get("source")).keys() & {"subagent", "internal"}:
                return None
            if entry.get("type") == "response_item" or header.get("history_base"):
                return Opening(as_text(header.get("id")), as_text(header["cwd"]))
        return None

    def calling(self, meta: Mapping[str, Any]) -> list[str]:
        turn = as_mapping(meta.get("x-codex-turn-metadata"))
        thread = as_text(meta.get("threadId") or turn.get("thread_id") or turn.get("session_id"))
        return [thread, *filter(None, [as_text(turn.get("parent_thread_id"))])] if thread else []


FINDER = CodexFinder()
