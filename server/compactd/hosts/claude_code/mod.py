"""Installing the Claude Code mod. Claude Code loads a plugin that it finds in a `skills` folder."""

from pathlib import Path

from compactd.errors import InputError
from compactd.hosts.claude_code import home
from compactd.hosts.setup.bundled_clients import BundledClient, Installed, dotted, host_version

_MOD = BundledClient("Claude Code mod", "claude-code", (".claude-plugin/plugin.json", "hooks/*"))
# A trim rests on how this release appends the messages that a compaction keeps.
_OLDEST = (2, 1, 358)


def install(project: Path | None, undo: bool) -> list[str]:
    """Install for `project`, or else for the user. Gives the lines to print."""
    if undo:
        return [_MOD.install(_target(project), project, undo)]
    version = check_host()
    return [
        _MOD.install(_target(project), project, undo),
        *(["Claude Code loads it once you trust the project."] if project else []),
        *([] if version else [f"It needs Claude Code {dotted(_OLDEST)} or later; none was found on PATH."]),
        "Start Claude Code again; `claude plugin list` shows the mod.",
    ]


def installed(project: Path | None) -> Installed | None:
    return _MOD.installed(_target(project))


def check_host() -> tuple[int, ...] | None:
    """Claude Code's version, if it is known. Raises if it is too old."""
    version = host_version("claude")
    if version and version < _OLDEST:
        raise InputError(
            f"Claude Code {dotted(version)} cannot run the mod, which needs {dotted(_OLDEST)} or later. Run "
            "`claude update`, or `compactd install claude-code` without --replace: that adds to Claude "
            "Code's own summary, and gives the agent recall."
        )
    return version


def _target(project: Path | None) -> Path:
    return (project / ".claude" if project else home()) / "skills" / "compactd"
