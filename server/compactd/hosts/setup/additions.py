"""What compactd adds to a host's settings files. Nothing else in them changes."""

import os
import re
import shlex
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from compactd.conversation.loose import as_list, as_mapping, as_text
from compactd.errors import InputError
from compactd.hosts import discovery
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.launch import command_line, own_command
from compactd.hosts.setup.settings_file import SettingsFile
from compactd.text import Json, strings
from compactd.workspace.project import HOME_VARIABLE

SERVER = "compactd"
SERVER_TOOLS = ("recall", "pin", "sessions", "resume")


class Addition(Struct):
    # As a sentence names it.
    name: ClassVar[str]
    # Whether a new file must be private, since the host keeps keys there.
    is_private: ClassVar[bool] = False

    path: Path

    @abstractmethod
    def add(self, file: SettingsFile) -> None:
        """Adding it again changes nothing, unless compactd has been moved or upgraded."""

    @abstractmethod
    def remove(self, file: SettingsFile) -> None: ...

    @abstractmethod
    def is_in(self, file: SettingsFile) -> bool: ...

    @abstractmethod
    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        """For `doctor`, once any addition is found. So one that is missing says so."""


class Hooks(Addition):
    """`{"hooks": {EVENT: [{"matcher": …, "hooks": [HANDLER]}]}}`, as most hosts have them."""

    name = "hook"

    host: str
    # Each event with its matcher, which may be empty, and the handler's fields beside the command.
    events: Sequence[tuple[str, str, Mapping[str, Json]]]

    def add(self, file: SettingsFile) -> None:
        for event in self._event_names:
            groups = file.get(("hooks", event), list)
            wanted = [self._group(matcher, fields) for name, matcher, fields in self.events if name == event]
            # One that is right stays as it is, and where: hosts trust a hook by its hash and position.
            for rank, group in enumerate(groups):
                if (same := next((each for each in wanted if _is_like(group, each)), None)) is not None:
                    wanted.remove(same)
                    groups[rank] = self._updated(group, same)
                else:
                    groups[rank] = self._without_ours(group)
            file.put(("hooks", event), [group for group in groups if group is not None] + wanted)

    def remove(self, file: SettingsFile) -> None:
        for event in self._event_names:
            remaining = map(self._without_ours, file.get(("hooks", event), list))
            file.put(("hooks", event), [group for group in remaining if group is not None])

    def is_in(self, file: SettingsFile) -> bool:
        return any(self.own(file))

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        own = list(self.own(file))
        if not own:
            yield SetupPart(self.name, self.path, fault="it is missing")
        is_whole = len(own) >= len(self.events)
        for line in dict.fromkeys(handler["command"] for *_, handler in own):
            fault = "" if is_whole else "it is from an older version, and gives a new conversation nothing"
            yield SetupPart(self.name, self.path, program_in(line, self.host), fault, works=True)

    def own(self, file: SettingsFile) -> Iterator[tuple[str, int, int, dict[str, Any]]]:
        """Each of our handlers, after its event and the positions of its group and of itself."""
        for event in self._event_names:
            for rank, group in enumerate(file.get(("hooks", event), list)):
                for position, handler in enumerate(_handlers(group)):
                    if self._is_ours(handler):
                        yield event, rank, position, handler

    @property
    def _event_names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _, _ in self.events))

    def _group(self, matcher: str, fields: Mapping[str, Json]) -> dict[str, Any]:
        handler = {"type": "command", "command": hook_command(self.host), **fields}
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}

    def _is_ours(self, handler: Json) -> bool:
        return is_hook_command(as_text(as_mapping(handler).get("command")), self.host)

    def _updated(self, group: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
        """What the user has set, such as a longer timeout, stays."""
        (handler,) = wanted["hooks"]
        missing = ({key: handler[key] for key in handler if key not in each} for each in _handlers(group))
        pairs = zip(group["hooks"], missing, strict=True)
        return group | {"hooks": [each | more if self._is_ours(each) else each for each, more in pairs]}

    def _without_ours(self, group: Json) -> Json:
        """None if nothing else is in it."""
        others = [handler for handler in _handlers(group) if not self._is_ours(handler)]
        if others == _handlers(group):
            return group
        return group | {"hooks": others} if others else None


class McpServer(Addition):
    """`compactd mcp` among the host's servers. What the user adds to the entry stays, until `--undo`."""

    name = "MCP server"
    is_private = True

    # Where the servers are in the file.
    keys: tuple[str, ...] = ("mcpServers",)
    defaults: Mapping[str, Json] = {}

    def add(self, file: SettingsFile) -> None:
        if (old := self.entry(file)) and not self.is_in(file):
            raise InputError(f"{file.path}: another MCP server is called '{SERVER}'; rename it")
        program, *arguments = [*own_command(), "mcp"]
        command = {"command": program, "args": arguments}
        longer = {
            key: old[key] + [item for item in value if item not in old[key]]
            for key, value in self.defaults.items()
            if isinstance(value, list) and isinstance(old.get(key), list)
        }
        file.put((*self.keys, SERVER), command | dict(self.defaults) | old | longer | command)

    def remove(self, file: SettingsFile) -> None:
        if self.is_in(file):
            file.put((*self.keys, SERVER), {})

    def is_in(self, file: SettingsFile) -> bool:
        words = self._words(file)
        return "mcp" in words and any("compactd" in word.lower() for word in words)

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        if not self.is_in(file):
            yield SetupPart(self.name, self.path, fault="it is missing, so the agent needs a shell to recall")
            return
        words = self._words(file)
        part = SetupPart(self.name, self.path, words[: words.index("mcp")], is_server=True)
        if self.entry(file).get("enabled") is False:
            part = part._replace(fault="it is turned off", remedy="Remove its `enabled = false`")
        elif missing := self.defaults.keys() - self.entry(file).keys() - {"type"}:
            part = part._replace(fault=f"it lacks `{min(missing)}`")
        elif hidden := [name for name in self._unlisted(file) if name in os.environ]:
            part = part._replace(fault=f"it is not given {', '.join(hidden)}, so it looks in other folders")
        yield part

    def entry(self, file: SettingsFile) -> dict[str, Any]:
        return as_mapping(file.get((*self.keys, SERVER), dict))

    def _unlisted(self, file: SettingsFile) -> Iterator[str]:
        """Of the variables that the host must be told to pass on."""
        for key, wanted in self.defaults.items():
            listed = as_list(self.entry(file).get(key))
            yield from (name for name in as_list(wanted) if name not in listed)

    def _words(self, file: SettingsFile) -> tuple[str, ...]:
        entry = self.entry(file)
        return tuple(strings([entry.get("command"), entry.get("args")]))


class Permission(Addition):
    """Rules in a list, by which the host calls the server's tools without asking."""

    name = "permission"

    keys: tuple[str, ...]
    rules: Sequence[str]

    def add(self, file: SettingsFile) -> None:
        rules = file.get(self.keys, list)
        file.put(self.keys, rules + [rule for rule in self.rules if rule not in rules])

    def remove(self, file: SettingsFile) -> None:
        file.put(self.keys, [rule for rule in file.get(self.keys, list) if rule not in self.rules])

    def is_in(self, file: SettingsFile) -> bool:
        """A user may have allowed the tools, and set up the rest elsewhere."""
        return False

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        missing = [rule for rule in self.rules if rule not in file.get(self.keys, list)]
        fault = f"you are asked before each call of {', '.join(missing)}" if missing else ""
        yield SetupPart(self.name, self.path, fault=fault, works=len(missing) < len(self.rules))


def server_variables() -> list[str]:
    """The environment variables that say where settings, archives and conversations are."""
    return list(dict.fromkeys([HOME_VARIABLE, "XDG_CONFIG_HOME", "XDG_DATA_HOME", *discovery.variables()]))


def hook_command(host: str) -> str:
    return command_line([*own_command(), "hook", host])


def is_hook_command(line: str, host: str) -> bool:
    """Of any installation of compactd."""
    return re.search(rf"""\bcompactd(?:\.exe)?['"]? hook {host}\s*$""", line, re.I) is not None


def program_in(line: str, host: str) -> tuple[str, ...]:
    """The words of a hook's command that start compactd."""
    if line != hook_command(host):
        with suppress(ValueError):
            return tuple(shlex.split(line.removeprefix("& "))[:-2])
    return tuple(own_command())


def _handlers(group: Json) -> list[dict[str, Any]]:
    return as_list(as_mapping(group).get("hooks"))


def _is_like(group: Json, wanted: dict[str, Any]) -> bool:
    commands = [as_mapping(handler).get("command") for handler in _handlers(group)]
    is_sound = all(isinstance(handler, dict) for handler in _handlers(group))
    has_command = wanted["hooks"][0]["command"] in commands
    return is_sound and has_command and group.get("matcher") == wanted.get("matcher")
