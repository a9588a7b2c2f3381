"""Asks `warm_parent.py` for a run of compactd, passes signals on to it, and ends as it does."""

# The public modules around these two would double the time that this program takes.
import _signal
import _socket
import marshal
import os
import struct
import sys


def launch(address):
    parent = _socket.socket(_socket.AF_UNIX)
    parent.connect(address)
    pipes = struct.pack("3i", 0, 1, 2)
    parent.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pipes)])
    parent.sendall(marshal.dumps((sys.argv[1:], dict(os.environ), os.getcwd())))
    # A pipe must close when the run closes it.
    os.closerange(0, 3)
    for number in (_signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, lambda caught, _: parent.send(bytes([caught])))
    os._exit(parent.recv(1)[0])
