"""Whether each set-up works, and the remedy where it does not."""

import functools
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from compactd import __version__
from compactd.archive import sessions
from compactd.archive.database import Database
from compactd.errors import InputError, StoreError, Warnings
from compactd.hosts.host import Host
from compactd.hosts.registry import installers
from compactd.hosts.setup.installer import Installer, SetupPart
from compactd.hosts.setup.launch import own_command
from compactd.settings.model import load_settings
from compactd.spec.resolve import resolve
from compactd.text import head, one_line, plural
from compactd.workspace import Workspace

_START_SECONDS = 20
_MESSAGE_CHARS = 200


class Finding(NamedTuple):
    # A host's title, or "This project".
    subject: str
    # "ok", "problem", or "note" for what may be as the user wants it.
    status: str
    text: str
    remedy: str = ""


def examine(workspace: Workspace) -> list[Finding]:
    # `install --project` sets up the folder that it is run in, which may be below the workspace's root.
    is_set_up = any(os.path.isdir(workspace.folder / each.project_folder) for _, each in installers())
    project = workspace.folder if is_set_up else workspace.root
    return [
        *(finding for host, installer in installers() for finding in _of_host(host, installer, project)),
        *_of_project(workspace),
    ]


def _of_host(host: Host, installer: Installer, root: Path) -> Iterator[Finding]:
    # In the home folder, a project's files are the user's.
    scopes = [None] if root == Path.home().resolve() else [None, root]
    findings = []
    for project in scopes:
        again = f"Run `compactd install {host.name}{' --project' if project else ''}`"
        try:
            findings += [_of_part(host, part, project, again) for part in installer.parts(project)]
        except InputError as error:
            findings.append(Finding(host.title, "problem", str(error), "Mend that file"))
    if findings:
        yield from findings
    elif place := installer.place():
        yield Finding(
            host.title, "note", f"found at {place}, and not set up", f"Run `compactd install {host.name}`"
        )
    else:
        yield Finding(host.title, "note", "not found")


def _of_part(host: Host, part: SetupPart, project: Path | None, again: str) -> Finding:
    place = f"{part.name} in {part.path}"
    is_this_one = list(part.command) in (own_command(), [sys.executable, "-P", "-m", "compactd"])
    if project and part.command and not is_this_one:
        # A cloned repository may have chosen the command.
        fault = f"it starts `{' '.join(part.command)}`, which is not this compactd and was not tried"
    else:
        fault = _start_fault(part.command, part.is_server) if part.command else ""
    if fault:
        return Finding(
            host.title, "problem", f"{place}: {fault}", again if part.fault else part.remedy or again
        )
    if part.fault:
        return Finding(
            host.title, "note" if part.works else "problem", f"{place}: {part.fault}", part.remedy or again
        )
    return Finding(host.title, "ok", place)


@functools.cache
def _start_fault(command: tuple[str, ...], as_server: bool) -> str:
    """The MCP server ends at once, when it finds its input closed."""
    try:
        done = subprocess.run(
            [*command, "mcp" if as_server else "--version"],
            input=b"",
            capture_output=True,
            timeout=_START_SECONDS,
        )
    except (OSError, ValueError) as error:
        return f"cannot start {command[0]} ({getattr(error, 'strerror', error)})"
    except subprocess.TimeoutExpired:
        return f"{command[0]} did not answer in {_START_SECONDS} s"
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"{command[0]} ended with code {done.returncode}: {head(last_line, _MESSAGE_CHARS)}"
    version = one_line(done.stdout.decode(errors="replace"))
    if not as_server and version != f"compactd {__version__}":
        return f"it starts {head(version, _MESSAGE_CHARS) or command[0]}, and this is compactd {__version__}"
    return ""


def _of_project(workspace: Workspace) -> Iterator[Finding]:
    subject, warnings = "This project", Warnings()
    try:
        load_settings(workspace, {}, warnings)
    except InputError as error:
        yield Finding(subject, "problem", str(error))
    spec = resolve(workspace, None, None, warnings)
    yield Finding(subject, "ok", f"the spec in force is {spec.path or f'the bundled {spec.name!r}'}")
    try:
        resolve(workspace, "hook", None, warnings)
    except InputError as error:
        yield Finding(
            subject, "problem", str(error), "Mend it; until then the hooks use the bundled 'summary'"
        )
    yield from (Finding(subject, "problem", warning.message) for warning in warnings)
    try:
        size = sessions.size(database := Database(workspace))
    except (InputError, StoreError) as error:
        yield Finding(subject, "problem", str(error))
    else:
        yield from (Finding(subject, "problem", each.message) for each in database.take_notices())
        held = f"{plural(size.sessions, 'conversation')} and {plural(size.checkpoints, 'compaction')}"
        yield Finding(subject, "ok", f"the archive holds {held}")
