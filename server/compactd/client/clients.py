"""The methods, for async and for blocking code. Each takes its params model's fields as keywords."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from pydantic.alias_generators import to_camel

from compactd.api.archive import (
    CleanOrphansParams,
    CleanOrphansResult,
    ForgetParams,
    ForgetResult,
    PinParams,
    PinResult,
    RecallParams,
    RecallResult,
    RollbackParams,
    RollbackResult,
    SessionsParams,
    SessionsResult,
    StatsParams,
    StatsResult,
)
from compactd.api.base import Wire
from compactd.api.compact import CompactParams, CompactResult
from compactd.api.continuity import (
    CarriedParams,
    CarriedResult,
    CommandParams,
    CommandResult,
    KeptParams,
    KeptResult,
    ResumeParams,
    ResumeResult,
    StartParams,
    StartResult,
)
from compactd.api.lifecycle import (
    CheckCallParams,
    CheckCallResult,
    ContextResult,
    DialogueParams,
    DialogueResult,
    PlanParams,
    PlanResult,
    PruneParams,
    PruneResult,
    ReassembleResult,
    UseSpecParams,
    UseSpecResult,
)
from compactd.api.methods import TO_SERVER
from compactd.api.params import Completion, ContextParams, LineageParams, Options
from compactd.api.results import CompletionRequest
from compactd.client.connection import Connection, Notified
from compactd.hosts.setup.launch import own_command
from compactd.text import Json

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Result = TypeVar("_Result", bound=Wire)

Reply = Completion | str
Complete = Callable[[CompletionRequest], Reply | Awaitable[Reply]]


def _method(
    name: str, params: Callable[_P, Wire], result: type[_Result]
) -> Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, _Result]]:
    """`params` lends the method its signature, so that the two cannot drift apart."""

    async def method(self: "AsyncClient", /, **given: Any) -> _Result:
        if unknown := given.keys() - TO_SERVER[name].params.model_fields.keys():
            raise TypeError(f"{name} has no param called '{min(unknown)}'")
        return result.model_validate(await self.request(name, {to_camel(k): v for k, v in given.items()}))

    method.__doc__ = TO_SERVER[name].summary
    return cast(Any, method)  # type: ignore[no-any-return]


def _blocking(
    method: Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, _T]],
) -> Callable[Concatenate["Client", _P], _T]:
    def blocking(self: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return self._run(lambda client: method(client, *args, **kwargs))

    blocking.__doc__ = method.__doc__
    return blocking


class AsyncClient:
    """It starts the server on first use, and again after a crash. Cancelling a call cancels its request.

    `complete` answers `host/complete`, and needs `options.host_model` or a request's `host_model`. It may be
    async; a plain function runs in a thread. `on_notification` is given each method name and its params.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] = ".",
        options: Options | None = None,
        *,
        complete: Complete | None = None,
        on_notification: Notified | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        self._greeting = {"rootUri": Path(workspace).resolve().as_uri(), "initializationOptions": options}
        self._complete, self._notified, self._command = complete, on_notification, command or own_command()
        self._connection: Connection | None = None
        self._starting = asyncio.Lock()

    compact = _method("compact", CompactParams, CompactResult)
    preview = _method("preview", CompactParams, CompactResult)
    plan = _method("plan", PlanParams, PlanResult)
    prune = _method("prune", PruneParams, PruneResult)
    dialogue = _method("dialogue", DialogueParams, DialogueResult)
    check_call = _method("checkCall", CheckCallParams, CheckCallResult)
    carried = _method("carried", CarriedParams, CarriedResult)
    recall = _method("recall", RecallParams, RecallResult)
    sessions = _method("sessions", SessionsParams, SessionsResult)
    pin = _method("pin", PinParams, PinResult)
    resume = _method("resume", ResumeParams, ResumeResult)
    kept = _method("kept", KeptParams, KeptResult)
    command = _method("command", CommandParams, CommandResult)
    forget = _method("forget", ForgetParams, ForgetResult)
    context = _method("context", ContextParams, ContextResult)
    rollback = _method("rollback", RollbackParams, RollbackResult)
    reassemble = _method("reassemble", LineageParams, ReassembleResult)
    start = _method("start", StartParams, StartResult)
    use_spec = _method("useSpec", UseSpecParams, UseSpecResult)
    stats = _method("stats", StatsParams, StatsResult)
    clean_orphans = _method("cleanOrphans", CleanOrphansParams, CleanOrphansResult)

    async def request(self, method: str, params: Json) -> Json:
        """Any method, with params and result as they are on the wire."""
        return await (await self._connected()).request(method, params)

    async def session_event(self, event: str, session_id: str | None = None) -> None:
        await self.request("sessionEvent", {"event": event, "sessionId": session_id})

    async def close(self) -> None:
        async with self._starting:
            connection, self._connection = self._connection, None
            if connection:
                await connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _connected(self) -> Connection:
        async with self._starting:
            if not (self._connection and self._connection.is_open):
                connection = await Connection.open(self._command, self._answer, self._notified)
                try:
                    await connection.request("initialize", self._greeting)
                except BaseException:
                    await connection.close()
                    raise
                self._connection = connection
            return self._connection

    async def _answer(self, method: str, params: Json) -> Json:
        if method != "host/complete" or not self._complete:
            raise NotImplementedError(f"The client was given no function that answers {method}")
        request = CompletionRequest.model_validate(params)
        try:
            # Calling an async function only makes its coroutine, which is then awaited here.
            given = await asyncio.to_thread(self._complete, request)
            reply = await given if inspect.isawaitable(given) else given
        except Exception as error:
            # The server reads the provider's words to tell an overflow from an outage.
            return Completion(stop_reason="error", error_message=str(error) or type(error).__name__)
        return Completion(text=reply) if isinstance(reply, str) else reply


class Client:
    """As `AsyncClient`, blocking. Threads may share one, and it works inside a running event loop."""

    def __init__(
        self,
        workspace: str | os.PathLike[str] = ".",
        options: Options | None = None,
        *,
        complete: Complete | None = None,
        on_notification: Notified | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        self._client = AsyncClient(
            workspace, options, complete=complete, on_notification=on_notification, command=command
        )
        # On Windows, Jupyter makes the default a loop that cannot start processes.
        self._loop: asyncio.AbstractEventLoop = getattr(
            asyncio, "ProactorEventLoop", asyncio.new_event_loop
        )()
        self._thread = threading.Thread(target=self._loop.run_forever, name="compactd-client", daemon=True)
        self._thread.start()

    compact = _blocking(AsyncClient.compact)
    preview = _blocking(AsyncClient.preview)
    plan = _blocking(AsyncClient.plan)
    prune = _blocking(AsyncClient.prune)
    dialogue = _blocking(AsyncClient.dialogue)
    check_call = _blocking(AsyncClient.check_call)
    carried = _blocking(AsyncClient.carried)
    recall = _blocking(AsyncClient.recall)
    sessions = _blocking(AsyncClient.sessions)
    pin = _blocking(AsyncClient.pin)
    resume = _blocking(AsyncClient.resume)
    kept = _blocking(AsyncClient.kept)
    command = _blocking(AsyncClient.command)
    forget = _blocking(AsyncClient.forget)
    context = _blocking(AsyncClient.context)
    rollback = _blocking(AsyncClient.rollback)
    reassemble = _blocking(AsyncClient.reassemble)
    start = _blocking(AsyncClient.start)
    use_spec = _blocking(AsyncClient.use_spec)
    stats = _blocking(AsyncClient.stats)
    clean_orphans = _blocking(AsyncClient.clean_orphans)
    request = _blocking(AsyncClient.request)
    session_event = _blocking(AsyncClient.session_event)

    def begin(self, call: Callable[[AsyncClient], Coroutine[Any, Any, _T]]) -> Future[_T]:
        """Begin a call without waiting for it. Cancelling the future cancels the request."""
        if self._loop.is_closed() or threading.current_thread() is self._thread:
            raise RuntimeError("The client is closed, or was called from its own on_notification")
        return asyncio.run_coroutine_threadsafe(call(self._client), self._loop)

    def close(self) -> None:
        if not self._loop.is_closed():
            self._run(AsyncClient.close)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, call: Callable[[AsyncClient], Coroutine[Any, Any, _T]]) -> _T:
        future = self.begin(call)
        try:
            return future.result()
        finally:
            # After Ctrl-C, this cancels the request.
            future.cancel()
