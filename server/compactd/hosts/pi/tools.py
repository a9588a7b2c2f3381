"""Pi's tools and their results, with the calls that a tool made itself."""

import re
from contextlib import suppress
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text
from compactd.conversation.model import Call, Kind, Message, ToolResult
from compactd.conversation.tools.kinds import Tool
from compactd.hosts.reading.content import Content
from compactd.hosts.reading.printed import SCRIPT_HEADER, results_of
from compactd.hosts.reading.results import Calls, unseen_pair
from compactd.patterns import lazy_pattern

# They accept a path as the user mentions it.
TOOLS = {kind.value: Tool(kind, path_mark="@") for kind in (Kind.READ, Kind.WRITE, Kind.EDIT)} | {
    "codemode": Tool(Kind.OTHER)
}

_EXIT_LINE = lazy_pattern(
    r"^Command (?:exited with code (-?\d{1,9})|aborted|timed out after \S+ seconds)\s*\Z", re.M
)
_ENDING_CHARS = 80
_PRINTED = lazy_pattern(r"^==> text \d+/\d+ <==\n", re.M)


def result_messages(raw: dict[str, Any], content: Content, calls: Calls) -> list[Message]:
    result = ToolResult(content.text, call_id=as_text(raw.get("toolCallId")), images=content.images)
    result.failed, details = raw.get("isError") is True, raw.get("details")
    if raw.get("toolName") in ("bash", "powershell"):
        _read_ending(result)
    if raw.get("toolName") == "codemode" and (header := SCRIPT_HEADER.match(result.text)):
        result.text = result.text[header.end() :].lstrip("\n")
    nested = _nested(raw, result, calls) if "nestedCalls" in raw else []
    return nested + calls.finish(result, details)


def _read_ending(result: ToolResult) -> None:
    if ending := _EXIT_LINE.search(result.text, max(0, len(result.text) - _ENDING_CHARS)):
        result.exit_code = int(ending[1]) if ending[1] else None
        result.failed |= result.exit_code != 0
        if ending[1]:
            result.text = result.text[: ending.start()].rstrip("\n")


def _nested(raw: dict[str, Any], outer: ToolResult, calls: Calls) -> list[Message]:
    """Pi records their arguments and errors, but never their results."""
    records = [as_mapping(record) for record in as_list(as_mapping(raw["nestedCalls"]).get("calls"))]
    shown = map(as_mapping, as_list(as_mapping(raw.get("details")).get("calls")))
    starts = {as_text(record.get("id")): as_text(record.get("args")) for record in shown}
    made: list[Call] = []
    for rank, record in enumerate(records, 1):
        call_id = as_text(record.get("id")) or f"{outer.call_id}/{rank}"
        arguments = as_mapping(record.get("arguments")) or _whole_fields(starts.get(call_id, ""))
        made.append(calls.add(call_id, as_text(record.get("name")), arguments))
    if made and (wrapper := calls.get(outer.call_id)) and wrapper.unknown:
        wrapper.unknown = False
    printed = [
        text.removesuffix("\n") for text in _PRINTED.split(outer.text.partition("\nScript error:\n")[0])
    ]
    # A tool that fails raises, and so prints nothing, unless it is the shell.
    talkers = [
        c for c, r in zip(made, records, strict=True) if r.get("status") == "ok" or c.kind is Kind.SHELL
    ]
    said = dict(zip((call.id for call in talkers), results_of(talkers, printed), strict=True))
    messages: list[Message] = []
    for call, record in zip(made, records, strict=True):
        result = said.get(call.id) or ToolResult()
        result.status_hidden = record.get("status") not in ("ok", "error")
        result.failed = record.get("status") == "error"
        if result.failed and result.exit_code is None:
            result.text = as_text(record.get("error"))
            _read_ending(result)
        # What never finished may not have happened.
        if not result.status_hidden or call.kind is Kind.SHELL:
            messages += unseen_pair(call, result)
    return messages


def _whole_fields(start: str) -> dict[str, Any]:
    """Of long arguments only the start is kept, which usually has the path."""
    import pydantic_core

    with suppress(ValueError, TypeError):
        return as_mapping(pydantic_core.from_json(start, allow_partial=True))
    return {}
