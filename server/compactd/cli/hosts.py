"""`hook` and `install`."""

import gc
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from compactd import limits
from compactd.cli.terminal import remark, say
from compactd.errors import InputError, StoreError, Warnings, did_you_mean
from compactd.text import one_line


def install(
    client: Annotated[str, typer.Argument(help="pi, claude-code or codex.")],
    project: Annotated[bool, typer.Option("--project", help="For this directory only.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take it out again.")] = False,
) -> None:
    """Set compactd up in an agent. Its other settings stay as they are."""
    from compactd.hosts import install as hooks
    from compactd.hosts.hooked import HOOKED_HOSTS

    folder = Path.cwd() if project else None
    if client == "pi":
        from compactd.hosts import pi

        lines = pi.install(folder, undo)
    elif client in HOOKED_HOSTS:
        lines = hooks.install(HOOKED_HOSTS[client], folder, undo)
    else:
        names = ["pi", *HOOKED_HOSTS]
        raise InputError(
            f"No client is called '{client}'.{did_you_mean(client, names)} Known: {', '.join(names)}"
        )
    say("\n".join(lines))


# A usage error exits with 2, which hosts take as an order to block.
LENIENT = {"allow_extra_args": True, "ignore_unknown_options": True}


def hook(host: Annotated[str, typer.Argument(help="claude-code or codex.", show_default=False)] = "") -> None:
    """Add back what a host's own compaction lost. The host runs this; see `install`."""
    try:
        _run_hook(host)
    except Exception as error:
        cause = str(error) if isinstance(error, InputError | StoreError) else repr(error)
        remark(f"compactd hook: {one_line(cause)}; nothing was added to the context")
    # Python collects once more as it exits, unless there is nothing left to look at.
    gc.freeze()


def _run_hook(name: str) -> None:
    # The host waits for this short process, which makes no cycles worth collecting.
    gc.disable()
    from compactd.hosts.hook import added_context, read_event, reply
    from compactd.hosts.hooked import HOOKED_HOSTS

    if name not in HOOKED_HOSTS:
        raise InputError(f"the host must be {' or '.join(HOOKED_HOSTS)}, not '{name}'")
    given = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.SETTINGS_BYTES)
    if not (event := read_event(HOOKED_HOSTS[name], given)):
        return
    import asyncio

    from compactd.api.params import Options
    from compactd.service import Service

    service, warnings = Service(event.workspace, Options(recall_hint=event.recall_hint)), Warnings()
    print(json.dumps(reply(asyncio.run(added_context(event, service.call, warnings)))))
    for warning in warnings:
        remark(f"compactd hook: warning: {one_line(warning.message)} [{warning.code}]")
