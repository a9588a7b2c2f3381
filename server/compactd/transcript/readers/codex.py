"""Codex: the lines of a rollout file. They wrap OpenAI's Responses items."""

from collections.abc import Sequence
from typing import Any

from compactd.errors import Warnings
from compactd.text import Json
from compactd.transcript.loose import as_int, as_list, as_mapping, as_text, as_timestamp
from compactd.transcript.model import HostMessage, Message, Record, SummaryMessage, Transcript, UserMessage
from compactd.transcript.readers.base import compaction_at, stamped
from compactd.transcript.readers.content import Content, read_content
from compactd.transcript.readers.openai import item_messages
from compactd.transcript.readers.results import Calls
from compactd.transcript.readers.user_text import injected, tagged, user_messages

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")


class CodexReader:
    name = "codex"

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any(entry.get("type") in _LINES and "payload" in entry for entry in entries)

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        transcript = Transcript(self.name, end_index=len(entries))
        records = transcript.records
        for index, entry in enumerate(map(as_mapping, entries)):
            payload = as_mapping(entry.get("payload"))
            if entry.get("type") == "session_meta":
                # A fork's file goes on with its parent's header.
                transcript.session_id = transcript.session_id or as_text(payload.get("id")) or None
            elif entry.get("type") == "compacted":
                # Its history repeats earlier items, unless the file begins here.
                opens_file = transcript.session_id and not records
                kept = as_list(payload.get("replacement_history")) if opens_file else []
                records += [Record(raw, [], index) for raw in (entry, *kept)]
            elif payload.get("type") == "thread_rolled_back":
                _roll_back(records, as_int(payload.get("num_turns")) or 0)
            # Events only repeat the items. The earliest files hold bare items.
            elif entry.get("type") == "response_item" or ("type" in entry and "payload" not in entry):
                records.append(Record(entry, [], index))
        for position, record in enumerate(records):
            if as_mapping(record.raw).get("type") == "compacted":
                transcript.compaction = compaction_at(position, as_text(_item(record.raw).get("message")))
        return transcript

    def convert(self, raws: Sequence[Json]) -> list[list[Message]]:
        calls = Calls()
        return [
            stamped(_messages(raw, calls), as_timestamp(raw.get("timestamp")))
            for raw in map(as_mapping, raws)
        ]


def _item(raw: Json) -> dict[str, Any]:
    return as_mapping(as_mapping(raw).get("payload", raw))


def _roll_back(records: list[Record], turns: int) -> None:
    """Drop the last `turns` requests, with all that followed them."""
    while turns > 0 and records:
        item = _item(records.pop().raw)
        said = user_messages(read_content(item.get("content"))) if item.get("role") == "user" else []
        turns -= any(isinstance(message, UserMessage) for message in said)


def _messages(raw: dict[str, Any], calls: Calls) -> list[Message]:
    item = _item(raw)
    if raw.get("type") == "compacted":
        # A summary that OpenAI's servers wrote is encrypted, and leaves this empty.
        summary = as_text(item.get("message"))
        return [SummaryMessage(summary)] if summary else []
    content = read_content(item.get("content"))
    if item.get("role") == "developer":
        # Unlike a system prompt, these are part of the history.
        return injected(content.texts)
    if item.get("role") == "user" and content.text.startswith("<user_shell_command>"):
        command = tagged(content.text.partition("<result>")[0], "command")
        call = calls.add(f"user-command-{as_text(raw.get('timestamp'))}", "shell", {"command": command})
        result = calls.result(call.id, Content([tagged(content.text, "result") + "\n"]))
        return [HostMessage(calls=(call,)), result]
    return item_messages(item, calls)
