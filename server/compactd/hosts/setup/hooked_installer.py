"""Setting up a host that compacts by itself, through additions to its settings files."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from compactd.errors import InputError
from compactd.hosts.setup.additions import SERVER, Addition, McpServer
from compactd.hosts.setup.installer import Installer, SetupPart
from compactd.hosts.setup.settings_file import SettingsFile


class HookedInstaller(Installer):
    gives = "compactd adds to its summary, and the agent gets recall"
    # As the host names the server's tools to the model.
    tool_name = f"mcp__{SERVER}__{{}}"
    file_type = SettingsFile

    @abstractmethod
    def additions(self, project: Path | None) -> list[Addition]:
        """Several may be in one file."""

    @abstractmethod
    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        """What the user must do for the changes to count."""

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        additions = self.additions(project)
        return self.edit(project, [] if undo else additions, additions if undo else [])

    def edit(self, project: Path | None, added: Sequence[Addition], removed: Sequence[Addition]) -> list[str]:
        """Every file is read and edited before any is written."""
        if project and not project.is_dir():
            raise InputError(f"{project}: not a folder")
        lines, changed = [], []
        try:
            files = self.files(project, [*added, *removed])
            for addition in (*added, *removed):
                file, is_added = files[addition.path], addition in added
                before = file.text
                (addition.add if is_added else addition.remove)(file)
                changed += [addition] * (file.text != before)
                lines.append(_report(addition, is_added, file.text != before))
        except InputError as error:
            raise InputError(f"{error}\nNothing was changed.") from error
        for path in dict.fromkeys(addition.path for addition in changed):
            files[path].write(is_private=any(each.is_private for each in changed if each.path == path))
        return lines + (self.next_steps(project, changed) if added and changed else [])

    def parts(self, project: Path | None) -> Iterator[SetupPart]:
        files = self.files(project, additions := self.additions(project))
        if any(addition.is_in(files[addition.path]) for addition in additions):
            for addition in additions:
                yield from addition.parts(files[addition.path])
            yield from self.turned_off(self.file_type.read(self.settings(project)))

    def settings(self, project: Path | None) -> Path:
        """The host's main file, where its hooks can be turned off."""
        return self.folder(project) / "settings.json"

    def turned_off(self, file: SettingsFile) -> Iterator[SetupPart]:
        if file.get((), dict).get("disableAllHooks") is True:
            yield SetupPart("hooks", file.path, (), "they are all turned off", "Remove `disableAllHooks`")

    def recall_tool(self, project: Path) -> str:
        with suppress(InputError):
            for server in (*self.additions(project), *self.additions(None)):
                if isinstance(server, McpServer) and server.entry(file := self.file_type.read(server.path)):
                    is_on = server.is_in(file) and server.entry(file).get("enabled") is not False
                    return self.tool_name.format("recall") if is_on else ""
        return ""

    def files(self, project: Path | None, additions: Sequence[Addition]) -> dict[Path, SettingsFile]:
        paths = dict.fromkeys(addition.path for addition in additions)
        users = {addition.path for addition in self.additions(None)}
        for path in paths.keys() - users:
            if project and not path.resolve().is_relative_to(project.resolve()):
                raise InputError(f"{path}: a link leads out of the project")
        return {path: self.file_type.read(path) for path in paths}


def _report(addition: Addition, is_added: bool, has_changed: bool) -> str:
    if not has_changed:
        return f"The {addition.name} is {'already' if is_added else 'not'} in {addition.path}."
    verb, where = ("Added", "to") if is_added else ("Removed", "from")
    return f"{verb} the {addition.name} {where} {addition.path}."
