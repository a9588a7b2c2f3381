"""Qwen Code: the lines of a session's file. Each names its parent, so a rewind starts a branch."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_int, as_list, as_mapping, as_text, as_timestamp
from compactd.conversation.markers import is_own_summary
from compactd.conversation.model import (
    AssistantMessage,
    HostMessage,
    Message,
    Record,
    SummaryMessage,
    Transcript,
    UserMessage,
)
from compactd.conversation.paths import within
from compactd.errors import Warnings
from compactd.hosts.qwen.tools import TOOLS, add_call, notification_messages, result_messages
from compactd.hosts.reading import added
from compactd.hosts.reading.base import (
    SAFE_NAME,
    Context,
    Reader,
    Subagent,
    active_branch,
    compaction_at,
    stamped,
    unknown_lines,
)
from compactd.hosts.reading.entries import stamp_of
from compactd.hosts.reading.parts import ACKNOWLEDGEMENT, Parts, prompt_messages, read_parts
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected, leading_blocks, without_reminders
from compactd.text import Json

_SPOKEN = ("user", "assistant", "tool_result")
_TYPED = (None, "mid_turn_user_message", "realtime_message")
_MID_TURN = "\n[User message received during tool execution]: "
_AFTER_SUMMARY = "\n\nResume the prior task using the summary above."


class QwenReader(Reader):
    name = "qwen"
    tools = TOOLS

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any("parentUuid" in entry and "parts" in as_mapping(entry.get("message")) for entry in entries)

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        lines = list(map(as_mapping, entries))
        transcript = Transcript(self.name, end_index=len(entries), unknown=unknown_lines(lines, _SPOKEN))
        links = {
            index: (name, as_text(line.get("parentUuid")) or None)
            for index, line in enumerate(lines)
            if (name := as_text(line.get("uuid")))
        }
        command, summary = "", ""
        for index in active_branch(links):
            line = lines[index]
            payload = as_mapping(line.get("systemPayload"))
            transcript.session_id = as_text(line.get("sessionId")) or transcript.session_id
            transcript.directory = transcript.directory or as_text(line.get("cwd"))
            if line.get("subtype") == "slash_command" and payload.get("phase") == "invocation":
                command = as_text(payload.get("rawCommand")) if payload.get("sentToModel") else ""
            # Clearing old results is recorded as a compaction too, and keeps the last summary.
            if (written := _summary(line)) and written != summary:
                transcript.compaction = compaction_at(len(transcript.records), summary := written)
            elif line.get("type") not in _SPOKEN:
                continue
            if command and line.get("type") == "user":
                # What follows a command is the text that it stands for.
                line = line | {"systemPayload": payload | {"displayText": command}}
            if is_own_summary(as_text(payload.get("hookContext"))):
                line = _without_hooks_text(line)
            command = ""
            transcript.records.append(Record(line, [], index, links[index][0]))
        return transcript

    def own_ids(self, entry: dict[str, Any]) -> list[Json]:
        return [entry.get("uuid")]

    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        return self.convert_each(raws, context, _located)

    def subagents(self, path: Path, entries: list[Json], *, is_main: bool) -> list[Subagent]:
        """All of a session's are in one folder, whoever started them. Their names end with the call's id."""
        session = as_text(as_mapping(entries[-1]).get("sessionId")) if entries and is_main else ""
        folder = path.parent.parent / "subagents" / session
        files = sorted(folder.glob("agent-*.jsonl")) if SAFE_NAME.fullmatch(session) else []
        calls = {as_text(call) for entry in entries for call in self.call_ids(as_mapping(entry)) if files}
        agents = []
        for file in files:
            words = file.stem.split("-")[1:]
            endings = ("-".join(words[start:]) for start in range(len(words)))
            launch = next((ending for ending in endings if ending in calls), "")
            agents.append(Subagent("-".join(words), file, launch, stamp_of(file)))
        return agents

    def call_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        return (call.get("id") for call in _parts(entry.get("message")).calls)


def _without_hooks_text(line: dict[str, Any]) -> dict[str, Any]:
    """What the hook added after a compaction only repeats older messages, and would outlive their erasure."""
    message = as_mapping(line.get("message"))
    parts = [
        part for part in as_list(message.get("parts")) if not _is_hooks(as_text(as_mapping(part).get("text")))
    ]
    return line | {
        "message": message | {"parts": parts},
        "systemPayload": line["systemPayload"] | {"hookContext": ""},
    }


def _is_hooks(text: str) -> bool:
    return text.startswith("<qwen:") and text.rstrip().endswith("-context>")


def _parts(message: Json) -> Parts:
    return read_parts(as_mapping(message).get("parts"))


def _summary(line: dict[str, Any]) -> str:
    history = as_list(as_mapping(line.get("systemPayload")).get("compressedHistory"))
    for before, reply in pairwise(history):
        if _parts(reply).content.text.startswith(ACKNOWLEDGEMENT):
            return _parts(before).content.text.partition(_AFTER_SUMMARY)[0]
    return ""


def _located(raw: dict[str, Any], calls: Calls) -> list[Message]:
    calls.directory = within("", as_text(raw.get("cwd"))) or calls.directory
    messages = stamped(_messages(raw, calls), as_timestamp(raw.get("timestamp")))
    for message in messages:
        message.directory, message.branch = calls.directory, added.branch_name(raw.get("gitBranch"))
    return messages


def _messages(raw: dict[str, Any], calls: Calls) -> list[Message]:
    content, made, responses = _parts(raw.get("message"))
    if raw.get("type") == "assistant":
        usage = as_mapping(raw.get("usageMetadata"))
        reply = AssistantMessage("".join(content.texts), thinking=content.thinking)
        reply.calls = tuple(add_call(call, calls) for call in made)
        reply.input_tokens = as_int(usage.get("promptTokenCount")) or 0
        reply.output_tokens = as_int(usage.get("candidatesTokenCount")) or 0
        return [reply]
    if raw.get("type") == "tool_result":
        about = as_mapping(raw.get("toolCallResult")) if len(responses) == 1 else {}
        results = [message for each in responses for message in result_messages(each, about, calls)]
        return results + injected(content.texts)
    if raw.get("type") != "user":
        return [SummaryMessage(summary)] if (summary := _summary(raw)) else []
    if raw.get("subtype") == "notification":
        return notification_messages(content.text)
    if raw.get("isSidechain"):
        return [HostMessage(content.text, sender="the parent agent")]
    if raw.get("subtype") not in _TYPED or raw.get("provenance") not in (None, "real_user"):
        return injected(content.texts)
    return prompt_messages(content, as_text(as_mapping(raw.get("systemPayload")).get("displayText")), _split)


def _split(text: str) -> list[Message]:
    if _is_hooks(text):
        return injected([text])
    blocks, rest = leading_blocks(text.removeprefix(_MID_TURN), lambda name, _: False)
    own, trailer = without_reminders(rest)
    return [*injected([*blocks, trailer]), UserMessage(own)]


READER = QwenReader()
