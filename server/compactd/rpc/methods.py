"""`initialize`, and compactd's own methods."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.uris import to_fs_path

from compactd.conversation.loose import as_mapping
from compactd.errors import InputError, StoreError
from compactd.rpc.server import Server
from compactd.text import Json


def add_methods(server: Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        if given := params.initialization_options:
            from compactd.api.base import validated
            from compactd.api.params import Options

            with _refusals():
                server.options = validated(Options, given, "initializationOptions")
        folders = [params.root_uri, *(folder.uri for folder in params.workspace_folders or ())]
        path = next((to_fs_path(uri) for uri in folders if uri), params.root_path)
        server.root = Path(path) if path else server.root
        server.client_name = params.client_info.name if params.client_info else ""
        server.protocol.is_initialized = True

    server.protocol.on_new_method = lambda method: _add_method(server, method)


def _add_method(server: Server, method: str) -> None:
    """Each is added when it is first called, so that an editor loads none of their models."""
    from compactd.api.methods import TO_SERVER

    if method not in TO_SERVER:
        return

    @server.feature(method)
    async def handle(params: Json) -> Json:
        with _refusals(), _progress(server, method, as_mapping(params).get("workDoneToken")) as report:
            return await server.service.call(method, params, report)


@contextmanager
def _refusals() -> Iterator[None]:
    """Turn the service's errors into JSON-RPC's."""
    try:
        yield
    except InputError as error:
        raise JsonRpcInvalidParams(str(error)) from error
    except StoreError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from error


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
