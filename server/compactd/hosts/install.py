"""Adding the hook to a host's settings, and taking it out. Nothing else in the file changes."""

import json
import re
import shlex
import stat
from pathlib import Path
from typing import Any

from compactd import limits
from compactd.errors import InputError
from compactd.hosts.hooked import HookedHost
from compactd.hosts.launch import own_command
from compactd.settings import read_json_object
from compactd.store.files import naming, write_atomically
from compactd.text import Json
from compactd.transcript.loose import as_list, as_mapping, as_text

_EVENT = "SessionStart"
_TIMEOUT_SECONDS = 60
_INDENT = re.compile(r"^[ \t]+", re.M)


def install(host: HookedHost, project: Path | None, undo: bool) -> list[str]:
    """The lines to tell the user."""
    if project and not project.is_dir():
        raise InputError(f"{project}: not a folder")
    path = project / host.project_file if project else host.home() / host.user_file
    if project and not path.resolve().is_relative_to(project.resolve()):
        raise InputError(f"{path}: a link leads out of the project")
    settings = read_json_object(path) if path.exists() else {}
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not isinstance(groups := hooks.get(_EVENT, []), list):
        raise InputError(
            f"{path}: 'hooks' must be an object and 'hooks.{_EVENT}' a list; nothing was changed"
        )
    wanted = _without_hook(groups, host) if undo else _with_hook(groups, host)
    if wanted == groups:
        return [f"The {host.title} hook is {'not' if undo else 'already'} in {path}."]
    _write(path, _replaced(settings, "hooks", _replaced(hooks, _EVENT, wanted)))
    if undo:
        return [f"Removed the {host.title} hook from {path}."]
    return [f"Added the {host.title} hook to {path}.", host.next_step]


def _is_ours(handler: Json, host: HookedHost) -> bool:
    command = as_text(as_mapping(handler).get("command"))
    return re.search(rf"""\bcompactd(?:\.exe)?['"]? hook {host.name}\s*$""", command, re.I) is not None


def _handlers(group: Json) -> list[Json]:
    return as_list(as_mapping(group).get("hooks"))


def _with_hook(groups: list[Json], host: HookedHost) -> list[Json]:
    command = shlex.join([*own_command(), "hook", host.name])
    if any(as_mapping(handler).get("command") == command for group in groups for handler in _handlers(group)):
        return groups
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    # A hook from an installation that has since moved is replaced.
    return [*_without_hook(groups, host), {"matcher": "compact", "hooks": [handler]}]


def _without_hook(groups: list[Json], host: HookedHost) -> list[Json]:
    remaining = []
    for group in groups:
        others = [handler for handler in _handlers(group) if not _is_ours(handler, host)]
        if others == _handlers(group):
            remaining.append(group)
        elif others:
            remaining.append(group | {"hooks": others})
    return remaining


def _replaced(mapping: dict[str, Any], key: str, value: Json) -> dict[str, Any]:
    """With `key` in its old place, or gone if `value` is empty."""
    return {name: item for name, item in (mapping | {key: value}).items() if name != key or value}


def _write(path: Path, settings: dict[str, Any]) -> None:
    # Settings are often a link into a repository of dotfiles, which must stay a link.
    target = path.resolve()
    with naming(str(path)):
        if not settings and not path.is_symlink():
            path.unlink()
            return
        old = limits.read_text(target, limits.SETTINGS_BYTES) if target.exists() else ""
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
        indent = _INDENT.search(old)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = text.replace("\n", "\r\n") if "\r\n" in old else text
        write_atomically(target, text.encode(errors="backslashreplace"), mode)
