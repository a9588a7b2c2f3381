"""Codex: the lines of a rollout file. They wrap OpenAI's Responses items."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, as_timestamp
from compactd.conversation.markers import is_own_summary
from compactd.conversation.model import (
    HostMessage,
    Message,
    SummaryMessage,
    ToolResult,
    Transcript,
    UserMessage,
)
from compactd.errors import Warnings
from compactd.hosts.codex import rollouts
from compactd.hosts.codex import user_text as codex_text
from compactd.hosts.codex.events import tool_event
from compactd.hosts.codex.lines import FROM_PARENT, JOB_END, RESUMED, Rollout, item_of
from compactd.hosts.codex.scripts import Scripts
from compactd.hosts.codex.subagents import subagents
from compactd.hosts.codex.tools import TOOLS
from compactd.hosts.openai.reader import QUIET_ITEMS, item_messages
from compactd.hosts.reading import added
from compactd.hosts.reading.base import Context, Reader, Subagent, compaction_at, stamped, unknown_lines
from compactd.hosts.reading.content import Content, read_content, role_of
from compactd.hosts.reading.results import Calls, unseen_pair
from compactd.hosts.reading.user_text import injected, tagged, user_messages
from compactd.patterns import lazy_pattern
from compactd.text import Json

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ENDING_CHARS = 1_000
_AGENT_MESSAGE = lazy_pattern(r"Message Type: (\w+)\n(?:[^\n]*+\n){0,5}?Payload:\n?")


class CodexReader(Reader):
    name = "codex"
    tools = TOOLS
    quiet_types = (*QUIET_ITEMS, "compacted")

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(entry.get("type") in _LINES and "payload" in entry for entry in entries)

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        lines = [as_mapping(entry) for entry in entries]
        transcript = Transcript(self.name, end_index=len(entries), unknown=unknown_lines(lines, _LINES))
        rollout = Rollout(transcript)
        for index, line in enumerate(lines):
            rollout.add(index, line)
        for position, record in enumerate(transcript.records):
            if as_mapping(record.raw).get("type") == "compacted":
                transcript.compaction = compaction_at(position, as_text(item_of(record.raw).get("message")))
        return transcript

    def convert(self, raws: Sequence[Json], context: Context) -> list[list[Message]]:
        calls, scripts = Calls(self.tools, context.tools, context.directory), Scripts()
        return [
            stamped(_messages(raw, calls, scripts), as_timestamp(raw.get("timestamp")))
            for raw in map(as_mapping, raws)
        ]

    def with_history(self, path: Path, entries: list[Json], warnings: Warnings) -> list[Json]:
        return rollouts.with_earlier_history(path, entries, warnings)

    def subagents(self, path: Path, entries: list[Json], *, is_main: bool) -> list[Subagent]:
        return subagents(path, entries)

    def call_ids(self, entry: dict[str, Any]) -> Iterable[Json]:
        payload = as_mapping(entry.get("payload"))
        return payload.get("call_id"), as_mapping(payload.get("item")).get("id")


def _messages(raw: dict[str, Any], calls: Calls, scripts: Scripts) -> list[Message]:
    item, kind = item_of(raw), raw.get("type")
    if added.KIND in raw:
        if raw[added.KIND] == RESUMED:
            pairs = [as_list(pair) for pair in as_list(raw.get("done"))]
            done = [(as_text(pair[0]), as_text(pair[-1])) for pair in pairs if pair]
            scripts.resume(as_text(raw.get("of")), as_text(raw.get("text")), done)
        return added.messages(raw, calls)
    if kind in ("event_msg", JOB_END):
        return _event(item, kind == JOB_END, calls, scripts)
    if kind == "compacted":
        # A summary that OpenAI's servers wrote is encrypted, and leaves this empty.
        summary = as_text(item.get("message"))
        return [SummaryMessage(summary)] if summary else []
    if item.get("type") == "agent_message":
        return _from_agent(as_text(item.get("author")), read_content(item.get("content")).text)
    match role_of(item):
        case "user":
            return _user(raw, item, calls)
        case "developer" if is_own_summary((text := read_content(item.get("content")).text)[-_ENDING_CHARS:]):
            # What the hook gave it. As a message, it would be found, and not forgotten, beside its originals.
            return [SummaryMessage(text)]
        case "developer":
            # Unlike a system prompt, these are part of the history.
            return injected(read_content(item.get("content")).texts)
        case "assistant" if as_mapping(raw.get("metadata")).get("compaction_output"):
            # It is no reply, and the next line has it as a summary.
            return injected(read_content(item.get("content")).texts)
    return item_messages(item, calls, scripts)


def _event(payload: dict[str, Any], ends_job: bool, calls: Calls, scripts: Scripts) -> list[Message]:
    if not (event := tool_event(payload)):
        return []
    result = event.result()
    if ends_job:
        scripts.note_event("write_stdin", event.process)
        result.ends_job, result.unseen = event.process, True
        return [result]
    scripts.note_event(event.name, event.command)
    pair = unseen_pair(calls.add(event.id, event.name, event.arguments()), result)
    return pair[:1] + calls.finish(result)


def _from_agent(author: str, text: str) -> list[Message]:
    header = _AGENT_MESSAGE.match(text)
    words = text[header.end() :] if header else text
    if header and header[1] == "FINAL_ANSWER":
        return [ToolResult(words, ends_job=author, failed=words.startswith("Agent errored"))]
    return [HostMessage(words, sender=author or "another agent")]


def _user(raw: dict[str, Any], item: dict[str, Any], calls: Calls) -> list[Message]:
    content = read_content(item.get("content"))
    if content.text.startswith("<user_shell_command>") and "<result>" in content.text:
        call_id = f"user-command-{as_text(raw.get('timestamp'))}"
        command = tagged(content.text.partition("<result>")[0], "command")
        result = calls.result(call_id, Content([tagged(content.text, "result") + "\n"]))
        return calls.run_by_user(call_id, command, result)
    about = as_mapping(item.get("internal_chat_message_metadata_passthrough"))
    kinds = zip(as_list(item.get("content")), as_list(about.get("content_item_kinds")), strict=False)
    by_text = {as_text(as_mapping(block).get("text")): as_text(kind) for block, kind in kinds}
    messages = user_messages(content, partial(_split, by_text))
    if not raw.get(FROM_PARENT):
        return messages
    return [
        HostMessage(each.text, sender="the parent agent") if isinstance(each, UserMessage) else each
        for each in messages
    ]


def _split(kinds: dict[str, str], text: str) -> list[Message]:
    """Newer releases say of each block where it came from."""
    kind = kinds.get(text, "")
    if kind in ("", "unknown") or kind.startswith("user."):
        return codex_text.split(text, is_sent_by_user=kind == "user.text")
    return codex_text.split_hosts(text)


READER = CodexReader()
