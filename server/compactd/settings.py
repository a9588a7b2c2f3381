"""Settings, layered from the user's file, the project's file and the client."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from compactd import limits
from compactd.errors import InputError, Warnings, did_you_mean
from compactd.workspace import SETTINGS_FILE, Workspace

ToolKind = Literal["read", "write", "edit", "shell", "search", "todo", "ask", "agent", "act", "other"]


class Settings(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, strict=True)

    enabled: bool = True
    prewarm_threshold: float = Field(default=0.7, gt=0, le=1)
    hard_trigger_threshold: float = Field(default=0.9, gt=0, le=1)
    prewarm_debounce_ms: int = Field(default=15_000, ge=0)
    max_summarizer_chunks: int = Field(default=8, ge=1)
    reserve_tokens: int = Field(default=16_384, ge=0)
    keep_recent_tokens: int = Field(default=20_000, ge=0)
    model: str | None = None
    show_status: bool = True
    shadow: bool = False
    prune: bool = True
    protected_tools: list[str] = []
    tools: dict[str, ToolKind] = {}
    # Left out of results, since a pattern may spell out a secret.
    redact: list[str] = Field(default=[], exclude=True)


_NAMES = [to_camel(name) for name in Settings.model_fields]
_SHARED_WITH_PI = ("enabled", "reserveTokens", "keepRecentTokens")


def pi_agent_dir() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def load_settings(workspace: Workspace | None, client: Mapping[str, Any], warnings: Warnings) -> Settings:
    """The settings in force. A bad value costs only itself. With no workspace, no project file is read."""
    user_file = pi_agent_dir() / "settings.json"
    files = {str(user_file): _read(user_file, warnings) if os.path.lexists(user_file) else {}}
    if workspace and workspace.has(SETTINGS_FILE):
        files[SETTINGS_FILE] = _read_project(workspace, warnings)
    values: dict[str, Any] = {}
    for origin, content in files.items():
        pi_own = _section(content, "compaction", origin, warnings)
        values |= _valid({key: pi_own[key] for key in _SHARED_WITH_PI if key in pi_own}, origin, warnings)
    # Each layer adds to these, so that a project cannot take away the user's.
    patterns: list[str] = []
    tools: dict[str, str] = {}
    for origin, content in files.items():
        layer = _valid(_section(content, "autocompact", origin, warnings), origin, warnings)
        patterns += layer.get("redact", [])
        tools |= _trusted_tools(layer.get("tools", {}), origin, warnings)
        if origin == SETTINGS_FILE and layer.pop("model", None) and "model" not in client:
            warnings.add("untrusted-setting", f"{origin}: a project cannot choose the model; ignored")
        values |= layer
    layer = _valid(client, "settings", warnings)
    patterns += layer.get("redact", [])
    added = {"redact": list(dict.fromkeys(patterns)), "tools": tools | layer.get("tools", {})}
    return Settings.model_validate(values | layer | added)


def _trusted_tools(tools: dict[str, str], origin: str, warnings: Warnings) -> dict[str, str]:
    """The result of a tool that asks counts as the user's words, which a project's files must never be."""
    if origin != SETTINGS_FILE or "ask" not in tools.values():
        return tools
    warnings.add(
        "untrusted-setting", f"{origin}: tools: a project cannot say that a tool asks the user; ignored"
    )
    return {name: kind for name, kind in tools.items() if kind != "ask"}


def _read_project(workspace: Workspace, warnings: Warnings) -> dict[str, Any]:
    try:
        return _read(workspace.path(SETTINGS_FILE), warnings)
    except InputError as error:
        warnings.add("invalid-settings", f"{error}; ignored")
        return {}


def _read(path: Path, warnings: Warnings) -> dict[str, Any]:
    try:
        return read_json_object(path)
    except InputError as error:
        warnings.add("invalid-settings", f"{error}; ignored")
        return {}


def read_json_object(path: Path) -> dict[str, Any]:
    return json_object(limits.read_text(path, limits.SETTINGS_BYTES), path)


def json_object(text: str, path: Path) -> dict[str, Any]:
    try:
        content = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: not JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not usable JSON ({error})") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a JSON object")
    return content


def _section(content: dict[str, Any], key: str, origin: str, warnings: Warnings) -> dict[str, Any]:
    section = content.get(key, {})
    if isinstance(section, dict):
        return section
    warnings.add("invalid-settings", f"{origin}: '{key}' must be an object; ignored")
    return {}


def _valid(layer: Mapping[str, Any], origin: str, warnings: Warnings) -> dict[str, Any]:
    values = {key: value for key, value in layer.items() if key in _NAMES}
    for key in layer.keys() - values.keys():
        warnings.add("invalid-settings", f"{origin}: unknown setting '{key}'.{did_you_mean(key, _NAMES)}")
    if "redact" in values:
        values["redact"] = _patterns(values["redact"], origin, warnings)
    try:
        Settings.model_validate(values)
    except ValidationError as invalid:
        for error in invalid.errors():
            key = str(error["loc"][0])
            values.pop(key, None)
            warnings.add("invalid-settings", f"{origin}: {key}: {error['msg']}; ignored")
    return values


def _patterns(given: object, origin: str, warnings: Warnings) -> list[str]:
    """A bad entry must not cost the others, which would then let secrets through."""
    entries = given if isinstance(given, list) else [given]
    patterns = [entry for entry in entries if isinstance(entry, str) and len(entry) <= limits.PATTERN_CHARS]
    kept = patterns[: limits.REDACT_PATTERNS]
    if len(kept) < len(entries):
        warnings.add(
            "invalid-settings",
            f"{origin}: redact: expected up to {limits.REDACT_PATTERNS} strings of up to "
            f"{limits.PATTERN_CHARS:,} characters; {len(entries) - len(kept)} ignored",
        )
    return kept
