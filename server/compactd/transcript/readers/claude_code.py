"""Claude Code: the lines of a session file, or the messages that its SDK streams."""

from collections.abc import Sequence
from typing import Any

from compactd.errors import Warnings
from compactd.text import Json
from compactd.transcript.loose import as_mapping, as_text, as_timestamp, first_text
from compactd.transcript.model import (
    AssistantMessage,
    HostMessage,
    Message,
    Record,
    SummaryMessage,
    ToolResult,
    Transcript,
    UserMessage,
)
from compactd.transcript.readers.anthropic import assistant_messages, tool_results
from compactd.transcript.readers.base import compaction_at, stamped
from compactd.transcript.readers.claude_code_branch import is_subagents, relayed, spoken_indexes
from compactd.transcript.readers.content import Content, read_content
from compactd.transcript.readers.results import Calls, answers
from compactd.transcript.readers.user_text import injected, tagged, user_messages

_REASON = "To tell you how to proceed, the user said:\n"
_AFTER_REASON = "\n\nNote: The user's next message may contain"


class ClaudeCodeReader:
    name = "claude-code"

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(
            (entry.get("type") in ("user", "assistant") and isinstance(entry.get("message"), dict))
            or "parentUuid" in entry
            for entry in entries
        )

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        objects = [as_mapping(entry) for entry in entries]
        transcript = Transcript(self.name, end_index=len(entries))
        for position, index in enumerate(spoken_indexes(objects, warnings)):
            entry = objects[index]
            transcript.records.append(Record(entry, [], index, as_text(entry.get("uuid")) or None))
            # A resumed session starts with copies of the earlier one's lines, so the last id counts.
            transcript.session_id = first_text(entry, "sessionId", "session_id") or transcript.session_id
            if entry.get("isCompactSummary"):
                summary = read_content(as_mapping(entry.get("message")).get("content")).text
                transcript.compaction = compaction_at(position, summary)
        agents = {as_text(record.raw.get("agentId")) for record in transcript.records}
        if transcript.session_id and len(agents) == 1 and (agent := agents.pop()):
            # A sub-agent's own file carries its parent's session id.
            transcript.session_id += f"-{agent}"
        return transcript

    def convert(self, raws: Sequence[Json]) -> list[list[Message]]:
        calls = Calls()
        return [
            stamped(_messages(raw, calls), as_timestamp(raw.get("timestamp")))
            for raw in map(as_mapping, raws)
        ]


def _messages(raw: dict[str, Any], calls: Calls) -> list[Message]:
    entry = relayed(raw)
    message = as_mapping(entry.get("message"))
    match entry.get("type"):
        case "assistant" if entry.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return injected(read_content(message.get("content")).texts)
        case "assistant":
            messages = assistant_messages(message, calls)
            for said in messages if is_subagents(raw) else ():
                if isinstance(said, AssistantMessage):
                    # Its counts are of another context.
                    said.input_tokens = said.output_tokens = 0
            return messages
        case "user" if is_subagents(raw):
            prompt = read_content(message.get("content"))
            return [*tool_results(message, calls, always_flagged=True), *injected(prompt.texts)]
        case "user":
            return _user(entry, message, calls)
        case "attachment":
            return _attachment(as_mapping(entry.get("attachment")))
        case "queue-operation":
            return user_messages(read_content(entry.get("content")))
    return []


def _user(entry: dict[str, Any], message: dict[str, Any], calls: Calls) -> list[Message]:
    content = read_content(message.get("content"))
    if entry.get("isCompactSummary"):
        return [SummaryMessage(content.text)]
    results = tool_results(message, calls, always_flagged=True)
    messages = [*results, *(said for result in results for said in _said_through_tool(result, entry, calls))]
    if not _is_typed(entry):
        return messages + injected(content.texts)
    return messages + (_user_command(entry, content.text, calls) or user_messages(content))


def _is_typed(entry: dict[str, Any]) -> bool:
    if origin := as_mapping(entry.get("origin")).get("kind"):
        return bool(origin == "human")
    return not (entry.get("isMeta") or entry.get("isSynthetic") or entry.get("isVisibleInTranscriptOnly"))


def _said_through_tool(result: ToolResult, entry: dict[str, Any], calls: Calls) -> list[Message]:
    """The user's answers to a question, or reason for refusing a call."""
    call = calls.get(result.call_id)
    # An MCP server's output is not Claude Code's, and could imitate it.
    if not call or call.name.startswith("mcp__"):
        return []
    details = as_mapping(entry.get("toolUseResult"))
    if call.name == "AskUserQuestion" and not result.failed:
        return answers(as_mapping(details.get("answers")).items())
    if call.name == "ExitPlanMode":
        # The user may have edited the plan before approving it.
        call.proposal = as_text(details.get("plan")) or call.proposal
    if result.refused and call.name != "AskUserQuestion":
        reason = result.text.partition(_REASON)[2].partition(_AFTER_REASON)[0].strip()
        return [UserMessage(reason)] if reason else []
    return []


def _user_command(entry: dict[str, Any], text: str, calls: Calls) -> list[Message]:
    """A command that the user ran with `!`. Its output is the line's child."""
    if text.startswith("<bash-input>"):
        call = calls.add(as_text(entry.get("uuid")), "Bash", {"command": tagged(text, "bash-input")})
        return [HostMessage(calls=(call,))]
    if text.startswith("<bash-stdout>") and calls.get(parent := as_text(entry.get("parentUuid"))):
        outputs = [output for tag in ("bash-stdout", "bash-stderr") if (output := tagged(text, tag))]
        return [calls.result(parent, Content(outputs))]
    return []


def _attachment(attachment: dict[str, Any]) -> list[Message]:
    content = read_content(attachment.get("prompt"))
    if attachment.get("commandMode", "prompt") == "prompt" and _is_typed(attachment):
        return user_messages(content)
    return injected(content.texts)
