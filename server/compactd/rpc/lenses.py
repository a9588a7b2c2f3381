"""The code lenses, and the commands behind them."""

import asyncio
from collections.abc import Awaitable, Callable

from lsprotocol import types

from compactd import limits
from compactd.authoring.docs import code
from compactd.authoring.place import SpecPlace
from compactd.authoring.report import preview_page
from compactd.errors import InputError, StoreError
from compactd.rpc.documents import OpenSpec, spec_place
from compactd.rpc.server import Server
from compactd.spec.problem import Span
from compactd.store.files import make_state_dir, naming, write_atomically
from compactd.text import Json, well_formed
from compactd.workspace import STATE_DIR, Workspace

USE, PREVIEW = "compactd.useSpec", "compactd.preview"


def commands_for(spec: OpenSpec) -> list[types.Command]:
    use = [types.Command("Use this spec", USE, arguments=[spec.uri])] if spec.place.name else []
    return [*use, types.Command("Preview on the latest conversation", PREVIEW, arguments=[spec.uri])]


def add_lenses(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        if not (spec := server.specs.get(params.text_document.uri)):
            return None
        where = spec.range(spec.document.keys.get(("extracts",), Span(0, 0)))
        return [types.CodeLens(where, command) for command in commands_for(spec)]

    _add_command(server, USE, _use)
    _add_command(server, PREVIEW, _preview)


def _add_command(server: Server, name: str, run: Callable[[Server, SpecPlace], Awaitable[Json]]) -> None:
    @server.command(name)
    async def handle(*arguments: Json) -> Json:
        """A fault is shown as a message, since some editors drop a command's error unseen."""
        try:
            return await run(server, _saved_spec(server, arguments[0] if arguments else None))
        except (InputError, StoreError) as error:
            server.say(str(error), types.MessageType.Error)
            return None


def _saved_spec(server: Server, uri: Json) -> SpecPlace:
    """Compactions read the file, so what the editor shows must be what is on disk."""
    if not isinstance(uri, str) or not (place := spec_place(uri)):
        raise InputError("This command takes the URI of a spec in a .pi folder.")
    file, spec = place.folder / place.path, server.specs.get(uri)
    on_disk = limits.read_text(file, limits.SPEC_BYTES) if file.exists() else None
    if spec and (
        on_disk is None or on_disk.rstrip().splitlines() != spec.document.text.rstrip().splitlines()
    ):
        raise InputError(f"Save {place.path} first.")
    return place


async def _use(server: Server, place: SpecPlace) -> Json:
    if place.name is None:
        raise InputError(f"{place.path} has no name to choose. It is in force when no other spec is.")
    result = await server.call("useSpec", {"name": place.name, "cwd": str(place.folder)})
    if result["active"] == place.name:
        server.say(f"Compactions now use '{place.name}'.")
    for warning in result["warnings"]:
        if warning["code"] == "spec-overridden":
            server.say(f"Chose '{place.name}', but {warning['message']}.", types.MessageType.Warning)
    return result


async def _preview(server: Server, place: SpecPlace) -> Json:
    # The readers come with it, and the editor's start need not wait for them.
    from compactd.transcript.discovery import latest_conversation

    workspace = Workspace.at(place.folder)
    if not (found := await asyncio.to_thread(latest_conversation, workspace.root)):
        raise InputError(
            f"There is no conversation for {workspace.root} yet. Work with your agent there first."
        )
    params = {
        "transcriptPath": str(found.path),
        "spec": place.path,
        "skipLlm": True,
        "cwd": str(place.folder),
    }
    result = await server.call("preview", params)
    if is_short := result["strategy"] == "noop":
        result = await server.call("preview", params | {"keepRecentTokens": 0})
    page = preview_page(
        result, place.path, f"the {found.host} conversation {code(found.path.name)}", is_short
    )
    path = f"{STATE_DIR}/previews/{place.name or 'compaction'}.md"
    with naming(path):
        make_state_dir(workspace)
        write_atomically(file := workspace.writable_path(path), well_formed(page).encode(), 0o600)
    # Helix opens documents on request, without declaring that it can.
    if server.client_has("window.show_document.support") or server.client_name == "helix":
        server.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
    else:
        server.say(f"The preview is in {file}.")
    return {"uri": file.as_uri()}
