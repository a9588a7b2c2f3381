"""One server process, and JSON-RPC over its pipes."""

import asyncio
import contextvars
import itertools
import json
import logging
import os
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Self

from pydantic import BaseModel

from compactd.api.base import Wire
from compactd.text import Json

_log = logging.getLogger("compactd.client")
_CANCEL = "$/cancelRequest"
_CANCELLED, _INTERNAL_ERROR = -32800, -32603
_EXIT_SECONDS = 5

Answer = Callable[[str, Json], Awaitable[Json]]
Notified = Callable[[str, Json], object]


class CompactdError(Exception):
    """The server refused a request. `code` is JSON-RPC's: -32602 for bad params."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class ServerError(CompactdError):
    """The server could not be started, or ended before it answered."""


class Connection:
    def __init__(
        self, process: asyncio.subprocess.Process, answer: Answer, notified: Notified | None
    ) -> None:
        assert process.stdin and process.stdout
        self.process, self._answer, self._notified = process, answer, notified
        self._input, self._output = process.stdin, process.stdout
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._answering: dict[Json, asyncio.Task[None]] = {}
        # It outlives the request that started it, and so must not keep that request's variables.
        self._reading = asyncio.create_task(self._read(), context=contextvars.Context())

    @classmethod
    async def open(cls, command: Sequence[str], answer: Answer, notified: Notified | None) -> Self:
        pipe = asyncio.subprocess.PIPE
        try:
            # In its own session, or on Windows its own group, so that Ctrl-C is the host's to handle.
            group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            process = await asyncio.create_subprocess_exec(
                *command, "serve", stdin=pipe, stdout=pipe, start_new_session=True, creationflags=group
            )
        except OSError as error:
            raise ServerError(f"Cannot start {command[0]}: {error.strerror}") from error
        return cls(process, answer, notified)

    @property
    def is_open(self) -> bool:
        return not self._reading.done() and self.process.returncode is None

    async def request(self, method: str, params: Json) -> Json:
        if self._reading.done():
            raise self._ended()
        request_id = next(self._ids)
        self._send({"id": request_id, "method": method, "params": params})
        self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            return await self._replies[request_id]
        except asyncio.CancelledError:
            self._send({"method": _CANCEL, "params": {"id": request_id}})
            raise
        finally:
            del self._replies[request_id]

    async def close(self) -> None:
        """The server ends when its input does."""
        self._input.close()
        await asyncio.wait([self._reading], timeout=_EXIT_SECONDS)
        if not self._reading.done():
            with suppress(ProcessLookupError):
                self.process.kill()
            await self._reading

    def _send(self, message: dict[str, Json]) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message, default=_as_json).encode()
        if not self._input.is_closing():
            self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    async def _read(self) -> None:
        length = 0
        try:
            while line := await self._output.readline():
                if line.lower().startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
                elif length and not line.strip():
                    self._receive(json.loads(await self._output.readexactly(length)))
                    length = 0
        except (ValueError, asyncio.IncompleteReadError):
            with suppress(ProcessLookupError):
                self.process.kill()
        finally:
            self._input.close()
            for task in self._answering.values():
                task.cancel()
        await self.process.wait()
        self._fail_all(self._ended())

    def _ended(self) -> ServerError:
        return ServerError(f"The server ended with code {self.process.returncode}; its stderr may say why")

    def _fail_all(self, error: CompactdError) -> None:
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(error)

    def _receive(self, message: dict[str, Json]) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method is None:
            self._settle(message)
        elif "id" in message:
            self._answering[message["id"]] = asyncio.create_task(self._respond(message["id"], method, params))
        elif method == _CANCEL:
            if task := self._answering.pop(params["id"], None):
                task.cancel()
                self._send({"id": params["id"], "error": {"code": _CANCELLED, "message": "Cancelled"}})
        elif self._notified:
            try:
                self._notified(method, params)
            except Exception:
                _log.exception("The handler of %s failed", method)

    def _settle(self, message: dict[str, Json]) -> None:
        error = message.get("error") and CompactdError(message["error"]["message"], message["error"]["code"])
        if error and message.get("id") is None:
            # The server could not read a request, and so cannot say which.
            self._fail_all(error)
        elif (reply := self._replies.get(message["id"])) and not reply.done():
            if error:
                reply.set_exception(error)
            else:
                reply.set_result(message.get("result"))

    async def _respond(self, request_id: Json, method: str, params: Json) -> None:
        try:
            self._send({"id": request_id, "result": await self._answer(method, params)})
        except Exception as error:
            self._send({"id": request_id, "error": {"code": _INTERNAL_ERROR, "message": str(error)}})
        finally:
            self._answering.pop(request_id, None)


def _as_json(value: object) -> Json:
    """Paths, and pydantic models: this package's, and the messages that providers' SDKs return."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Wire):
        return value.dump()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    raise TypeError(f"A value of type {type(value).__name__} cannot be sent as JSON")
