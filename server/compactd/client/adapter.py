"""What the adapters for agent frameworks share.

An adapter turns its framework's messages into a format that compactd reads, and puts the stubs and any
summary back. It keeps a *place*: the session, and the checkpoint that the summary stands for. The next
compaction and `recall` start from there and from the stubs in sight, so conversations that fork or run side
by side stay apart.
"""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, Self

from pydantic_core import to_jsonable_python

from compactd.api.archive import RecallResult
from compactd.api.compact import CompactResult
from compactd.api.hits import page_text
from compactd.api.lifecycle import CheckCallResult
from compactd.api.params import Completion, HostModel, Options
from compactd.api.results import CompletionRequest
from compactd.client.clients import AsyncClient, Client
from compactd.client.connection import CompactdError
from compactd.conversation.markers import marked_refs
from compactd.text import Json, head, one_line, strings

Place = dict[str, Any]

RECALL_DESCRIPTION = (
    "Search what was summarised or pruned from this conversation (query), or read one message in full (ref), "
    "with as many before and after it as `around` says. offset pages."
)
SUMMARIES_ONLY = {"prune": False}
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


class Changes(NamedTuple):
    """What is to change in one message."""

    # By the call's id: the result's new text, and the call's new arguments.
    results: dict[str, str]
    arguments: dict[str, dict[str, Any]]
    # Texts that stand for its images.
    image_marks: list[str]
    loses_thinking: bool


def changes_in(result: CompactResult, owners: Sequence[int]) -> dict[int, Changes]:
    """By position in the framework's history. `owners` has that position for each message that was sent."""
    unsigned = {owners[edit.index] for edit in result.thinking_edits}
    edits = (*result.edits, *result.call_edits, *result.attachment_edits, *result.thinking_edits)
    changes = {n: Changes({}, {}, [], n in unsigned) for n in {owners[edit.index] for edit in edits}}
    for edit in result.edits:
        changes[owners[edit.index]].results[edit.call_id] = edit.text
    for call in result.call_edits:
        changes[owners[call.index]].arguments[call.call_id] = call.arguments
    for attachment in (each for each in result.attachment_edits if each.old is None):
        changes[owners[attachment.index]].image_marks.append(attachment.text)
    return changes


class Compactor:
    """One server, which threads and event loops may share. No fault of it reaches the agent."""

    def __init__(
        self,
        log: logging.Logger,
        workspace: str | os.PathLike[str],
        command: Sequence[str] | None,
        timeout: float,
        prune: bool,
        **params: Any,
    ) -> None:
        """`params` go with every `compact`."""
        options = Options(recall_hint="the `recall` tool", settings={} if prune else SUMMARIES_ONLY)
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
            params = {"messages": sent, "trim": "first"} | self._params | params
            result: CompactResult = await self._call("compact", **params)
            if result.strategy == "noop" and any(each.code == "store-unwritable" for each in result.warnings):
                # No host stands behind the adapter to make room instead.
                result = await self._call("compact", **params | {"settings": SUMMARIES_ONLY})
        except (CompactdError, ValueError) as error:
            self._warn_once(f"The history is left as it is, since compactd failed: {error}")
            return None
        finally:
            self._writers.pop(name, None)
        for warning in result.warnings:
            self._warn_once(f"{warning.message} [{warning.code}]")
        if result.strategy == "noop":
            return None
        self._log.info("%s", result.notice)
        return result

    async def refusal(self, name: str, arguments: dict[str, Any]) -> str | None:
        """What to tell the agent instead of running a call that copies a stub."""
        if not refs_in(arguments):
            return None
        try:
            sent = to_jsonable_python(arguments, bytes_mode="base64", inf_nan_mode="null", fallback=repr)
            result: CheckCallResult = await self._call("check_call", name=name, arguments=sent)
        except CompactdError:
            return None
        return result.refusal

    async def recall(self, place: Place | None, query: str, ref: str, around: int, offset: int) -> str:
        """What the agent's tool answers. The place has the refs of the `stubs` in sight."""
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
            started = self.client.begin(lambda client: getattr(client, method)(**params))
        except RuntimeError as error:
            raise CompactdError(str(error)) from error
        try:
            return await asyncio.wait_for(asyncio.wrap_future(started), self._timeout)
        except TimeoutError as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            # The next call starts a new server.
            self.client.begin(AsyncClient.close)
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


def place_of(result: CompactResult, earlier: Place) -> Place:
    """With no checkpoint the store could not be written, and the server knows the session by its name."""
    if result.strategy == "prune":
        return earlier | {"session_id": result.session_id}
    return {"session_id": result.session_id} | ({"parent": result.checkpoint} if result.checkpoint else {})


def refs_in(messages: Json) -> list[str]:
    return [ref for text in strings(messages) for ref in marked_refs(text)]


def attachment_note(*names: object) -> str:
    """Stands for a file in summaries and searches, under the first of `names` that is not its content."""
    name = next((name for name in names if isinstance(name, str) and name and name[:5] != "data:"), "a file")
    return f"[attached: {head(one_line(name), _NAME_CHARS)}]"
