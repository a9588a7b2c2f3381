"""`compactd` without its second of start-up: each run is forked from a process that has loaded everything.

A run is still a process of its own, with its caller's arguments, environment, folder and pipes. The caller
starts `warm_launcher.py`, which hands those over to `warm_parent.py`. A test that is about starting, or that
needs the process's own id, is marked `cold`, and gets the program as users do. So do the benchmarks.
"""

import atexit
import contextlib
import functools
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-m", "compactd"]
# While a test runs that is not `cold`.
is_on = False

_HERE = Path(__file__).parent
_parents = contextlib.ExitStack()
atexit.register(_parents.close)


def command():
    return [str(launcher())] if is_on else COMMAND


@functools.cache
def launcher(*enclosure):
    """A program that stands for `compactd`. Its runs are inside `enclosure`, the command of a sandbox."""
    # Not under pytest's folder, since a socket's path must be short.
    folder = Path(_parents.enter_context(tempfile.TemporaryDirectory()))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(folder / "socket"))
        listener.listen()
        words = [*enclosure, sys.executable, "-P", _HERE / "warm_parent.py", str(listener.fileno())]
        options = {"env": {"HOME": str(folder), "LANG": "C.UTF-8"}, "pass_fds": [listener.fileno()]}
        _parents.enter_context(subprocess.Popen(words, stdin=subprocess.PIPE, **options))
    # To Python, the second line is a string.
    opening = f"#!/bin/sh\n'''exec' {shlex.quote(sys.executable)} -I -S \"$0\" \"$@\" #'''\n"
    program = folder / "compactd"
    program.write_text(f"{opening}{(_HERE / 'warm_launcher.py').read_text()}\nlaunch({address!r})\n")
    program.chmod(0o755)
    return program
