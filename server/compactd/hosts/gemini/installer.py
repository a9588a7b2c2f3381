"""Gemini CLI gets the hook and the MCP server."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compactd.conversation.loose import as_list
from compactd.hosts.gemini import home
from compactd.hosts.setup.additions import SERVER, Addition, Hooks, McpServer
from compactd.hosts.setup.commented_json import CommentedFile
from compactd.hosts.setup.hooked_installer import HookedInstaller
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.settings_file import SettingsFile


class GeminiInstaller(HookedInstaller):
    program, project_folder = "gemini", ".gemini"
    tool_name = f"mcp_{SERVER}_{{}}"
    file_type = CommentedFile

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None) -> list[Addition]:
        settings = self.settings(project)
        events = [(event, "", {"name": SERVER}) for event in ("BeforeAgent", "AfterTool")]
        # With `trust`, it does not ask before each call.
        return [McpServer(settings, defaults={"trust": True}), Hooks(settings, "gemini", events)]

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        return [
            "Start Gemini CLI again; /hooks and /mcp list them. It starts servers only in a trusted folder.",
            *([f"{self.settings(project)} now names a path of this machine."] if project else []),
        ]

    def turned_off(self, file: SettingsFile) -> Iterator[SetupPart]:
        switches = file.get(("hooksConfig",), dict)
        if switches.get("enabled") is False:
            yield SetupPart("hooks", file.path, (), "they are all turned off", "Remove `hooksConfig.enabled`")
        elif SERVER in as_list(switches.get("disabled")):
            yield SetupPart(
                "hook", file.path, (), "it is turned off", f"In Gemini CLI, run /hooks enable {SERVER}"
            )


INSTALLER = GeminiInstaller()
