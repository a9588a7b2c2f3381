"""The table of commands."""

import sys
from typing import Annotated

import typer

from compactd import __version__
from compactd.cli import (
    archive,
    checkpoints,
    compact,
    continuity,
    evaluation,
    hosts,
    protocol,
    settings,
    specs,
)
from compactd.cli.terminal import complain
from compactd.errors import InputError, StoreError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for command in (
    compact.preview,
    compact.compact,
    continuity.handoff,
    continuity.context,
    continuity.kept,
    continuity.drop,
    continuity.promote,
    archive.recall,
    archive.sessions,
    archive.pin,
    archive.forget,
    checkpoints.rollback,
    checkpoints.stats,
    checkpoints.clean,
    specs.init,
    specs.use,
    specs.check,
    specs.share,
    settings.settings,
    hosts.install,
    hosts.doctor,
    hosts.mcp,
    protocol.serve,
    protocol.call,
):
    app.command()(command)
app.command("eval")(evaluation.evaluate)
app.command(context_settings=hosts.LENIENT)(hosts.hook)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"compactd {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Compact a coding agent's conversation, and lose nothing."""


def main() -> None:
    try:
        app(prog_name="compactd")
    except (InputError, StoreError) as error:
        complain(str(error))
        sys.exit(1)
