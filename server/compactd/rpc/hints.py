"""Inlay hints, kept in step with the stats file."""

from typing import TYPE_CHECKING

from lsprotocol import types

from compactd.authoring.hints import History, histories, size_hints
from compactd.errors import InputError
from compactd.spec.problem import Span
from compactd.workspace import STATS_FILE, Workspace

if TYPE_CHECKING:
    from compactd.rpc.server import Server


class StatsWatch:
    def __init__(self, server: "Server") -> None:
        self._server = server
        self._is_started = False
        # For each workspace, the stats file's time and size, and what it said then.
        self._read: dict[Workspace, tuple[tuple[int, int], dict[str, History]]] = {}

    def start(self) -> None:
        """Ask the editor to say when a compaction, which runs in another process, has added to the stats."""
        can_watch = self._server.client_has("workspace.did_change_watched_files.dynamic_registration")
        if self._is_started or not can_watch:
            return
        self._is_started = True
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher(f"**/{STATS_FILE}")]
        )
        watch = types.Registration("stats", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        self._server.client_register_capability(types.RegistrationParams([watch]))

    def changed(self) -> None:
        if self._server.client_has("workspace.inlay_hint.refresh_support"):
            self._server.workspace_inlay_hint_refresh(None)

    async def past(self, workspace: Workspace) -> dict[str, History]:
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


def add_hints(server: "Server") -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        spec = server.specs.get(params.text_document.uri)
        if not spec or not (workspace := spec.place.workspace):
            return None
        wanted = spec.span(params.range)
        return [
            types.InlayHint(spec.position(offset), label, tooltip=tooltip, padding_left=True)
            for offset, label, tooltip in size_hints(spec.document, await server.stats_watch.past(workspace))
            if wanted.holds(Span(offset, offset))
        ]

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(_: types.DidChangeWatchedFilesParams) -> None:
        server.specs.check_again()
        server.stats_watch.changed()
