"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys


def main() -> None:
    # pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Editors and hosts wait for the server, so its start skips Typer.
    if sys.argv[1:] in (["serve"], ["serve", "--stdio"]) and not sys.stdin.isatty():
        from compactd.rpc.startup import serve

        serve()
    from compactd.cli import app

    app.main()
