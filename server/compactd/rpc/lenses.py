"""The code lenses, and the commands behind them."""

import asyncio
import atexit
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.uris import to_fs_path

from compactd import limits
from compactd.authoring.docs import code
from compactd.authoring.place import SpecPlace
from compactd.authoring.preview_page import preview_page
from compactd.errors import InputError, StoreError, Warnings
from compactd.rpc.documents import OpenSpec, spec_place
from compactd.rpc.server import Server
from compactd.spec.locations import BUILT_IN
from compactd.text import Json, well_formed
from compactd.workspace import PREVIEWS_DIR, Workspace
from compactd.workspace.writing import naming, write_atomically, write_private

if TYPE_CHECKING:
    from compactd.spec.resolve import ResolvedSpec

USE, PREVIEW, SHOW = "compactd.useSpec", "compactd.preview", "compactd.showSpecInForce"


def commands_for(server: Server, spec: OpenSpec) -> list[types.Command]:
    def command(title: str, name: str) -> types.Command:
        return types.Command(title, name, arguments=[spec.uri])

    workspace = spec.place.workspace
    if not workspace or workspace.root != spec.place.folder.resolve():
        # No compaction would look here, as for a file that is not yet saved in a new folder.
        return []
    where = _where(server, spec.place)
    preview = command("Preview on the latest conversation", PREVIEW)
    current = _in_force(spec.place, Warnings())
    if current.path == spec.place.path:
        return [command(f"✓ In force{where}", SHOW), preview]
    use = [command(f"Use this spec{where}", USE)] if spec.place.name else []
    return [*use, preview, command(f"Compactions{where} use {_called(current)}", SHOW)]


def _where(server: Server, place: SpecPlace) -> str:
    """A spec is in force in its own project. The reader thinks of the open one, so any other is named."""
    editor = server.workspace
    opened = {editor.root_path, *(to_fs_path(folder.uri) for folder in editor.folders.values())}
    for folder in filter(None, opened):
        with suppress(InputError):
            if Workspace.at(folder).root == place.folder.resolve():
                return ""
    return f" in {place.folder}"


def add_lenses(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        if not (spec := server.specs.get(params.text_document.uri)):
            return None
        where = spec.range(spec.document.key_span(()))
        return [types.CodeLens(where, command) for command in commands_for(server, spec)]

    _add_command(server, USE, _use)
    _add_command(server, PREVIEW, _preview)
    _add_command(server, SHOW, _show_in_force)


def _in_force(place: SpecPlace, warnings: Warnings) -> "ResolvedSpec":
    # The settings come with it, and first diagnostics need not wait for them.
    from compactd.spec.resolve import bundled_spec, resolve

    workspace = place.workspace
    return resolve(workspace, None, None, warnings) if workspace else bundled_spec(BUILT_IN)


def _called(resolved: "ResolvedSpec") -> str:
    return PurePosixPath(resolved.path).name if resolved.path else f"the bundled '{resolved.name}'"


async def _show_in_force(server: Server, place: SpecPlace) -> Json:
    current = _in_force(place, warnings := Warnings())
    skipped = [notice.message for notice in warnings if notice.code == "invalid-spec"]
    server.say("\n".join([f"Compactions{_where(server, place)} use {_called(current)}.", *skipped]))
    server.refresh_views()
    return {"name": current.name, "path": current.path}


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
    spec = server.specs.get(uri)
    for each in [spec.parsed, *(parent.parsed for parent in spec.parsed.ancestors())] if spec else ():
        if each.origin.path and not _is_saved(place.folder / each.origin.path, each.document.text):
            raise InputError(f"Save {each.origin.path} first.")
    return place


def _is_saved(file: Path, text: str) -> bool:
    if not file.exists():
        return False
    return limits.read_text(file, limits.SPEC_BYTES).rstrip().splitlines() == text.rstrip().splitlines()


async def _use(server: Server, place: SpecPlace) -> Json:
    if place.name is None:
        raise InputError(f"{place.path} has no name to choose. It is in force when no other spec is.")
    result = await server.call("useSpec", {"name": place.name, "cwd": str(place.folder)})
    server.refresh_views()
    if result["active"] == place.name:
        server.say(f"Compactions{_where(server, place)} now use '{place.name}'.")
    for warning in result["warnings"]:
        if warning["code"] == "spec-overridden":
            server.say(f"Chose '{place.name}', but {warning['message']}.", types.MessageType.Warning)
    return result


async def _preview(server: Server, place: SpecPlace) -> Json:
    # The readers come with it, and the editor's start need not wait for them.
    from compactd.hosts.discovery import latest_conversation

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
    file = _written(server, workspace, f"{place.name or 'compaction'}.md", well_formed(page).encode())
    # Helix opens documents on request, without declaring that it can.
    if server.client_has("window.show_document.support") or server.client_name == "helix":
        server.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
    else:
        server.say(f"The preview is in {file}.")
    return {"uri": file.as_uri()}


def _written(server: Server, workspace: Workspace, name: str, page: bytes) -> Path:
    """In the archive, or else in a private folder that lasts as long as the server."""
    try:
        with naming(path := f"{PREVIEWS_DIR}/{name}"):
            file = write_private(workspace, path, page)
    except StoreError as error:
        server.say(str(error), types.MessageType.Warning)
        with naming(name):
            atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="compactd-"), ignore_errors=True)
            write_atomically(file := Path(folder, name), page, 0o600)
    return file
