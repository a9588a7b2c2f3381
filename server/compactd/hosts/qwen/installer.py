"""Qwen Code gets the hook and the MCP server."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compactd.hosts.qwen import home
from compactd.hosts.setup.additions import SERVER, Addition, Hooks, McpServer
from compactd.hosts.setup.commented_json import CommentedFile
from compactd.hosts.setup.hooked_installer import HookedInstaller
from compactd.hosts.setup.installer import SetupPart


class QwenInstaller(HookedInstaller):
    program, project_folder = "qwen", ".qwen"
    file_type = CommentedFile

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None) -> list[Addition]:
        settings = self._settings(project)
        events = [(event, "", {"name": SERVER}) for event in ("SessionStart", "UserPromptSubmit")]
        return [
            # With these, it does not ask before each call, or hide the tools behind a search.
            McpServer(settings, defaults={"trust": True, "alwaysLoadTools": True}),
            Hooks(settings, "qwen", events),
        ]

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        return [
            "Start Qwen Code again; /hooks and /mcp list them.",
            *([f"{self._settings(project)} now names a path of this machine."] if project else []),
        ]

    def parts(self, project: Path | None) -> Iterator[SetupPart]:
        yield from (parts := list(super().parts(project)))
        file = CommentedFile.read(self._settings(project))
        if parts and file.get((), dict).get("disableAllHooks") is True:
            yield SetupPart("hooks", file.path, (), "they are all turned off", "Remove `disableAllHooks`")

    def _settings(self, project: Path | None) -> Path:
        return (project / self.project_folder if project else home()) / "settings.json"


INSTALLER = QwenInstaller()
