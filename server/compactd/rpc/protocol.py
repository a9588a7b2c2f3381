"""pygls's protocol, changed so that every request gets a reply and custom params stay plain JSON."""

import asyncio
import uuid

from cattrs import transform_error
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, LanguageServerProtocol

from compactd.errors import HostError
from compactd.text import Json
from compactd.transcript.loose import as_mapping

Codes = types.ErrorCodes


class Protocol(LanguageServerProtocol):
    is_initialized = False

    def receive(self, message: Json) -> None:
        if not isinstance(message, dict):
            self.refuse(
                None, Codes.InvalidRequest, "A message must be a JSON object; batches are not supported"
            )
        elif type(message.get("id", 0)) not in (int, str):
            if "method" in message:
                self.refuse(None, Codes.InvalidRequest, "id: must be an integer or a string")
        elif "method" not in message and "id" in message and ("result" in message or "error" in message):
            self._receive_response(message)
        elif not isinstance(message.get("method"), str) or message.get("jsonrpc") != self.VERSION:
            self.refuse(
                message.get("id"), Codes.InvalidRequest, "A request needs 'jsonrpc': '2.0' and a 'method'"
            )
        elif (fault := self._fault(message) or self._dispatch(message)) and "id" in message:
            self.refuse(message["id"], *fault)

    def refuse(self, request_id: int | str | None, code: int, message: str) -> None:
        error = {"code": int(code), "message": message}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    async def ask(self, method: str, params: Json) -> Json:
        request_id = uuid.uuid4().hex
        try:
            return await self.send_request_async(method, params, msg_id=request_id)
        except asyncio.CancelledError:
            self.notify(types.CANCEL_REQUEST, types.CancelParams(request_id))
            raise
        except JsonRpcException as error:
            raise HostError(f"{method}: {error.message}") from error

    @property
    def has_shut_down(self) -> bool:
        return self._shutdown

    def _fault(self, message: dict[str, Json]) -> tuple[int, str] | None:
        method = message["method"]
        if self._shutdown:
            return Codes.InvalidRequest, "The server has been shut down"
        if method == types.INITIALIZE and self.is_initialized:
            return Codes.InvalidRequest, "The server is initialized already"
        if method != types.INITIALIZE and not self.is_initialized:
            return Codes.ServerNotInitialized, "Send 'initialize' first"
        return None

    def _dispatch(self, message: dict[str, Json]) -> tuple[int, str] | None:
        method, params = message["method"], message.get("params")
        if method == types.INITIALIZE:
            # A host that is no editor has no capabilities to declare.
            params = {"capabilities": {}, "processId": None, "rootUri": None} | as_mapping(params)
        elif method == types.SHUTDOWN:
            params = None
        if lsp_type := self.get_message_type(method):
            try:
                params = self._converter.structure(message | {"params": params}, lsp_type).params
            except Exception as error:
                return Codes.InvalidParams, "; ".join(transform_error(error)[:3]).replace("$.", "")
        if "id" in message:
            self.handle_message(JsonRPCRequestMessage(message["id"], method, self.VERSION, params))
        else:
            self.handle_message(JsonRPCNotification(method, self.VERSION, params))
        return None

    def _receive_response(self, message: dict[str, Json]) -> None:
        # Only the server's own requests have this entry, so a stray reply cannot end one of the client's.
        if message["id"] not in self._result_types:
            return
        if message.get("error") is not None:
            text = str(as_mapping(message["error"]).get("message", message["error"]))
            self._handle_response(message["id"], None, types.ResponseError(Codes.InternalError, text))
        else:
            self._handle_response(message["id"], message.get("result"))
