"""Gemini CLI: the lines of a session's file, or the single object of an older one."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_int, as_list, as_mapping, as_text, as_timestamp
from compactd.conversation.model import AssistantMessage, Call, Message, Record, SummaryMessage, Transcript
from compactd.errors import Warnings
from compactd.hosts.gemini import project_of
from compactd.hosts.gemini.history import FROM_HOST, SUMMARY, ChatHistory
from compactd.hosts.gemini.tools import TOOLS, result_messages
from compactd.hosts.gemini.user_text import is_hosts, split, users_command, without_our_text
from compactd.hosts.reading import added
from compactd.hosts.reading.base import SAFE_NAME, Context, Reader, Subagent, compaction_at, stamped
from compactd.hosts.reading.entries import stamp_of
from compactd.hosts.reading.parts import ACKNOWLEDGEMENT, prompt_messages, read_parts
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected
from compactd.patterns import lazy_pattern
from compactd.text import Json

# These are shown to the user, and not to the model.
_NOTICES = ("info", "error", "warning")
_WORKSPACE = lazy_pattern(r"\*\*Workspace Directories:\*\*\n +- ([^\n]+)|working in the directory: ([^\n]+)")
_PLACEHOLDERS = (ACKNOWLEDGEMENT, "[The previous response was interrupted before it completed.]")


class GeminiReader(Reader):
    name = "gemini"
    tools = TOOLS
    quiet_types = ("gemini",)
    edits_last_record = True

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(entry.get("type") == "gemini" or "projectHash" in entry for entry in entries)

    def exported(self, document: dict[str, Any]) -> list[Json] | None:
        header = {key: value for key, value in document.items() if key != "messages"}
        return [header, *document["messages"]] if "projectHash" in document else None

    def with_history(self, path: Path, entries: list[Json], warnings: Warnings) -> list[Json]:
        header, project = as_mapping(entries[0]), project_of(path)
        is_header = project and "projectHash" in header
        return [header | {"directories": [project]}, *entries[1:]] if is_header else entries

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        history, lines = ChatHistory(), list(map(as_mapping, entries))
        for index, (line, following) in enumerate(pairwise([*lines, {}])):
            history.add(index, line, following)
        header = next((line for line in lines if "projectHash" in line), {})
        transcript = Transcript(self.name, end_index=len(entries), directory=_directory(header, history))
        transcript.session_id = as_text(header.get("sessionId")) or None
        records, positions = transcript.records, dict[str, int]()
        if transcript.directory:
            records.append(added.place(0, transcript.directory, timestamp=header.get("startTime")))
        answered: set[str] = set()
        for name, (index, entry) in history.messages.items():
            positions[name] = len(records)
            if SUMMARY in entry:
                summary = read_parts(entry.get("content")).content.text
                kept = positions.get(history.first_kept.get(name, ""))
                transcript.compaction = compaction_at(len(records), summary, kept)
            answered.update(as_text(call.get("id")) for call in _tool_calls(entry) if call.get("result"))
            if entry.get("type") not in _NOTICES and not _only_repeats(entry, answered):
                raw = without_our_text(entry) if transcript.compaction else entry
                records.append(Record(raw, [], index, as_text(entry.get("id")) or None))
        return transcript

    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        return self.convert_each(raws, context, partial(_messages, {}))

    def subagents(self, path: Path, entries: list[Json], *, is_main: bool) -> list[Subagent]:
        folder = path.parent if is_main else path.parent.parent
        session = as_text(as_mapping(entries[0]).get("sessionId")) if entries else ""
        started = {
            agent: call
            for entry in entries
            for call in _tool_calls(as_mapping(entry))
            if SAFE_NAME.fullmatch(agent := as_text(call.get("agentId"))) and SAFE_NAME.fullmatch(session)
        }
        files = {agent: folder / session / f"{agent}.jsonl" for agent in started}
        return [
            Subagent(_agent_name(started[agent]) or agent, file, as_text(started[agent].get("id")), stamp)
            for agent, file in files.items()
            if (stamp := stamp_of(file))
        ]

    def call_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        return (call.get("id") for call in _tool_calls(entry))


def _agent_name(call: dict[str, Any]) -> str:
    return as_text(as_mapping(call.get("args")).get("agent_name"))


def _tool_calls(entry: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(as_mapping, as_list(entry.get("toolCalls"))))


def _directory(header: dict[str, Any], history: ChatHistory) -> str:
    if listed := as_list(header.get("directories")):
        return as_text(listed[0])
    for _, first in history.messages.values():
        text = read_parts(first.get("content")).content.text
        found = (
            _WORKSPACE.search(text) if text.startswith(("<session_context>", "This is the Gemini")) else None
        )
        return found[1] or found[2] if found else ""
    return ""


def _only_repeats(entry: dict[str, Any], answered: set[str]) -> bool:
    """A result is written beside its call, and again as the user's message."""
    parts = read_parts(entry.get("content"))
    ids = {as_text(response.get("id")) for response in parts.responses}
    return bool(ids) and ids <= answered and not parts.content.texts


def _messages(waiting: dict[str, Call], raw: dict[str, Any], calls: Calls) -> list[Message]:
    """`waiting` has the calls that have no result yet."""
    read = {"gemini": _reply, "user": _prompt}.get(as_text(raw.get("type")))
    return stamped(read(raw, calls, waiting), as_timestamp(raw.get("timestamp"))) if read else []


def _reply(raw: dict[str, Any], calls: Calls, waiting: dict[str, Call]) -> list[Message]:
    parts, tokens = read_parts(raw.get("content")), as_mapping(raw.get("tokens"))
    if parts.content.text in _PLACEHOLDERS and not raw.get("model"):
        return injected(parts.content.texts)
    made, results = [], []
    for record in _tool_calls(raw) or parts.calls:
        name, arguments = as_text(record.get("name")), as_mapping(record.get("args"))
        made.append(call := calls.add(as_text(record.get("id")), name, arguments))
        if record.get("result"):
            results += result_messages(call, record, calls)
        else:
            waiting[call.id] = call
    thoughts = (as_text(as_mapping(each).get("description")) for each in as_list(raw.get("thoughts")))
    reply = AssistantMessage(
        "".join(parts.content.texts),
        calls=tuple(made),
        thinking=parts.content.thinking or "\n".join(thoughts),
        input_tokens=as_int(tokens.get("input")) or 0,
        output_tokens=as_int(tokens.get("output")) or 0,
    )
    return [reply, *results]


def _prompt(raw: dict[str, Any], calls: Calls, waiting: dict[str, Call]) -> list[Message]:
    content, _, responses = read_parts(raw.get("content"))
    if SUMMARY in raw:
        return [SummaryMessage(content.text)]
    if FROM_HOST in raw or (is_hosts(content.text) and not responses):
        return injected(content.texts)
    if not responses:
        shown = read_parts(raw.get("displayContent")).content.text
        ran = users_command(content.text, as_text(raw.get("id")), calls)
        return ran or prompt_messages(content, shown, split)
    messages = []
    for response in responses:
        if call := waiting.pop(as_text(response.get("id")), None):
            messages += result_messages(call, {"result": {"functionResponse": response}}, calls)
    # Beside results, only a steering hint is the user's.
    for text in content.texts:
        messages += split(text) if text.startswith("User ") and "<user_input>" in text else injected([text])
    return messages


READER = GeminiReader()
