"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from pathlib import Path

from compactd.cli.terminal import use_utf8


def main() -> None:
    # pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    use_utf8()
    # Editors and hosts wait for the servers and the hooks, so those start without Typer.
    match sys.argv[1:]:
        case ["serve"] | ["serve", "--stdio"] if not sys.stdin.isatty():
            from compactd.rpc import startup

            startup.serve()
        case ["hook", host] if not host.startswith("-"):
            from compactd.cli import hook

            hook.run(host)
        case ["mcp"] if not sys.stdin.isatty():
            from compactd.cli import mcp

            mcp.run(Path.cwd())
        case arguments:
            if arguments[:1] == ["recall"]:
                # An agent waits for it. Collecting, as it loads and as it exits, would add a fifth.
                gc.disable()
                atexit.register(gc.freeze)
            from compactd.cli import app

            app.main()
