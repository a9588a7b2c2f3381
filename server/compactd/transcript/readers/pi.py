"""Pi: session files of versions 1 to 3, their entries, or bare agent messages."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from compactd.errors import Warnings
from compactd.text import Json, to_json
from compactd.transcript.loose import as_int, as_list, as_mapping, as_text, as_timestamp
from compactd.transcript.markers import stub_ref
from compactd.transcript.model import (
    AssistantMessage,
    HostCompaction,
    HostMessage,
    Message,
    Record,
    SummaryMessage,
    SystemMessage,
    ToolResult,
    Transcript,
    UserMessage,
)
from compactd.transcript.readers.base import active_branch, stamped
from compactd.transcript.tools import describe_call, read_todos

_OWN_ROLES = ("toolResult", "bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
_SKILL = re.compile(r'<skill name="([^"]+)"[^>]*>.*</skill>\s*', re.S)
_ATTACHED_FILE = re.compile(r'<file name="[^"\n]+">.*?</file>\n*', re.S)
_EXIT_LINE = re.compile(
    r"^Command (?:exited with code (-?\d{1,9})|aborted|timed out after \S+ seconds)\s*\Z", re.M
)


class PiReader:
    name = "pi"

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(
            entry.get("type") == "session"
            or (entry.get("type") == "message" and "role" in as_mapping(entry.get("message")))
            or entry.get("role") in _OWN_ROLES
            or ("role" in entry and ("stopReason" in entry or as_int(entry.get("timestamp")) is not None))
            or any(as_mapping(block).get("type") == "toolCall" for block in as_list(entry.get("content")))
            for entry in entries
        )

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        transcript = Transcript(self.name, end_index=len(entries))
        objects = [as_mapping(entry) for entry in entries]
        header = next((entry for entry in objects if entry.get("type") == "session"), {})
        transcript.session_id = as_text(header.get("id")) or None
        branch = _branch(objects, warnings)
        edits = {
            as_text(objects[index].get("targetId")): objects[index].get("replacement")
            for index in branch
            if objects[index].get("type") == "context_edit"
        }
        for index in branch:
            entry = objects[index]
            if (raw := _agent_message(entry) if "type" in entry else entries[index]) is not None:
                record = Record(raw, [], index, as_text(entry.get("id")) or None)
                if record.entry_id not in edits or _apply_edit(record, edits[record.entry_id]):
                    transcript.records.append(record)
        compactions = [index for index in branch if objects[index].get("type") == "compaction"]
        if compactions:
            transcript.compaction = _compaction(objects, compactions[-1], transcript.records)
        return transcript

    def convert(self, raws: Sequence[Json]) -> list[list[Message]]:
        return [_messages(as_mapping(raw)) for raw in raws]


def _branch(entries: list[dict[str, Any]], warnings: Warnings) -> list[int]:
    """Version 1 has no tree. In later ones, an entry that has no place in the tree still counts."""
    links = {
        index: (as_text(entry.get("id")), as_text(entry["parentId"]) or None)
        for index, entry in enumerate(entries)
        if "parentId" in entry
    }
    on_branch = set(active_branch(links, warnings))
    return [index for index in range(len(entries)) if index in on_branch or index not in links]


def _agent_message(entry: dict[str, Any]) -> Json:
    """The message that an entry puts into the context, if any."""
    kind = entry["type"]
    if "role" in entry:
        return entry
    if kind == "message":
        return entry.get("message")
    if kind in ("custom_message", "branch_summary"):
        fields = {key: value for key, value in entry.items() if key not in ("type", "id", "parentId")}
        role = "custom" if kind == "custom_message" else "branchSummary"
        return fields | {"role": role, "timestamp": as_timestamp(entry.get("timestamp"))}
    return None


def _apply_edit(record: Record, replacement: Json) -> bool:
    """Whether the record is still in the context."""
    if replacement is None:
        return False
    content = replacement.get("content") if isinstance(replacement, dict) else replacement
    edited = as_mapping(record.raw) | {"content": content}
    if stub_ref(_content(content)[0]):
        record.pruned = _messages(edited)
    else:
        record.raw = edited
    return True


def _compaction(entries: list[dict[str, Any]], index: int, records: list[Record]) -> HostCompaction:
    entry = entries[index]
    kept = as_int(entry.get("firstKeptEntryIndex"))
    if kept_id := entry.get("firstKeptEntryId"):
        kept = next((place for place, other in enumerate(entries) if other.get("id") == kept_id), None)
    indexes = [record.index for record in records]
    first_kept = bisect_left(indexes, index if kept is None else min(kept, index))
    return HostCompaction(as_text(entry.get("summary")), first_kept, bisect_left(indexes, index))


def _content(content: object) -> tuple[str, int]:
    """Its text, and how many images it has."""
    if isinstance(content, str):
        return content, 0
    texts, images = [], 0
    for block in map(as_mapping, as_list(content)):
        if block.get("type") == "text":
            texts.append(as_text(block.get("text")))
        images += block.get("type") == "image"
    return "\n".join(texts), images


def _messages(raw: dict[str, Any]) -> list[Message]:
    if raw.get("excludeFromContext"):
        return []
    return stamped(_unstamped(raw), as_timestamp(raw.get("timestamp")))


def _unstamped(raw: dict[str, Any]) -> list[Message]:
    text, images = _content(raw.get("content"))
    message: Message = HostMessage(text, images=images)
    match raw.get("role"):
        case "user":
            return _user(text, images)
        case "assistant":
            return [_assistant(AssistantMessage(text, images=images), raw)]
        case "toolResult":
            return [_tool_result(ToolResult(text, images=images), raw)]
        case "bashExecution":
            return _user_command(raw)
        case "compactionSummary":
            message = SummaryMessage(as_text(raw.get("summary")))
        case "branchSummary":
            message.text = f"Summary of a branch that the user left:\n{as_text(raw.get('summary'))}"
        case "system":
            message = SystemMessage(to_json({k: v for k, v in raw.items() if k != "timestamp"}))
    return [message] if message.text or images else []


def _user(text: str, images: int) -> list[Message]:
    """Pi expands skills and `@file` arguments into the user's message, ahead of what was typed."""
    injected: list[Message] = []
    start = 0
    while block := _SKILL.match(text, start) or _ATTACHED_FILE.match(text, start):
        injected.append(HostMessage(block[0], skill=block[1] if block.re is _SKILL else ""))
        start = block.end()
    message = UserMessage(text[start:], images=images)
    return [*injected, message] if message.text or images or not injected else injected


def _assistant(message: AssistantMessage, raw: dict[str, Any]) -> Message:
    calls = []
    for block in map(as_mapping, as_list(raw.get("content"))):
        if block.get("type") == "toolCall":
            arguments = as_mapping(block.get("arguments"))
            calls.append(describe_call(as_text(block.get("id")), as_text(block.get("name")), arguments))
        elif block.get("type") == "thinking":
            message.thinking += as_text(block.get("thinking"))
    usage = as_mapping(raw.get("usage"))
    message.calls = tuple(calls)
    message.interrupted = raw.get("stopReason") in ("aborted", "error", "length")
    message.input_tokens = sum(as_int(usage.get(key)) or 0 for key in ("input", "cacheRead", "cacheWrite"))
    message.output_tokens = as_int(usage.get("output")) or 0
    return message


def _tool_result(message: ToolResult, raw: dict[str, Any]) -> Message:
    message.call_id = as_text(raw.get("toolCallId"))
    message.failed = raw.get("isError") is True
    if raw.get("toolName") in ("bash", "powershell") and (ending := _EXIT_LINE.search(message.text[-80:])):
        message.exit_code = int(ending[1]) if ending[1] else None
        message.failed |= message.exit_code != 0
    message.todos = read_todos(as_mapping(raw.get("details")).get("todos"))
    return message


def _user_command(raw: dict[str, Any]) -> list[Message]:
    """A command that the user ran with `!`: a call and its result in one record."""
    call_id = f"user-command-{as_timestamp(raw.get('timestamp'))}"
    call = describe_call(call_id, "bash", {"command": raw.get("command")})
    result = ToolResult(as_text(raw.get("output")), call_id=call.id)
    result.exit_code = as_int(raw.get("exitCode"))
    result.failed = bool(result.exit_code or raw.get("cancelled"))
    return [HostMessage(calls=(call,)), result]
