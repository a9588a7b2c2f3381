"""Installing a TypeScript client: a copy of it, and of the core that all share, in a folder of its host's.

Each host loads what it finds in that folder, so no settings file is edited.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from compactd.conversation.loose import as_list, as_text
from compactd.errors import InputError
from compactd.hosts.setup.installer import Installer, SetupPart
from compactd.patterns import lazy_pattern
from compactd.resources import bundled
from compactd.settings.locations import read_json_object

# It tells the client how to start compactd, and marks the folder as this installer's.
_RECORD = "server.json"
_VERSION = lazy_pattern(r"(\d+)\.(\d+)\.(\d+)")
_VERSION_SECONDS = 20


class Installed(Struct, frozen=True):
    path: Path
    # What the client runs, before its own arguments such as `serve`.
    command: list[str]
    # Whether its files are those that this version of compactd installs.
    is_current: bool


class BundledClient(Struct, frozen=True):
    # As a sentence names it, such as "Pi extension".
    title: str
    # Its folder in `editor-clients`, and patterns for the files of it that a host needs.
    folder: str
    patterns: tuple[str, ...]

    def install(self, target: Path, project: Path | None, undo: bool) -> str:
        """Gives the line to print. `target` must be inside `project`, if there is one."""
        if project and not project.is_dir():
            raise InputError(f"{project}: no such folder")
        if project and not target.resolve().is_relative_to(project.resolve()):
            raise InputError(f"{target}: a link leads out of the project; it is left as it is")
        try:
            is_there = os.path.lexists(target)
            if is_there and not _is_ours(target):
                raise InputError(f"{target}: `compactd install` did not make this; move it away first")
            if undo and not is_there:
                return f"The {self.title} is not installed in {target.parent}."
            if undo:
                shutil.rmtree(target)
                return f"Removed {target}. Specs and archives are kept."
            self._copy_to(target)
        except OSError as error:
            raise InputError(f"{error.filename or target}: {error.strerror or error}") from error
        return f"{'Updated' if is_there else 'Installed'} the {self.title} in {target}."

    def installed(self, target: Path) -> Installed | None:
        if not _is_ours(target):
            return None
        try:
            is_current = all((target / name).read_bytes() == text for name, text in self._files().items())
        except OSError:
            is_current = False
        return Installed(target, _command(target), is_current)

    def _files(self) -> dict[Path, bytes]:
        """By their path in the copy."""
        clients = bundled("editor-clients")
        source = clients / self.folder
        files = {path.relative_to(clients): path.read_bytes() for path in clients.glob("core/*.ts")}
        for path in (path for pattern in self.patterns for path in source.glob(pattern)):
            # The core is beside the client in a checkout, and must be inside the copy.
            inside = path.relative_to(source)
            way_up = b"../" * (len(inside.parts) - 1)
            files[inside] = path.read_bytes().replace(
                b'"../' + way_up + b"core/", b'"' + (way_up or b"./") + b"core/"
            )
        return files

    def _copy_to(self, target: Path) -> None:
        """The copy is made aside, so that a failure leaves the installed version whole."""
        # Without -P, a `compactd` folder in the project that the host has open would be run instead.
        record = json.dumps({"command": [sys.executable, "-P", "-m", "compactd"]}) + "\n"
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".compactd-", dir=target.parent) as scratch:
            copy = Path(scratch, "new")
            for name, content in (self._files() | {Path(_RECORD): record.encode()}).items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
            if target.exists():
                target.rename(Path(scratch, "old"))
            copy.rename(target)


class CopyInstaller(Installer):
    gives = "compactd trims or summarises in its place, and adds commands"
    always_replaces = True
    client: BundledClient
    # What the host calls such a client. The plural names the folder that it looks in.
    noun: str

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        return [self.client.install(self._target(project), project, undo)]

    def installed(self, project: Path | None) -> Installed | None:
        return self.client.installed(self._target(project))

    def parts(self, project: Path | None) -> Iterator[SetupPart]:
        return parts_of_copy(self.noun, self.installed(project))

    def _target(self, project: Path | None) -> Path:
        return self.folder(project) / f"{self.noun}s" / "compactd"


def parts_of_copy(name: str, copy: Installed | None) -> Iterator[SetupPart]:
    if copy:
        fault = "" if copy.is_current else "it is from another version"
        yield SetupPart(name, copy.path, tuple(copy.command), fault)


def host_version(program: str) -> tuple[int, ...] | None:
    """None if the host is not on PATH or does not say. It may then be anywhere, and of any version."""
    if not (path := shutil.which(program)):
        return None
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run([path, "--version"], input=b"", capture_output=True, timeout=_VERSION_SECONDS)
        if done.returncode == 0 and (found := _VERSION.search(done.stdout.decode(errors="replace"))):
            return tuple(map(int, found.groups()))
    return None


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _is_ours(target: Path) -> bool:
    return not target.is_symlink() and os.path.isfile(target / _RECORD)


def _command(target: Path) -> list[str]:
    """As editor-clients/core/command.ts chooses it."""
    if variable := os.environ.get("COMPACTD", "").strip():
        with suppress(ValueError):
            return [variable] if os.path.exists(variable) else shlex.split(variable)
    with suppress(InputError):
        recorded = [as_text(word) for word in as_list(read_json_object(target / _RECORD).get("command"))]
        if recorded and os.path.exists(recorded[0]):
            return recorded
    return ["compactd"]
