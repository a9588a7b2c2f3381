"""Qwen Code gets the hook and the MCP server."""

from collections.abc import Sequence
from pathlib import Path

from compactd.hosts.qwen import home
from compactd.hosts.setup.additions import SERVER, Addition, Hooks, McpServer
from compactd.hosts.setup.commented_json import CommentedFile
from compactd.hosts.setup.hooked_installer import HookedInstaller


class QwenInstaller(HookedInstaller):
    program, project_folder = "qwen", ".qwen"
    file_type = CommentedFile

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None) -> list[Addition]:
        settings = self.settings(project)
        events = [(event, "", {"name": SERVER}) for event in ("SessionStart", "UserPromptSubmit")]
        return [
            # With these, it does not ask before each call, or hide the tools behind a search.
            McpServer(settings, defaults={"trust": True, "alwaysLoadTools": True}),
            Hooks(settings, "qwen", events),
        ]

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        return [
            "Start Qwen Code again; /hooks and /mcp list them.",
            *([f"{self.settings(project)} now names a path of this machine."] if project else []),
        ]


INSTALLER = QwenInstaller()
