"""Copilot CLI gets the hook and the MCP server."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping, first_text
from compactd.hosts.copilot import home
from compactd.hosts.setup.additions import (
    SERVER,
    Addition,
    McpServer,
    hook_command,
    is_hook_command,
    program_in,
)
from compactd.hosts.setup.commented_json import CommentedFile
from compactd.hosts.setup.hooked_installer import HookedInstaller
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.launch import is_windows
from compactd.hosts.setup.settings_file import SettingsFile
from compactd.text import Json

_NAME = "copilot"
_EVENTS = ("sessionStart", "userPromptSubmitted", "postToolUse")


class CopilotHooks(Addition):
    """`{"version": 1, "hooks": {EVENT: [HANDLER]}}`, in a file of our own."""

    name = "hook"

    def add(self, file: SettingsFile) -> None:
        command = hook_command(_NAME)
        own = {"type": "command", "powershell" if is_windows() else "bash": command, "timeoutSec": 60}
        if "version" not in file.get((), dict):
            file.put(("version",), 1)
        for event in _EVENTS:
            if command not in map(_command, file.get(("hooks", event), list)):
                file.put(("hooks", event), [*_others(file, event), own])

    def remove(self, file: SettingsFile) -> None:
        for event in _EVENTS:
            file.put(("hooks", event), _others(file, event))
        if file.get((), dict).keys() == {"version"}:
            file.text = ""

    def is_in(self, file: SettingsFile) -> bool:
        return any(_own_commands(file))

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        if not (commands := _own_commands(file)):
            yield SetupPart(self.name, self.path, fault="it is missing")
        fault = "" if len(commands) >= len(_EVENTS) else "it is from another version"
        for line in dict.fromkeys(commands):
            yield SetupPart(self.name, self.path, program_in(line, _NAME), fault)


def _command(handler: Json) -> str:
    return first_text(as_mapping(handler), "bash", "powershell")


def _others(file: SettingsFile, event: str) -> list[Any]:
    return [each for each in file.get(("hooks", event), list) if not is_hook_command(_command(each), _NAME)]


def _own_commands(file: SettingsFile) -> list[str]:
    commands = (_command(each) for event in _EVENTS for each in file.get(("hooks", event), list))
    return [command for command in commands if is_hook_command(command, _NAME)]


class CopilotInstaller(HookedInstaller):
    program, project_folder = "copilot", ".github"
    tool_name = f"{SERVER}-{{}}"
    file_type = CommentedFile

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None) -> list[Addition]:
        folder = self.folder(project)
        servers = folder / ("mcp.json" if project else "mcp-config.json")
        return [
            CopilotHooks(folder / "hooks" / f"{SERVER}.json"),
            McpServer(servers, defaults={"type": "local", "tools": ["*"]}),
        ]

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        trust = "Copilot CLI reads these files once you trust the folder. Do not commit them."
        return ["Start Copilot CLI again; /mcp lists the server.", *([trust] if project else [])]

    def settings(self, project: Path | None) -> Path:
        return home() / "settings.json"


INSTALLER = CopilotInstaller()
