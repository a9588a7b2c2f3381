"""Inlay hints, from the stats file."""

from lsprotocol import types

from compactd.authoring.hints import History, histories, size_hints
from compactd.errors import InputError
from compactd.rpc.server import Server
from compactd.spec.problem import Span
from compactd.workspace import STATS_FILE, Workspace


def add_hints(server: Server) -> None:
    sizes = _PastSizes(server)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        spec = server.specs.get(params.text_document.uri)
        if not spec or not (workspace := spec.place.workspace):
            return None
        wanted = spec.span(params.range)
        return [
            types.InlayHint(spec.position(offset), label, tooltip=tooltip, padding_left=True)
            for offset, label, tooltip in size_hints(spec.parsed, await sizes.of(workspace))
            if wanted.holds(Span(offset, offset))
        ]


class _PastSizes:
    def __init__(self, server: Server) -> None:
        self._server = server
        # For each workspace, the stats file's time and size, and what it said then.
        self._read: dict[Workspace, tuple[tuple[int, int], dict[str, History]]] = {}

    async def of(self, workspace: Workspace) -> dict[str, History]:
        """Hints are asked for at each keystroke, and with no stats the service need not even be loaded."""
        try:
            status = workspace.path(STATS_FILE).stat()
        except (OSError, InputError):
            return {}
        stamp = (status.st_mtime_ns, status.st_size)
        if workspace not in self._read or self._read[workspace][0] != stamp:
            stats = await self._server.call("stats", {"cwd": str(workspace.root)})
            self._read[workspace] = stamp, histories(stats["compactions"])
        return self._read[workspace][1]
