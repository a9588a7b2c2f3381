"""A real server process, and a client for it that shares no code with the product."""

import contextlib
import itertools
import json
import queue
import subprocess
import threading

from support import warm
from support.warm import COMMAND

PATIENCE = 60


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Server:
    """`model` answers `host/complete`. If it returns None, the request is left unanswered."""

    def __init__(self, root, options=None, model=None, initialize=True, **popen):
        self.root, self.model = root, model
        self.notifications = []
        # Replies that no request of ours is waiting for.
        self.stray = queue.Queue()
        self._replies, self._ids, self._sending = {}, itertools.count(1), threading.Lock()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # These options, such as another version's environment, are for a process that is really started.
        command = COMMAND if popen else warm.command()
        self.process = subprocess.Popen([*command, "serve"], cwd=root, **pipes | popen)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if initialize:
            self.call("initialize", rootUri=root.as_uri(), capabilities={}, initializationOptions=options)
            self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join()
        with contextlib.suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)

    def call(self, method, **params):
        return self.wait(self.start(method, **params))

    def start(self, method, **params):
        request_id = next(self._ids)
        self._replies[request_id] = queue.Queue()
        self.send({"id": request_id, "method": method, "params": params})
        return request_id

    def wait(self, request_id):
        reply = self._replies[request_id].get(timeout=PATIENCE)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def notified(self, method):
        return [message["params"] for message in self.notifications if message["method"] == method]

    def send(self, message):
        self.write(frame(json.dumps({"jsonrpc": "2.0"} | message).encode()))

    def write(self, data):
        with self._sending:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def ending(self):
        """Its exit code and its stderr, once it has ended by itself."""
        code = self.process.wait(PATIENCE)
        self._reader.join()
        return code, self.process.stderr.read().decode()

    def _read(self):
        length = 0
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip() and len(body := self.process.stdout.read(length)) == length:
                self._receive(json.loads(body))
        for waiting in list(self._replies.values()):
            waiting.put({"error": {"code": None, "message": "the server exited"}})

    def _receive(self, message):
        if "method" not in message:
            self._replies.get(message.get("id"), self.stray).put(message)
        elif "id" not in message:
            self.notifications.append(message)
        elif message["method"] != "host/complete":
            self.send({"id": message["id"], "result": None})
        elif (answer := self.model(message["params"])) is not None:
            self.send({"id": message["id"]} | (answer if "error" in answer else {"result": answer}))


def frame(body):
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
