"""Claude Code: the lines of a session file, the messages that its SDK streams, or a mod's messages."""

import html
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, as_timestamp, first_text
from compactd.conversation.markers import is_own_summary
from compactd.conversation.model import (
    AssistantMessage,
    HostMessage,
    Message,
    Record,
    SummaryMessage,
    Transcript,
)
from compactd.conversation.paths import within
from compactd.errors import Warnings
from compactd.hosts.anthropic.reader import assistant_messages, blocks_of, tool_results
from compactd.hosts.claude_code import side_files, subagent_session
from compactd.hosts.claude_code.branch import active_lines, is_subagents, relayed, text_of
from compactd.hosts.claude_code.carried import carried_text, session_lines, summary_in
from compactd.hosts.claude_code.tools import TOOLS
from compactd.hosts.claude_code.user_text import split, split_hosts
from compactd.hosts.reading import added
from compactd.hosts.reading.base import (
    Context,
    Reader,
    StoredOutput,
    Subagent,
    compaction_at,
    stamped,
    unknown_lines,
)
from compactd.hosts.reading.content import Content, read_content
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import SUMMARY_OPENINGS, injected, tagged, user_messages
from compactd.text import Json

_LINES = ("user", "assistant", "system", "progress", "attachment", "result", "stream_event")
# A prompt that came from a person or a program has one of these.
_PROMPT_MARKS = ("promptSource", "permissionMode", "origin")
_OWN_ORIGINS = ("", "human", "auto-continuation", "task-notification")
_BOUNDARY = "boundary"


class ClaudeCodeReader(Reader):
    name = "claude-code"
    tools = TOOLS
    quiet_types = ("attachment", "queue-operation", "progress")

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(
            (entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict))
            or "parentUuid" in entry
            or _is_mods(entry)
            for entry in entries
        )

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        lines = [_as_line(as_mapping(entry)) for entry in entries]
        # Lines with no id, such as its log of requests, are no part of the conversation.
        unknown = unknown_lines((line for line in lines if "uuid" in line), _LINES)
        transcript = Transcript(self.name, end_index=len(entries), unknown=unknown)
        records, branch = transcript.records, active_lines(lines)
        for index in branch.indexes:
            line = lines[index]
            if index in branch.summaries:
                if not line.get("isCompactSummary") and line.get("rowSource") != "hook":
                    records.append(added.record(_BOUNDARY, index, id=f"before {line.get('uuid')}"))
                first_kept = bisect_left(records, branch.summaries[index], key=lambda record: record.index)
                first_kept = len(records) if branch.summaries[index] == index else first_kept
                transcript.compaction = compaction_at(len(records), text_of(line), first_kept)
            entry_id = branch.new_ids.get(index) or as_text(line.get("uuid"))
            records.append(Record(entries[index], [], index, entry_id or None))
        spoken = [lines[index] for index in branch.indexes]
        # A resumed session starts with copies of the earlier one's lines, so the last id counts.
        ids = (first_text(line, "sessionId", "session_id") for line in reversed(spoken))
        transcript.session_id = next(filter(None, ids), None)
        transcript.directory = next(filter(None, (as_text(line.get("cwd")) for line in spoken)), "")
        agent = as_text(spoken[0].get("agentId")) if spoken else ""
        if transcript.session_id and agent and all(line.get("agentId") == agent for line in spoken):
            # A sub-agent's own file carries its parent's session id.
            transcript.session_id = subagent_session(transcript.session_id, agent)
        return transcript

    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        # Where a mod's summary can stand: after a compaction's boundary, and first, if that is out of sight.
        places = {id(b) for a, b in pairwise(raws) if as_mapping(a).get(added.KIND) == _BOUNDARY}
        places.update(
            id(raw) for raw in raws[:1] if not any(mark in as_mapping(raw) for mark in _PROMPT_MARKS)
        )
        return self.convert_each(
            raws, context, lambda raw, calls: _placed(_as_line(raw), calls, id(raw) in places)
        )

    def stored_outputs(self, path: Path, records: list[Record]) -> Iterable[StoredOutput]:
        return side_files.stored_outputs(path, records)

    def subagents(self, path: Path, entries: list[Json], *, is_main: bool) -> list[Subagent]:
        """All that a session's agents start, at any depth, is in one folder."""
        return side_files.subagents(path, entries) if is_main else []

    def carried(self, path: Path, first_kept_id: str | None, *, mid_turn: bool) -> str:
        return carried_text(session_lines(path), first_kept_id, mid_turn=mid_turn)

    def own_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        return [entry.get("uuid"), *self.call_ids(entry)]

    def call_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        return [block.get("id") for block in blocks_of(as_mapping(relayed(entry).get("message")))]

    def written_at(self, entry: dict[str, Any]) -> int | None:
        """A prompt that was queued bears an earlier time."""
        return None if entry.get("type") in ("attachment", "queue-operation") else super().written_at(entry)


def _is_mods(entry: dict[str, Any]) -> bool:
    return "role" in entry and ("toolUses" in entry or "toolResults" in entry)


def _as_line(entry: dict[str, Any]) -> dict[str, Any]:
    """A message that a mod is given, as the session file has it."""
    if "type" in entry or "role" not in entry:
        return entry
    results = [as_mapping(result) for result in as_list(entry.get("toolResults"))]
    blocks: list[Json] = [{"type": "text", "text": entry.get("text")}]
    for use in map(as_mapping, as_list(entry.get("toolUses"))):
        blocks.append(use | {"type": "tool_use", "id": use.get("tool_use_id"), "name": use.get("tool")})
    for result in results:
        outcome = {"content": result.get("text"), "is_error": result.get("isError")}
        blocks.append(result | outcome | {"type": "tool_result"})
    line = {"type": entry["role"], "uuid": entry.get("handle"), "message": {"content": blocks}}
    return line | {"toolUseResult": results[0].get("result")} if len(results) == 1 else line


def _placed(line: dict[str, Any], calls: Calls, follows_boundary: bool) -> list[Message]:
    directory = as_text(line.get("cwd"))
    if directory and directory != calls.directory:
        calls.directory = within("", directory)
    if is_subagents(line):
        return stamped(_subagents(line, calls), as_timestamp(line.get("timestamp")))
    messages = _messages(line, calls, follows_boundary)
    if directory:
        branch = added.branch_name(line.get("gitBranch"))
        for message in messages:
            message.directory, message.branch = calls.directory, branch
    return stamped(messages, as_timestamp(line.get("timestamp")))


def _subagents(line: dict[str, Any], calls: Calls) -> list[Message]:
    entry = relayed(line)
    message = as_mapping(entry.get("message"))
    if entry.get("type") == "user":
        prompt = read_content(message.get("content"))
        messages = [*tool_results(message, calls, entry), *injected(prompt.texts)]
    else:
        messages = _messages(entry, calls, False)
    # Only in its own file are these the messages of the context.
    if line.get("type") == "progress" or not (line.get("isSidechain") and line.get("agentId")):
        agent = first_text(
            as_mapping(line.get("data")) | line, "agentId", "parent_tool_use_id", "parentToolUseID"
        )
        for said in messages:
            said.unseen, said.agent = True, agent or "sub-agent"
            if isinstance(said, AssistantMessage):
                said.input_tokens = said.output_tokens = 0
    return messages


def _messages(line: dict[str, Any], calls: Calls, follows_boundary: bool) -> list[Message]:
    message = as_mapping(line.get("message"))
    match line.get("type"):
        case "assistant" if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return injected(read_content(message.get("content")).texts)
        case "assistant":
            return assistant_messages(message, calls)
        case "user":
            return _user(line, message, calls, follows_boundary)
        case "attachment":
            queued = as_mapping(line.get("attachment"))
            is_typed = queued.get("commandMode", "prompt") == "prompt" and _is_typed(queued)
            return _said(read_content(queued.get("prompt")), is_typed, _sender(queued))
        case "queue-operation":
            content = read_content(line.get("content"))
            return _said(content, not content.text.startswith("<channel "))
    return []


def _user(
    line: dict[str, Any], message: dict[str, Any], calls: Calls, follows_boundary: bool
) -> list[Message]:
    content, results = read_content(message.get("content")), tool_results(message, calls, line)
    if not (content.texts or content.images or content.attachments):
        return results
    text = content.text
    is_mods_summary = (follows_boundary or line.get("rowSource") == "hook") and is_own_summary(text)
    # Outside a session file nothing marks Claude Code's own summary.
    is_unmarked = not line.get("parentUuid") and text.startswith(SUMMARY_OPENINGS[0])
    if is_mods_summary:
        return [SummaryMessage(summary_in(text))]
    if line.get("isCompactSummary") or is_unmarked:
        return [SummaryMessage(text)]
    return results + (_user_command(line, text, calls) or _said(content, _is_typed(line), _sender(line)))


def _said(content: Content, is_typed: bool, sender: str = "") -> list[Message]:
    if is_typed:
        return user_messages(content, split)
    return [message for text in content.texts for message in split_hosts(text, sender)]


def _sender(line: dict[str, Any]) -> str:
    """Of a prompt from outside. What Claude Code tells itself has none."""
    origin = as_mapping(line.get("origin"))
    kind = as_text(origin.get("kind"))
    return "" if kind in _OWN_ORIGINS else first_text(origin, "name", "from", "server") or kind


def _is_typed(line: dict[str, Any]) -> bool:
    if origin := as_mapping(line.get("origin")).get("kind"):
        return bool(origin == "human")
    if line.get("promptSource") == "system" or line.get("rowSource") in ("harness", "hook"):
        return False
    return not (line.get("isMeta") or line.get("isSynthetic") or line.get("isVisibleInTranscriptOnly"))


def _user_command(line: dict[str, Any], text: str, calls: Calls) -> list[Message]:
    """A command that the user ran with `!`. Its output is the line's child."""
    if text.startswith("<bash-input>") and text.endswith("</bash-input>"):
        call = calls.add(as_text(line.get("uuid")), "Bash", {"command": tagged(text, "bash-input")})
        return [HostMessage(calls=(call,))]
    if text.startswith("<bash-stdout>") and calls.get(parent := as_text(line.get("parentUuid"))):
        outputs = [
            html.unescape(each) for tag in ("bash-stdout", "bash-stderr") if (each := tagged(text, tag))
        ]
        return calls.finish(calls.result(parent, Content(outputs)))
    return []


READER = ClaudeCodeReader()
