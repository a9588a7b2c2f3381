"""The commands that read or tidy what is stored."""

import json
from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.lookup import ArchivedSession, latest_session_in, whole_id
from compactd.cli.running import HERE, AsJson, Cwd, call
from compactd.cli.terminal import remark, show_json, show_result, show_warnings
from compactd.errors import InputError
from compactd.text import plural


def rollback(
    checkpoint: Annotated[str | None, typer.Argument(help="By default, the latest.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the messages to this new file as JSONL; - is stdout."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put the compaction back in force.")] = False,
    session: ArchivedSession = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Take a compaction back: get its messages, and restore the earlier artifacts."""
    to_file = output is not None and str(output) != "-"
    if output and to_file and (output.exists() or not output.absolute().parent.is_dir()):
        raise InputError(
            f"{output}: {'it exists, and is left as it is' if output.exists() else 'no such folder'}"
        )
    params = {
        "sessionId": whole_id(session, cwd) or latest_session_in(cwd),
        "checkpoint": checkpoint,
        "undo": undo,
    }
    result = call("rollback", params, cwd)
    lines = "".join(f"{json.dumps(message)}\n" for message in result["messages"])
    if output and to_file:
        _write_private(output, lines)
    if as_json:
        show_json(result)
        return
    if output and not to_file:
        print(lines, end="")
    messages = plural(len(result["messages"]), "message")
    if undo:
        remark(f"Checkpoint {result['checkpoint']} is in force again.")
    else:
        where = f"Wrote its {messages} to {output}" if output else f"To get its {messages}, add --output FILE"
        remark(f"Rolled back checkpoint {result['checkpoint']}. {where}. To take this back, add --undo.")
    show_warnings(result)


def stats(
    session: Annotated[
        str | None, typer.Option("--session", "--session-id", help="Only this session.")
    ] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Show past compactions, each artifact's trend, and the store's size."""
    from compactd.cli.tables import show_stats

    result = call("stats", {"sessionId": whole_id(session, cwd)}, cwd)
    if as_json:
        show_json(result)
        return
    show_stats(result)
    show_warnings(result)


def clean(
    confirm: Annotated[bool, typer.Option("--confirm", help="Remove what is found.")] = False,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """List artifacts that no spec names."""
    result = call("cleanOrphans", {"confirm": confirm}, cwd)
    lines = [f"{'removed' if path in result['removed'] else 'orphan '} {path}" for path in result["orphans"]]
    if lines and not confirm:
        lines.append("Nothing was removed. To remove these, add --confirm.")
    show_result(result, "\n".join(lines) or "Nothing to clean.", as_json)


def _write_private(path: Path, text: str) -> None:
    from compactd.workspace.writing import naming, write_atomically

    with naming(str(path)):
        write_atomically(path, text.encode(), 0o600)
