"""Pi: session files of versions 1 to 3, their entries, or bare agent messages."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from compactd.conversation.loose import as_int, as_list, as_mapping, as_text, as_timestamp
from compactd.conversation.markers import holds_mark
from compactd.conversation.model import (
    AssistantMessage,
    HostCompaction,
    HostMessage,
    Kind,
    Message,
    Record,
    SummaryMessage,
    SystemMessage,
    ToolResult,
    Transcript,
    UserMessage,
)
from compactd.errors import Warnings
from compactd.hosts.pi.tools import TOOLS, result_messages
from compactd.hosts.reading import added
from compactd.hosts.reading.base import Context, Reader, active_branch, stamped, unknown_lines
from compactd.hosts.reading.content import Content, read_content, role_of
from compactd.hosts.reading.results import Calls, changes_made, unseen_pair
from compactd.hosts.reading.user_text import attached_files, user_messages
from compactd.patterns import lazy_pattern
from compactd.text import Json, to_json

_OWN_ROLES = ("toolResult", "bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
_SKILL = lazy_pattern(r'<skill name="([^"\n]{1,200}+)"[^>\n]{0,2000}+>')
# How OpenClaw's timers prompt.
_TIMER = lazy_pattern(r"\[cron:[^\]\n]++\]|\[\w++ heartbeat poll\]|Read HEARTBEAT\.md if it exists")
_FILE_OPENING = lazy_pattern(r'<file name="[^"\n]{1,1000}+">')


class PiReader(Reader):
    name = "pi"
    tools = TOOLS
    quiet_types = ("custom", "toolResult", "bashExecution", "branchSummary", "toolCall")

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
        objects = [as_mapping(entry) for entry in entries]
        transcript = Transcript(
            self.name, end_index=len(entries), unknown=unknown_lines(objects, ["message"])
        )
        header = next((entry for entry in objects if entry.get("type") == "session"), {})
        transcript.session_id = as_text(header.get("id")) or None
        transcript.directory = as_text(header.get("cwd"))
        if transcript.directory:
            transcript.records.append(added.place(0, transcript.directory))
        branch = _branch(objects)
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

    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        return self.convert_each(raws, context, _messages)


def _branch(entries: list[dict[str, Any]]) -> list[int]:
    """Version 1 has no tree. In later ones, an entry that has no place in the tree still counts."""
    links = {
        index: (as_text(entry.get("id")), as_text(entry["parentId"]) or None)
        for index, entry in enumerate(entries)
        if "parentId" in entry
    }
    on_branch = set(active_branch(links))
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
    shown = _messages(edited, Calls(TOOLS, {}, ""))
    # What compactd has trimmed is still the conversation's. Any other edit takes the original's place.
    if any(map(holds_mark, shown)) or _without_thinking(record.raw) == content:
        record.pruned = shown
    else:
        record.raw = edited
    return True


def _without_thinking(raw: Json) -> list[Json]:
    return [
        block
        for block in as_list(as_mapping(raw).get("content"))
        if as_mapping(block).get("type") != "thinking"
    ]


def _compaction(entries: list[dict[str, Any]], index: int, records: list[Record]) -> HostCompaction:
    entry = entries[index]
    kept = as_int(entry.get("firstKeptEntryIndex"))
    if kept_id := entry.get("firstKeptEntryId"):
        kept = next((place for place, other in enumerate(entries) if other.get("id") == kept_id), None)
    indexes = [record.index for record in records]
    first_kept = bisect_left(indexes, index if kept is None else min(kept, index))
    return HostCompaction(as_text(entry.get("summary")), first_kept, bisect_left(indexes, index))


def _messages(raw: dict[str, Any], calls: Calls) -> list[Message]:
    if raw.get("excludeFromContext"):
        return []
    return stamped(_unstamped(raw, calls), as_timestamp(raw.get("timestamp")))


def _unstamped(raw: dict[str, Any], calls: Calls) -> list[Message]:
    content = read_content(raw.get("content"))
    message: Message
    match role_of(raw):
        case "toolResult":
            return _subagents_work(raw, calls) + result_messages(raw, content, calls)
        case "assistant":
            return [_assistant(raw, content, calls)]
        case "user" if sender := _other_sender(raw):
            message = HostMessage(content.text, images=content.images, sender=sender)
        case "user":
            return user_messages(content, _split, speaker=as_text(raw.get("name"))) or [
                UserMessage(content.text)
            ]
        case "bashExecution":
            code = as_int(raw.get("exitCode"))
            result = ToolResult(as_text(raw.get("output")), exit_code=code)
            result.failed = bool(code or raw.get("cancelled"))
            call_id = f"user-command-{as_timestamp(raw.get('timestamp'))}"
            return calls.run_by_user(call_id, raw.get("command"), result)
        case "compactionSummary":
            message = SummaryMessage(as_text(raw.get("summary")))
        case "branchSummary":
            message = HostMessage(f"Summary of a branch that the user left:\n{as_text(raw.get('summary'))}")
        case "system":
            message = SystemMessage(to_json({k: v for k, v in raw.items() if k != "timestamp"}))
        case _:
            message = HostMessage(content.text, images=content.images)
    return [message] if message.text or message.images else []


def _other_sender(raw: dict[str, Any]) -> str:
    """Hosts that are built on Pi, such as OpenClaw, say when a prompt came from no person."""
    about = as_mapping(raw.get("provenance"))
    kind = as_text(about.get("kind"))
    return "" if kind in ("", "external_user") else as_text(about.get("sourceSessionKey")) or kind


def _split(text: str) -> list[Message]:
    """Pi expands a skill or `@file` arguments into the user's message, ahead of what was typed."""
    if _TIMER.match(text):
        return [HostMessage(text)]
    if (skill := _SKILL.match(text)) and (end := text.rfind("</skill>")) > 0:
        end += len("</skill>")
        return [
            HostMessage(text[:end], skill=skill[1]),
            UserMessage(f"/{skill[1]} {text[end:].strip()}".rstrip()),
        ]
    end = 0
    while _FILE_OPENING.match(text, end) and (closing := text.find("</file>", end)) > 0:
        end = closing + len("</file>")
        end += text.startswith("\n", end)
    return [*attached_files(text[:end]), UserMessage(text[end:].lstrip("\n"))] if end else [UserMessage(text)]


def _assistant(raw: dict[str, Any], content: Content, calls: Calls) -> Message:
    message = AssistantMessage(content.text, images=content.images, thinking=content.thinking)
    message.calls = tuple(
        calls.add(as_text(block.get("id")), as_text(block.get("name")), as_mapping(block.get("arguments")))
        for block in as_list(raw.get("content"))
        if isinstance(block, dict) and block.get("type") == "toolCall"
    )
    usage = as_mapping(raw.get("usage"))
    message.interrupted = raw.get("stopReason") in ("aborted", "error", "length")
    message.input_tokens = sum(as_int(usage.get(key)) or 0 for key in ("input", "cacheRead", "cacheWrite"))
    message.output_tokens = as_int(usage.get("output")) or 0
    return message


def _subagents_work(raw: dict[str, Any], calls: Calls) -> list[Message]:
    """Pi's sub-agent extensions keep each agent's messages in the result's details."""
    call = calls.get(as_text(raw.get("toolCallId")))
    if not call or call.kind is not Kind.AGENT:
        return []
    work: list[Message] = []
    for rank, run in enumerate(map(as_mapping, as_list(as_mapping(raw.get("details")).get("results")))):
        own = calls.apart()
        plain = (
            {k: v for k, v in as_mapping(m).items() if k != "details"} for m in as_list(run.get("messages"))
        )
        said = [message for entry in plain for message in _unstamped(entry, own)]
        agent = as_text(run.get("agent")) or "sub-agent"
        for made, result in changes_made(said):
            made.id = f"{call.id}/{rank}/{made.id}"
            work += unseen_pair(made, result, agent)
    return work


READER = PiReader()
