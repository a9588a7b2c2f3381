"""A process that compacts until it is killed. Importing this warms everything that it will need."""

import asyncio
import importlib
import itertools
import multiprocessing
import os
import resource
import signal
import sys
import time

from compactd.archive.database import Database
from compactd.service import Service
from compactd.workspace import Workspace
from support import needs, pi
from support.warm_parent import rehearse

importlib.import_module("compactd.service.forget")
importlib.import_module("compactd.archive.moving.side_files")
importlib.import_module("compactd.archive.moving.rows")
rehearse()

_STEPS = ("sqlite3.connect", "os.rename", "os.remove", "os.rmdir")


def victims(monkeypatch):
    """A context whose processes are forked from a warm one, so that they spend their short lives at work."""
    monkeypatch.setenv("PYTHONPATH", str(needs.REPOSITORY / "tests"))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["support.victim"])
    return context


def part(number):
    """The same messages in every process."""
    return [{"role": "user", "content": f"part {number} {pi.log(str(number), 80)}", "timestamp": number}]


def compact_until_killed(workspace, home, first, acknowledge):
    os.environ["HOME"] = str(home)

    async def run():
        service = Service(workspace)
        for number in itertools.count(first):
            params = {
                "sessionId": f"s{first % 23}",
                "messages": part(number),
                "keepRecentTokens": 0,
                "budget": 500,
            }
            acknowledge.send(None)
            result = await service.call("compact", params)
            acknowledge.send((params["sessionId"], result["checkpoint"], number))

    asyncio.run(run())


def compact_until_the_store_grows(workspace, home, first, acknowledge):
    """It dies in the midst of a commit, with the old pages written over and the new ones not yet there."""
    os.environ["HOME"] = str(home)
    size = Database(Workspace.at(workspace)).path.stat().st_size
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    compact_until_killed(workspace, home, first, acknowledge)


def move_until_killed(workspace, home, step):
    """It dies just before the `step`th change to a file, or in the midst of a transaction."""
    os.environ["COMPACTD_HOME"] = home
    steps = itertools.count()

    def die_at_its_step(event, _):
        if event in _STEPS and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die_at_its_step)
    with Database(Workspace.at(workspace)).writing():
        sys.audit("os.rename")


def forget_until_killed(workspace, home, text, tell):
    os.environ["HOME"] = str(home)
    service = Service(workspace)
    tell.send(None)
    start = time.monotonic()
    asyncio.run(service.call("forget", {"text": text, "confirm": True}))
    tell.send(time.monotonic() - start)
