"""What the handlers share. `stdio` puts them on it."""

import asyncio
import functools
import importlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import converters, types
from pygls.lsp.server import LanguageServer

from compactd import __version__
from compactd.conversation.loose import as_mapping
from compactd.errors import sentences
from compactd.rpc.documents import OpenSpecs
from compactd.rpc.protocol import Protocol
from compactd.text import Json

if TYPE_CHECKING:
    from compactd.api.params import Options
    from compactd.service import Service

_log = logging.getLogger("compactd")


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # Incremental sync corrupts documents that hold U+2028 or a form feed.
        super().__init__(
            "compactd",
            __version__,
            types.TextDocumentSyncKind.Full,
            protocol_cls=Protocol,
            converter_factory=converters.get_converter,
        )
        self.root = Path.cwd()
        self.options: Options | None = None
        self.client_name = ""
        self.specs = OpenSpecs(self)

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

    def refresh_views(self) -> None:
        """Lenses and hints show the state of other files, so the editor cannot tell when they are stale."""
        if self.client_has("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        if self.client_has("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # Editors run a message's lines together.
        self.window_show_message(types.ShowMessageParams(kind, sentences(message.split("\n"))))

    def report_server_error(self, error: Exception, source: object) -> None:
        """A refusal is in the reply already. Anything else is a bug, and worth a traceback on stderr."""
        if getattr(error, "code", types.ErrorCodes.InternalError) == types.ErrorCodes.InternalError:
            _log.error(
                "%s\n%s", error, "".join(as_mapping(getattr(error, "data", None)).get("traceback", ()))
            )
