"""Asks `warm_parent.py` for a run of compactd, passes signals on to it, and ends as it does."""

import marshal
import os
import signal
import socket
import sys


def launch(address):
    parent = socket.socket(socket.AF_UNIX)
    parent.connect(address)
    socket.send_fds(parent, [b"."], [0, 1, 2])
    parent.sendall(marshal.dumps((sys.argv[1:], dict(os.environ), os.getcwd())))
    # A pipe must close when the run closes it.
    os.closerange(0, 3)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: parent.send(bytes([caught])))
    os._exit(parent.recv(1)[0])
