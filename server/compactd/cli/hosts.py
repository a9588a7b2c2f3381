"""`install`, `doctor`, and the commands that hosts run: `hook` and `mcp`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.hook import run
from compactd.cli.running import HERE, Cwd
from compactd.cli.terminal import remark, say
from compactd.errors import InputError, did_you_mean


def install(
    client: Annotated[str, typer.Argument(help="pi, claude-code, codex or opencode.")],
    project: Annotated[bool, typer.Option("--project", help="For this directory only.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take it out again.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="In Claude Code, write the summary in place of its own.")
    ] = False,
) -> None:
    """Set compactd up in an agent. Its other settings stay as they are."""
    from compactd.hosts import claude_code_mod, opencode, pi
    from compactd.hosts import install as hooks
    from compactd.hosts.hooked import HOOKED_HOSTS

    folder = Path.cwd() if project else None
    if replace and client == "codex":
        raise InputError("Codex lets nothing replace its summary. Leave --replace out, to add to it.")
    if client == "pi":
        lines = pi.install(folder, undo)
    elif client == "opencode":
        lines = opencode.install(folder, undo)
    elif client == "claude-code" and (replace or claude_code_mod.installed(folder)):
        # The hook stays, for the compactions that are left to Claude Code.
        if not undo:
            claude_code_mod.check_host()
        lines = hooks.install(HOOKED_HOSTS[client], folder, undo) + claude_code_mod.install(folder, undo)
    elif client in HOOKED_HOSTS:
        lines = hooks.install(HOOKED_HOSTS[client], folder, undo)
    else:
        names = ["pi", *HOOKED_HOSTS, "opencode"]
        raise InputError(
            f"No client is called '{client}'.{did_you_mean(client, names)} Known: {', '.join(names)}"
        )
    say("\n".join(lines))


# A usage error exits with 2, which hosts take as an order to block.
LENIENT = {"allow_extra_args": True, "ignore_unknown_options": True}


def hook(host: Annotated[str, typer.Argument(help="claude-code or codex.", show_default=False)] = "") -> None:
    """Add back what a host's own compaction lost. The host runs this; see `install`."""
    run(host)


def mcp(cwd: Cwd = HERE) -> None:
    """Serve `recall` and `pin` to an MCP client, on stdio."""
    from compactd.cli.mcp import run as serve
    from compactd.workspace import Workspace

    root = Workspace.at(cwd).root
    if sys.stdin.isatty():
        remark("This is an MCP server, for an agent to start; see `compactd install`. Ctrl-D ends it.")
    serve(root)
