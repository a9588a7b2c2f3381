"""Running the server on stdin and stdout, and ending it cleanly."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types

from compactd.rpc.framing import Malformed, read_messages
from compactd.rpc.hints import add_hints
from compactd.rpc.language import add_language_features
from compactd.rpc.lenses import add_lenses
from compactd.rpc.methods import add_methods
from compactd.rpc.protocol import Protocol
from compactd.rpc.server import Server
from compactd.rpc.sync import add_sync
from compactd.text import Json

# A client that closes its end straight after a request still gets an answer that is nearly ready.
_GRACE_SECONDS = 2.0
_WRITE_SECONDS = 6.0

_Stop = Callable[[int, str, float], None]


class _Output:
    def __init__(self, stream: BinaryIO, stop: _Stop) -> None:
        self._stream, self._stop = stream, stop
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        try:
            with self._lock:
                self._stream.write(data)
                self._stream.flush()
        except OSError:
            self._stop(0, "the client stopped reading", 0)

    def close(self) -> None:
        """The process ends soon after, and that closes it."""


def serve() -> NoReturn:
    logging.basicConfig(stream=sys.stderr, format="%(name)s: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # The stream gets a descriptor of its own, so that a stray `print` goes to stderr.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    server = Server()
    for add_handlers in (add_methods, add_sync, add_language_features, add_lenses, add_hints):
        add_handlers(server)
    # A transcript is a million objects with no cycles, which the collector would walk again and again.
    gc.freeze()
    gc.set_threshold(1_000_000)
    gc.enable()
    code = asyncio.new_event_loop().run_until_complete(_run(server.protocol, output))
    sys.stderr.flush()
    # Threads may be blocked on stdin, or busy with work that nobody awaits.
    os._exit(code)


async def _run(protocol: Protocol, output: BinaryIO) -> int:
    loop = asyncio.get_running_loop()
    endings: asyncio.Queue[tuple[int, str, float]] = asyncio.Queue()

    def stop(code: int, cause: str, grace: float) -> None:
        loop.call_soon_threadsafe(endings.put_nowait, (code, cause, grace))

    def receive(message: Json | Malformed) -> None:
        if isinstance(message, Malformed):
            protocol.refuse(None, types.ErrorCodes.ParseError, f"Cannot read the message: {message.cause}")
            if message.fatal:
                endings.put_nowait((1, message.cause, _GRACE_SECONDS))
        elif isinstance(message, dict) and message.get("method") == types.EXIT:
            stop(0 if protocol.has_shut_down else 1, "", 0)
        else:
            protocol.receive(message)

    def read() -> None:
        try:
            for message in read_messages(os.fdopen(0, "rb", closefd=False)):
                loop.call_soon_threadsafe(receive, message)
            stop(0, "", _GRACE_SECONDS)
        except (OSError, MemoryError) as error:
            stop(1, f"cannot read stdin ({error!r})", 0)

    protocol.set_writer(_Output(output, stop))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(
            number, lambda caught, _: stop(128 + caught, f"stopped by {signal.Signals(caught).name}", 0)
        )
    threading.Thread(target=read, daemon=True).start()
    code, cause, grace = await endings.get()
    if await _wind_down(grace):
        cause = cause or "the connection ended with a request under way"
    if cause:
        print(f"compactd: {cause}", file=sys.stderr)
    return code


async def _wind_down(grace: float) -> bool:
    """Whether a request had to be cancelled. One that has begun to write is given time to finish."""
    if grace and _running():
        await asyncio.wait(_running(), timeout=grace)
    unfinished = _running()
    for task in unfinished:
        task.cancel()
    if unfinished:
        await asyncio.wait(unfinished, timeout=_WRITE_SECONDS)
    # Replies are sent by callbacks of the tasks.
    await asyncio.sleep(0)
    return bool(unfinished)


def _running() -> set["asyncio.Task[Any]"]:
    return asyncio.all_tasks() - {asyncio.current_task()}
