"""What the adapters for agent frameworks share.

An adapter turns its framework's messages into a format that compactd reads, and puts the summary back. Beside
the summary it keeps a *place*: the session and checkpoint that the summary stands for. The next compaction
and `recall` start from there, so conversations that fork or run side by side stay apart.
"""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, Self

from pydantic_core import to_jsonable_python

from compactd.api.hits import page_text
from compactd.api.params import Completion, HostModel, Options
from compactd.api.results import CompactResult, CompletionRequest, RecallResult
from compactd.client.clients import AsyncClient, Client
from compactd.client.connection import CompactdError
from compactd.text import Json, head, one_line

Place = dict[str, Any]

RECALL_DESCRIPTION = (
    "Search the messages that a summary replaced (query), or read one in full (ref), with as many before and "
    "after it as `around` says. offset pages."
)
TIMEOUT_SECONDS = 240.0
# Model calls get this share of the timeout, so that a slow model still ends in the mechanical summary.
_MODEL_SHARE = 0.75
# After a timeout, the agent is not made to wait as long again at each of its next steps.
_REST_SECONDS = 300
_NAME_CHARS = 300


class Writer(NamedTuple):
    """The framework's model, which writes the spec's model extracts."""

    context_window: int
    complete: Callable[[CompletionRequest], Awaitable[Completion]]


class Compactor:
    """One server, which threads and event loops may share. No fault of it reaches the agent."""

    def __init__(
        self,
        log: logging.Logger,
        workspace: str | os.PathLike[str],
        command: Sequence[str] | None,
        timeout: float,
        **params: Any,
    ) -> None:
        """`params` go with every `compact`."""
        options = Options(recall_hint="the `recall` tool")
        self.client = Client(workspace, options, complete=self._complete, command=command)
        self._log, self._timeout = log, timeout
        self._params = params | {"deadline_ms": int(timeout * _MODEL_SHARE * 1000)}
        self._writers: dict[str | None, tuple[Writer, asyncio.AbstractEventLoop]] = {}
        self._logged: set[str] = set()
        self._resting_until = 0.0

    async def compact(
        self, messages: list[Json], writer: Writer | None, **params: Any
    ) -> CompactResult | None:
        """None if the history should stay as it is."""
        if time.monotonic() < self._resting_until:
            return None
        name = uuid.uuid4().hex
        if writer:
            self._writers[name] = writer, asyncio.get_running_loop()
            params["host_model"] = HostModel(context_window=writer.context_window, id=name)
        try:
            sent = to_jsonable_python(messages, bytes_mode="base64", inf_nan_mode="null", fallback=repr)
            result: CompactResult = await self._call("compact", messages=sent, **self._params | params)
        except (CompactdError, ValueError) as error:
            self._warn_once(f"The history is left as it is, since compactd failed: {error}")
            return None
        finally:
            self._writers.pop(name, None)
        for warning in result.warnings:
            self._warn_once(f"{warning.message} [{warning.code}]")
        return None if result.strategy == "noop" else result

    async def recall(self, place: Place | None, query: str, ref: str, around: int, offset: int) -> str:
        """What the agent's tool answers."""
        if not place:
            return "Nothing has been summarised: the whole conversation is in the context."
        subject = {"ref": ref, "around": around} if ref else {"query": query}
        try:
            result: RecallResult = await self._call("recall", offset=offset, **subject, **place)
        except CompactdError as error:
            return f"Error: {error}"
        return page_text(result)

    async def _call(self, method: str, **params: Any) -> Any:
        try:
            started = self.client.start(lambda client: getattr(client, method)(**params))
        except RuntimeError as error:
            raise CompactdError(str(error)) from error
        try:
            return await asyncio.wait_for(asyncio.wrap_future(started), self._timeout)
        except TimeoutError as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            # The next call starts a new server.
            self.client.start(AsyncClient.close)
            raise CompactdError(f"The server did not answer in {self._timeout:g} s") from error

    def _complete(self, request: CompletionRequest) -> Awaitable[Completion]:
        # A model's connections belong to the agent's event loop, which is not the client's.
        writer, loop = self._writers[request.model]

        async def complete() -> Completion:
            return await writer.complete(request)

        async def on_agents_loop() -> Completion:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(complete(), loop))

        return on_agents_loop()

    def _warn_once(self, message: str) -> None:
        if message not in self._logged:
            self._logged.add(message)
            self._log.warning("%s", message)


class Adapter:
    """Its server ends with `close`, at the end of a `with` block, or with the program."""

    _compactor: Compactor

    @property
    def client(self) -> Client:
        return self._compactor.client

    def close(self) -> None:
        self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def place_of(result: CompactResult) -> Place:
    """With no checkpoint the store could not be written, and the server knows the session by its name."""
    return {"session_id": result.session_id} | ({"parent": result.checkpoint} if result.checkpoint else {})


def attachment_note(*names: object) -> str:
    """Stands for a file in summaries and searches, under the first of `names` that is not its content."""
    name = next((name for name in names if isinstance(name, str) and name and name[:5] != "data:"), "a file")
    return f"[attached: {head(one_line(name), _NAME_CHARS)}]"
