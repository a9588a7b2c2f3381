"""`features.token_budget`, under which Codex compacts by emptying the context, and asks for no summary."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_mapping, as_text, as_timestamp, parsed_object
from compactd.errors import InputError
from compactd.hosts.codex import home
from compactd.hosts.codex.compactions import last_compaction
from compactd.hosts.codex.rollouts import rollouts_under
from compactd.hosts.reading.entries import opening_lines
from compactd.hosts.setup.additions import Addition
from compactd.hosts.setup.installer import SetupPart
from compactd.hosts.setup.launch import command_line, own_command
from compactd.hosts.setup.settings_file import SettingsFile
from compactd.patterns import lazy_pattern

_KEYS = ("features", "token_budget")
_OPENING = "When your context is full it is emptied, and compactd then restores it"
# The user's own value waits in a comment, for `--undo`.
_OWN_LINE = lazy_pattern(r"^(?=[ \t]*(?:features *\. *)?token_budget *= *(?:true|false)\b)", re.M)
_SET_ASIDE = "# Set aside by compactd: "
_UNDO = "Run `compactd install codex --no-replace`"
_PROBE_SECONDS = 20
_NEWEST_ROLLOUTS = 5


class TokenBudget(Addition):
    name = "setting features.token_budget"

    def add(self, file: SettingsFile) -> None:
        if isinstance(self._value(file), bool):
            file.text = _OWN_LINE.sub(_SET_ASIDE, file.text)
        if self._value(file) is not None and not self.is_in(file):
            raise InputError(f"{file.path}: features.token_budget is set already; remove it first")
        file.put(_KEYS, _table() | file.get(_KEYS, dict) | {"guidance_message": _guidance()})

    def remove(self, file: SettingsFile) -> None:
        if self.is_in(file):
            file.put(_KEYS, {})
            file.text = file.text.replace(_SET_ASIDE, "")

    def is_in(self, file: SettingsFile) -> bool:
        value = self._value(file)
        return isinstance(value, dict) and str(value.get("guidance_message")).startswith(_OPENING)

    def parts(self, file: SettingsFile) -> Iterator[SetupPart]:
        if not self.is_in(file):
            yield SetupPart(self.name, self.path, fault="it is missing, so Codex writes the summary")
        elif file.get(_KEYS, dict).get("enabled") is not True:
            yield SetupPart(self.name, self.path, (), "it is turned off", "Set its `enabled = true`")
        elif fault := unsupported() or _seen_ignored(self.path):
            yield SetupPart(self.name, self.path, (), fault, _UNDO)
        else:
            yield SetupPart(self.name, self.path)

    def _value(self, file: SettingsFile) -> Any:
        return file.get(_KEYS[:1], dict).get(_KEYS[1])


def unsupported() -> str:
    """Why the Codex on PATH would not honour the setting. It is asked with none of the user's own."""
    if not (program := shutil.which("codex")):
        return ""
    flags = [f"-c{'.'.join((*_KEYS, key))}={json.dumps(value)}" for key, value in _table("x").items()]
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(
            [program, *flags, "features", "list"],
            input=b"",
            capture_output=True,
            timeout=_PROBE_SECONDS,
            cwd=empty,
            env=os.environ | {"CODEX_HOME": empty},
        )
        state = re.search(rb"^token_budget\s+(.*?)\s+true\s*$", done.stdout, re.M)
        if not state or state[1] == b"removed":
            return f"{program} does not honour features.token_budget"
    return ""


def _seen_ignored(config: Path) -> str:
    """What the newest conversations show that were compacted since the settings were last changed."""
    since = config.stat().st_mtime
    with suppress(OSError):
        later = [path for path in rollouts_under(home()) if path.stat().st_mtime > since]
        for path in sorted(later, key=os.path.getmtime, reverse=True)[:_NEWEST_ROLLOUTS]:
            if (last := last_compaction(path)) and _began_under(config, path, since):
                return "" if last.kept_nothing else f"Codex wrote its own summary all the same, in {path}"
    return ""


def _began_under(config: Path, rollout: Path, since: float) -> bool:
    header = parsed_object(next(opening_lines(rollout), b"").decode(errors="replace"))
    folder = Path(as_text(as_mapping(header.get("payload")).get("cwd")))
    applies = config.parent == home() or folder.is_relative_to(config.parent.parent)
    return applies and (as_timestamp(header.get("timestamp")) or 0) > since * 1000


def _table(guidance: str = "") -> dict[str, Any]:
    """Set to plain `true`, it sends the model to tools that it may not have, and overruns the limit."""
    return {
        "enabled": True,
        "guidance_message": guidance,
        "reminder_threshold_tokens": 1,
        "reminder_message_template": "Your context is about to be emptied and restored. Carry on.",
    }


def _guidance() -> str:
    """Codex gives it to the model in every context, so it is there even when the hook has failed."""
    flags = ["--format", "codex", "--keep-recent-tokens", "0", "--skip-llm", "--session"]
    return (
        f"{_OPENING} in a developer message. You need take no notes for that, and need not call new_context. "
        "If this context follows an earlier one and has no such message, the restoring failed, and you have "
        "lost the user's request and rules. Then do not guess, and get them back before you act. Run "
        f"`{command_line([*own_command(), 'preview', *flags])} ID`, where ID is the environment variable "
        'CODEX_THREAD_ID, and search with the mcp__compactd__recall tool and scope "project". Should those '
        f"fail too, the whole conversation is in the file rollout-*ID.jsonl under {home() / 'sessions'}."
    )
