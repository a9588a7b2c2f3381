"""The server, with compactd's own methods on it."""

import asyncio
import functools
import importlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from compactd import __version__
from compactd.api.base import validated
from compactd.errors import InputError, StoreError
from compactd.rpc.documents import OpenSpecs
from compactd.rpc.hints import StatsWatch, add_hints
from compactd.rpc.language import add_language_features
from compactd.rpc.lenses import add_lenses
from compactd.rpc.protocol import Protocol
from compactd.text import Json
from compactd.transcript.loose import as_mapping

if TYPE_CHECKING:
    from compactd.api.params import Options
    from compactd.service import Service

_log = logging.getLogger("compactd")


class _WithOwnMethods(Protocol):
    """Adds each of compactd's methods when it is first called, so that an editor loads none of the models."""

    _server: "Server"

    def _get_handler(self, feature_name: str) -> Callable[..., Json]:
        if feature_name not in types.METHOD_TO_TYPES and feature_name not in self.fm.features:
            from compactd.api.methods import TO_SERVER

            if feature_name in TO_SERVER:
                _add_method(self._server, feature_name)
        return super()._get_handler(feature_name)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # Incremental sync corrupts documents that hold U+2028 or a form feed.
        super().__init__(
            "compactd",
            __version__,
            types.TextDocumentSyncKind.Full,
            protocol_cls=_WithOwnMethods,
            converter_factory=converters.get_converter,
        )
        self.root = Path.cwd()
        self.options: Options | None = None
        self.client_name = ""
        self.specs, self.stats_watch = OpenSpecs(self), StatsWatch(self)

    @functools.cached_property
    def service(self) -> "Service":
        """Made on first use, so that an editor does not wait for it."""
        from compactd.service import Service

        return Service(self.root, self.options, self.protocol)

    async def call(self, method: str, params: Json) -> Json:
        """Call the service for the editor. It loads in a thread, so that diagnostics do not wait."""
        await asyncio.to_thread(importlib.import_module, "compactd.service")
        return await self.service.call(method, params)

    def client_has(self, capability: str) -> bool:
        """Such as `window.show_document.support`."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def report_server_error(self, error: Exception, source: object) -> None:
        """A refusal is in the reply already. Anything else is a bug, and worth a traceback on stderr."""
        if getattr(error, "code", types.ErrorCodes.InternalError) == types.ErrorCodes.InternalError:
            _log.error(
                "%s\n%s", error, "".join(as_mapping(getattr(error, "data", None)).get("traceback", ()))
            )


def create_server() -> Server:
    server = Server()

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        if given := params.initialization_options:
            from compactd.api.params import Options

            with refusals():
                server.options = validated(Options, given, "initializationOptions")
        folders = [params.root_uri, *(folder.uri for folder in params.workspace_folders or ())]
        path = next((to_fs_path(uri) for uri in folders if uri), params.root_path)
        server.root = Path(path) if path else server.root
        server.client_name = params.client_info.name if params.client_info else ""
        server.protocol.is_initialized = True

    add_language_features(server)
    add_lenses(server)
    add_hints(server)
    return server


@contextmanager
def refusals() -> Iterator[None]:
    """Turn the service's errors into JSON-RPC's."""
    try:
        yield
    except InputError as error:
        raise JsonRpcInvalidParams(str(error)) from error
    except StoreError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from error


def _add_method(server: Server, method: str) -> None:
    @server.feature(method)
    async def handle(params: Json) -> Json:
        with refusals(), _progress(server, method, as_mapping(params).get("workDoneToken")) as report:
            return await server.service.call(method, params, report)


@contextmanager
def _progress(server: Server, title: str, token: Json) -> Iterator[Callable[[str, int], None] | None]:
    if type(token) not in (int, str):
        yield None
        return
    progress = server.work_done_progress
    progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=False, percentage=0))
    try:
        yield lambda text, done: progress.report(
            token, types.WorkDoneProgressReport(message=text, percentage=done)
        )
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
        progress.tokens.pop(token, None)
