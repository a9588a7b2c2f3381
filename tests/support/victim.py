"""A process that compacts until it is killed. Importing this warms everything that it will need."""

import asyncio
import importlib
import itertools
import os
import signal
import sys
import time

from compactd.archive.database import Database
from compactd.service import Service
from compactd.spec.locations import BUILT_IN
from compactd.spec.resolve import bundled_spec
from compactd.tokens.counting import count
from compactd.workspace import Workspace
from support import pi

importlib.import_module("compactd.service.compact")
importlib.import_module("compactd.service.forget")
importlib.import_module("compactd.archive.moving.side_files")
importlib.import_module("compactd.archive.moving.rows")
count("warm")
bundled_spec(BUILT_IN)

_STEPS = ("sqlite3.connect", "os.rename", "os.remove", "os.rmdir")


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
