"""Claude Code gets the hook and the MCP server, and with `--replace` the mod too."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from compactd.conversation.loose import as_list
from compactd.errors import InputError
from compactd.git.checkout import checkouts_of
from compactd.hosts.claude_code import home, mod
from compactd.hosts.setup.additions import (
    SERVER,
    SERVER_TOOLS,
    Addition,
    Hooks,
    McpServer,
    Permission,
    hook_command,
)
from compactd.hosts.setup.bundled_clients import parts_of_copy
from compactd.hosts.setup.hooked_installer import HookedInstaller
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.settings_file import SettingsFile
from compactd.text import Json

_NAME = "claude-code"
# From this repository's marketplace. It has the hook, the server and the mod, and finds compactd on PATH.
_PLUGIN, _PLUGINS_RECALL = "compactd@compactd", "mcp__plugin_compactd_compactd__recall"


class ClaudeCodeInstaller(HookedInstaller):
    program, project_folder = "claude", ".claude"
    gives_with_replace = "compactd trims or summarises in its place, and adds commands"

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None) -> list[Addition]:
        fields: dict[str, Json] = {"timeout": 60}
        if hook_command(_NAME).startswith("&"):
            # It would choose Git Bash, where there is one.
            fields["shell"] = "powershell"
        settings = self.settings(project)
        return [
            Hooks(
                settings,
                _NAME,
                [("SessionStart", matcher, fields) for matcher in ("compact", "startup|clear")],
            ),
            # With `alwaysLoad`, it waits for the server before its first request, and hides no tool.
            McpServer(
                _state(), (*_project_keys(project), "mcpServers"), {"type": "stdio", "alwaysLoad": True}
            ),
            Permission(settings, ("permissions", "allow"), list(map(self.tool_name.format, SERVER_TOOLS))),
        ]

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        return ["Start Claude Code again; /hooks and /mcp list them."]

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        """The hook stays beside the mod, for the compactions that are left to Claude Code."""
        if not undo and (enabling := self._enabling_plugin(project)):
            return [f"The plugin {_PLUGIN}, which {enabling} enables, has all of it. Nothing was changed."]
        has_mod = mod.installed(project) is not None
        if undo or not (has_mod if replace is None else replace):
            return super().install(project, undo) + (mod.install(project, undo=True) if has_mod else [])
        mod.check_host()
        # The mod's own last line says to start again.
        steps = self.next_steps(project, ())
        lines = [line for line in super().install(project, undo) if line not in steps]
        lines += mod.install(project, undo)
        kept = "The mod stays, so compactd still trims and summarises. To remove it, add --no-replace."
        return lines if replace else [*lines, kept]

    def parts(self, project: Path | None) -> Iterator[SetupPart]:
        yield from (parts := list(super().parts(project)))
        enabling = self._enabling_plugin(project)
        if enabling and parts:
            fault = "it does all that the hook does, so both add their text"
            undo = "--undo --project" if project else "--undo"
            yield SetupPart("plugin", enabling, (), fault, f"Run `compactd install {_NAME} {undo}`")
        elif enabling and (enabling.parent == home()) == (project is None):
            yield SetupPart(
                "plugin", enabling, () if project else ("compactd",), remedy="Put compactd on PATH"
            )
        yield from parts_of_copy("mod", mod.installed(project))

    def recall_tool(self, project: Path) -> str:
        with suppress(InputError):
            if self._enabling_plugin(project):
                return _PLUGINS_RECALL
            own = SettingsFile.read(_state()).get(_project_keys(project), dict)
            if SERVER not in as_list(own.get("disabledMcpServers")):
                return super().recall_tool(project)
        return ""

    def _enabling_plugin(self, project: Path | None) -> Path | None:
        """The file that turns the plugin on. The nearest that names it decides."""
        files = [self.settings(project), project / ".claude/settings.json"] if project else []
        for path in (*files, self.settings(None)):
            if _PLUGIN in (enabled := SettingsFile.read(path).get(("enabledPlugins",), dict)):
                return path if enabled[_PLUGIN] is True else None
        return None

    def settings(self, project: Path | None) -> Path:
        # The command holds a path of this machine, so it goes into the file that is not committed.
        return project / ".claude/settings.local.json" if project else home() / "settings.json"


def _state() -> Path:
    """Servers go here, and not into a project's `.mcp.json`, which is committed."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"


def _project_keys(project: Path | None) -> tuple[str, ...]:
    if not project:
        return ()
    # It files a subfolder or a worktree under its main checkout.
    folder = project.resolve()
    for checkout in checkouts_of(folder / "file")[:1]:
        folder = checkout.main
    return "projects", folder.as_posix()


INSTALLER = ClaudeCodeInstaller()
