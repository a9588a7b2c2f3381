"""Codex gets the hook and the MCP server, and with `--replace` is told to write no summary."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping
from compactd.errors import InputError
from compactd.hosts.codex import home
from compactd.hosts.codex.token_budget import TokenBudget, unsupported
from compactd.hosts.setup.additions import Addition, Hooks, McpServer, server_variables
from compactd.hosts.setup.hooked_installer import HookedInstaller
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.settings_file import SettingsFile

_EVENT = "SessionStart"
# At 0, a hook's text may be of any length.
_LIMIT = "additionalContextLimit"
_PLAIN_FIELDS = {"type", "command", "timeout", _LIMIT}
_UNDER_DEVELOPMENT = (
    "Codex will keep nothing when it compacts, and compactd's hook restores the context. Codex marks this "
    "feature as under development, so run `compactd doctor` after you update it. --no-replace goes back."
)


class ReviewedHooks(Hooks):
    """Codex runs a hook only if the user's config.toml has the hash of it, as they reviewed it."""

    def add(self, file: SettingsFile) -> None:
        super().add(file)
        if not any(_LIMIT in fields for _, _, fields in self.events):
            groups = file.get(("hooks", _EVENT), list)
            for _, rank, position, handler in self.own(file):
                if handler.get(_LIMIT) == 0:
                    del groups[rank]["hooks"][position][_LIMIT]
            file.put(("hooks", _EVENT), groups)

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        states = SettingsFile.read(home() / "config.toml").get(("hooks", "state"), dict)
        fault = remedy = ""
        for _, rank, position, handler in self.own(file):
            keys = (f"{path}:session_start:{rank}:{position}" for path in (self.path, self.path.resolve()))
            state = next((as_mapping(states[key]) for key in keys if key in states), {})
            matcher = file.get(("hooks", _EVENT), list)[rank].get("matcher")
            if state.get("enabled") is False:
                fault, remedy = "it is turned off", "Start Codex, and turn it on under /hooks"
            elif not fault and not _is_trusted(handler, matcher, state.get("trusted_hash")):
                fault, remedy = "Codex skips it until you trust it", "Start Codex, and review it under /hooks"
        for part in super().parts(file):
            yield part._replace(fault=fault, remedy=remedy, works=False) if fault else part


class CodexInstaller(HookedInstaller):
    program, project_folder = "codex", ".codex"
    gives_with_replace = "compactd writes every summary instead (under development)"

    def home(self) -> Path:
        return home()

    def additions(self, project: Path | None, replace: bool | None = None) -> list[Addition]:
        budget = TokenBudget(self.settings(project))
        replace = self._replaces(budget) if replace is None else replace
        fields = {"timeout": 60} | ({_LIMIT: 0} if replace else {})
        # Two hooks, so that one which is trusted stays so when the other is added.
        events = [(_EVENT, "compact", fields), (_EVENT, "startup|clear|resume", fields)]
        server = {
            # Otherwise it asks before each call or, where it may not ask, refuses.
            "default_tools_approval_mode": "approve",
            # It hides the rest of its environment from servers.
            "env_vars": server_variables(),
        }
        return [
            ReviewedHooks(self.folder(project) / "hooks.json", "codex", events),
            McpServer(budget.path, ("mcp_servers",), server),
            *[budget] * replace,
        ]

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        present, wanted = self.additions(project), [] if undo else self.additions(project, replace)
        replaces = any(isinstance(addition, TokenBudget) for addition in wanted)
        if replaces and (fault := unsupported()):
            raise InputError(
                f"{fault}, which --replace needs. With --no-replace, compactd adds to its summary."
            )
        unwanted = [each for each in present if type(each) not in map(type, wanted)]
        return self.edit(project, wanted, unwanted) + [_UNDER_DEVELOPMENT] * replaces

    def next_steps(self, project: Path | None, changed: Sequence[Addition]) -> list[str]:
        return [
            "Codex skips a new or changed hook until it is trusted: start Codex and review it under /hooks."
            if any(isinstance(addition, Hooks) for addition in changed)
            else "Start Codex again; /mcp lists the server.",
            *(["Codex reads these files once you trust the project. Do not commit them."] if project else []),
        ]

    def settings(self, project: Path | None) -> Path:
        return self.folder(project) / "config.toml"

    def lifts_limit(self, project: Path) -> bool:
        """Whether Codex takes a text of any length from the hook."""
        with suppress(InputError):
            for folder in (project, *project.parents, None):
                hooks = self.additions(folder, replace=False)[0]
                assert isinstance(hooks, Hooks)
                if any(handler.get(_LIMIT) == 0 for *_, handler in hooks.own(SettingsFile.read(hooks.path))):
                    return True
        return False

    def _replaces(self, budget: TokenBudget) -> bool:
        """A file that does not parse is reported by whoever needs it."""
        with suppress(InputError):
            return budget.is_in(SettingsFile.read(budget.path))
        return False


def _is_trusted(handler: dict[str, Any], matcher: object, trusted: object) -> bool:
    if not trusted or not matcher or "timeout" not in handler or not _PLAIN_FIELDS.issuperset(handler):
        # How Codex hashes other shapes is not known.
        return bool(trusted)
    hashed = {"event_name": "session_start", "matcher": matcher, "hooks": [handler | {"async": False}]}
    text = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return trusted == f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


INSTALLER = CodexInstaller()
