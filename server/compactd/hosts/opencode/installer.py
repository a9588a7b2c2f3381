"""OpenCode gets the plugin, in its `plugins` folder."""

import os
from pathlib import Path

from compactd.errors import InputError
from compactd.hosts.setup.bundled_clients import BundledClient, CopyInstaller, dotted, host_version

# The plugin has run in 2.1.2 and 2.2.5, and in no release of 2.0.
_OLDEST = (2, 1, 0)


class OpenCodeInstaller(CopyInstaller):
    program, project_folder, noun = "opencode", ".opencode", "plugin"
    client = BundledClient("OpenCode plugin", "opencode", ("package.json", "*.ts", "src/*.ts"))

    def home(self) -> Path:
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "opencode"
        return Path(os.environ.get("OPENCODE_CONFIG_DIR") or usual).expanduser()

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        if undo:
            return super().install(project, undo)
        version = host_version(self.program)
        if version and version < _OLDEST:
            raise InputError(
                f"OpenCode {dotted(version)} cannot load the plugin, which needs {dotted(_OLDEST)} or later. "
                "Upgrade it, or add `compactd mcp` to its MCP servers, which gives the agent recall. "
                "`compactd preview` and `compactd handoff` read its exports too."
            )
        return [
            *super().install(project, undo),
            *([] if version else [f"It needs OpenCode {dotted(_OLDEST)} or later; none was found on PATH."]),
            "Start OpenCode again; `opencode plugin list` shows the plugin.",
        ]


INSTALLER = OpenCodeInstaller()
