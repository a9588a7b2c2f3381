"""Loads compactd, and forks a run of it for each launcher that connects. It ends when its stdin does."""

import asyncio
import contextlib
import gc
import importlib
import marshal
import os
import pkgutil
import select
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path
from unittest import mock

# libgit2 reads HOME as it loads, so pygit2 is not among them.
_LIBRARIES = ("httpx", "jsonschema", "rich.console", "rich.table", "anyio._backends._asyncio")
_SAMPLE = Path(__file__).parents[2] / "docs" / "synthetic-session.jsonl"


def rehearse():
    """A compaction in a folder of its own, which builds the vocabulary, patterns and models that all need."""
    from compactd.service import Service
    from compactd.tokens import counting

    params = {"transcriptPath": str(_SAMPLE), "keepRecentTokens": 500}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, HOME=folder, clear=True):
        (project := Path(folder, "project")).mkdir()
        asyncio.run(Service(project).call("compact", params))
    # A hook counts another way.
    for remembered in filter(lambda each: hasattr(each, "cache_info"), vars(counting).values()):
        if remembered.cache_info().maxsize:
            remembered.cache_clear()


def load():
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    gc.disable()
    from lsprotocol.converters import get_converter

    import compactd

    modules = [module.name for module in pkgutil.walk_packages(compactd.__path__, "compactd.")]
    for name in (*_LIBRARIES, *modules):
        if not name.startswith(("compactd.__main__", "compactd.client.")):
            importlib.import_module(name)
    get_converter()
    rehearse()
    gc.freeze()
    gc.enable()


def serve(listener):
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as launcher:
            if not os.fork():
                try:
                    listener.close()
                    supervise(launcher)
                finally:
                    os._exit(0)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def supervise(launcher):
    pipes = socket.recv_fds(launcher, 1, 3)[1]
    with launcher.makefile("rb") as stream:
        given = marshal.load(stream)
    if not (child := os.fork()):
        launcher.close()
        os._exit(run(pipes, *given))
    for pipe in pipes:
        os.close(pipe)
    threading.Thread(target=pass_signals, args=(launcher, child), daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    launcher.send(bytes([code if code >= 0 else 128 - code]))


def pass_signals(launcher, child):
    with contextlib.suppress(OSError):
        while number := launcher.recv(1):
            os.kill(child, number[0])
        os.kill(child, signal.SIGKILL)


def run(pipes, arguments, environment, folder):
    """The exit code."""
    from compactd.cli import main

    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    # Those that it inherited remember what kind of file they were.
    sys.stdin, sys.stdout, sys.stderr = (os.fdopen(n, mode, 1, closefd=False) for n, mode in enumerate("rww"))
    sys.argv = ["compactd", *arguments]
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    try:
        os.chdir(folder)
        main()
    except SystemExit as ending:
        return ending.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


if __name__ == "__main__":
    load()
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
