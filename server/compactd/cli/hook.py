"""Running as a host's hook. It ends with 0 whatever happens, since other codes block the host."""

import gc
import json
import os
import sys
from typing import Any, NoReturn

from compactd import limits
from compactd.cli.terminal import remark
from compactd.errors import InputError, StoreError, Warnings
from compactd.hosts.hook import Hook, HookEvent, Occasion
from compactd.hosts.host import Host
from compactd.hosts.registry import HOSTS, hosts_with
from compactd.text import characters, harmless, one_line, utf8_bytes


def run(host: str) -> NoReturn:
    try:
        _answer(host)
    except Exception as error:
        _report(error)
    # The host would wait while Python took a million objects apart.
    os._exit(0)


def _answer(name: str) -> None:
    # The host waits for this short process, which makes no cycles worth collecting.
    gc.disable()
    if not (host := HOSTS.get(name)) or not (hook := host.hook):
        raise InputError(f"the host must be {' or '.join(hosts_with('hook'))}, not '{name}'")
    if not (event := hook.event(_given())):
        return
    from compactd.hosts.occurrences import is_first_notice

    if event.occurrence and not is_first_notice(name, event.session, event.occurrence):
        return
    warnings = Warnings()
    try:
        context, notice = _texts(host, hook, event, warnings)
    except Exception as error:
        context, notice = "", _report(error)
    if context or notice:
        print(json.dumps(hook.reply(event, context, notice)), flush=True)
    for warning in warnings:
        remark(f"compactd hook: warning: {one_line(warning.message)} [{warning.code}]")


def _texts(host: Host, hook: Hook, event: HookEvent, warnings: Warnings) -> tuple[str, str]:
    """One for the model, and one for the user."""
    if event.occasion is Occasion.START:
        text = _start_text(hook, event, warnings)
        return text, " ".join(f"compactd: {w.message}." for w in warnings if w.code == "pins-over-budget")
    import asyncio

    from compactd.cli.hook_text import text_after_compaction

    return asyncio.run(text_after_compaction(host, hook, event, warnings))


def _start_text(hook: Hook, event: HookEvent, warnings: Warnings) -> str:
    """As the method `start`, without the time that the service takes to load."""
    from compactd.archive.database import Database
    from compactd.continuity.start import start_text
    from compactd.redaction.setting import redacting
    from compactd.settings.locations import has_own_settings
    from compactd.workspace import Workspace

    workspace, patterns = Workspace.at(event.workspace), []
    if has_own_settings(workspace):
        from compactd.settings.model import load_settings

        if not (settings := load_settings(workspace, {}, warnings)).start_text:
            return ""
        patterns = settings.redact
    most = hook.limits(event)
    room = (most["maxBytes"], utf8_bytes) if "maxBytes" in most else (most["maxChars"], characters)
    with redacting(patterns, warnings):
        return start_text(Database(workspace), [event.session], warnings, *room)


def _report(error: Exception) -> str:
    cause = str(error) if isinstance(error, InputError | StoreError) else repr(error)
    remark(line := f"compactd hook: {one_line(cause)}; nothing was added to the context")
    return harmless(line)


def _given() -> dict[str, Any]:
    try:
        # The event of a tool holds its output.
        given = json.loads(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.REQUEST_BYTES))
    except ValueError as error:
        raise InputError(f"stdin: expected the hook's JSON ({error})") from error
    if not isinstance(given, dict):
        raise InputError("stdin: expected a JSON object")
    return given
