"""The commands that speak the protocol itself."""

import json
import sys
from typing import Annotated

import typer

from compactd import limits
from compactd.cli import running
from compactd.cli.running import HERE, BaseUrl, ContextWindow, Cwd, ModelName, model_options
from compactd.cli.terminal import remark, show_json
from compactd.errors import InputError, did_you_mean


def serve(
    stdio: Annotated[bool, typer.Option("--stdio", help="Accepted, since editors pass it.")] = False,
) -> None:
    """Run the JSON-RPC server and language server on stdin and stdout."""
    from compactd.rpc import stdio as transport

    if sys.stdin.isatty():
        remark("This is the server, for a host or an editor to launch. Ctrl-C stops it.")
    transport.serve()


def call(
    method: Annotated[str, typer.Argument(help="Such as compact, plan or recall.")],
    model: ModelName = None,
    base_url: BaseUrl = None,
    context_window: ContextWindow = None,
    cwd: Cwd = HERE,
) -> None:
    """Make one request: its params as JSON on stdin, its result on stdout."""
    from compactd.api.methods import TO_SERVER

    if method not in TO_SERVER:
        raise InputError(f"No method is called '{method}'.{did_you_mean(method, TO_SERVER)}")
    given = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
    if len(given) > limits.REQUEST_BYTES:
        raise InputError(f"stdin: over the limit of {limits.REQUEST_BYTES // limits.MIB} MiB")
    try:
        params = json.loads(given, parse_constant=lambda _: None) if given.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"stdin: not JSON ({error})") from error
    show_json(running.call(method, params, cwd, model_options(model, base_url, context_window)))
