"""Runs a command inside the sandbox, with the scripted model on loopback: relay.py PORT SOCKET COMMAND..."""

import contextlib
import socket
import subprocess
import sys
import threading


def copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65_536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def serve(listener, path):
    while True:
        host, _ = listener.accept()
        model = socket.socket(socket.AF_UNIX)
        model.connect(path)
        for pair in ((host, model), (model, host)):
            threading.Thread(target=copy, args=pair, daemon=True).start()


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("relay.py runs only inside the sandbox")
    port, path, *command = sys.argv[1:]
    listener = socket.create_server(("127.0.0.1", int(port)))
    threading.Thread(target=serve, args=(listener, path), daemon=True).start()
    sys.exit(subprocess.call(command))
