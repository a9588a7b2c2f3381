"""OpenCode: an export, or the `{info, parts}` messages that its API and plugins give."""

from collections.abc import Sequence
from typing import Any

from compactd.errors import Warnings
from compactd.text import Json
from compactd.transcript.loose import as_int, as_list, as_mapping, as_text, as_timestamp, first_text
from compactd.transcript.model import (
    AssistantMessage,
    Call,
    Kind,
    Message,
    Record,
    SummaryMessage,
    ToolResult,
    Transcript,
)
from compactd.transcript.readers.base import compaction_at, stamped
from compactd.transcript.readers.content import Content
from compactd.transcript.readers.results import answers, is_refusal
from compactd.transcript.readers.user_text import injected, user_messages
from compactd.transcript.tools import describe_call

_Part = dict[str, Any]


class OpenCodeReader:
    name = "opencode"

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        return any("parts" in entry and "role" in _info(entry) for entry in entries)

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        transcript = Transcript(self.name, end_index=len(entries))
        header = next((_info(entry) for entry in entries[:1] if "parts" not in as_mapping(entry)), {})
        # Messages that the user has undone stay in the session until the next prompt.
        undone = as_text(as_mapping(header.get("revert")).get("messageID"))
        positions: dict[str, int] = {}
        tail = ""
        for index, entry in enumerate(entries):
            info, position = _info(entry), len(transcript.records)
            if header and not index:
                continue
            if undone and info.get("id") == undone:
                break
            transcript.records.append(Record(entry, [], index, as_text(info.get("id")) or None))
            transcript.session_id = as_text(info.get("sessionID")) or transcript.session_id
            positions[as_text(info.get("id"))] = position
            for marker in _parts(entry, "compaction"):
                tail = as_text(marker.get("tail_start_id"))
            if _is_summary(info):
                first_kept = positions.get(tail) if tail else None
                transcript.compaction = compaction_at(position, _text(_parts(entry, "text")), first_kept)
        transcript.session_id = as_text(header.get("id")) or transcript.session_id
        return transcript

    def convert(self, raws: Sequence[Json]) -> list[list[Message]]:
        return [
            stamped(_messages(raw), as_timestamp(as_mapping(_info(raw).get("time")).get("created")))
            for raw in raws
        ]


def _info(raw: Json) -> dict[str, Any]:
    return as_mapping(as_mapping(raw).get("info"))


def _parts(raw: Json, *kinds: str) -> list[_Part]:
    parts = map(as_mapping, as_list(as_mapping(raw).get("parts")))
    return [part for part in parts if part.get("type") in kinds and not part.get("ignored")]


def _text(parts: list[_Part]) -> str:
    return "\n".join(filter(None, (as_text(part.get("text")) for part in parts)))


def _images(files: Json) -> int:
    return sum(as_text(as_mapping(file).get("mime")).startswith("image/") for file in as_list(files))


def _is_summary(info: dict[str, Any]) -> bool:
    # A user message's `summary` is an object, about its diffs.
    return info.get("summary") is True and not info.get("error")


def _messages(raw: Json) -> list[Message]:
    info = _info(raw)
    if info.get("role") == "user":
        texts = [(as_text(part.get("text")), bool(part.get("synthetic"))) for part in _parts(raw, "text")]
        typed = Content([text for text, synthetic in texts if not synthetic], _images(_parts(raw, "file")))
        return injected(text for text, synthetic in texts if synthetic) + user_messages(typed)
    if info.get("summary") is True:
        return [SummaryMessage(_text(_parts(raw, "text")))] if _is_summary(info) else []
    return _assistant(raw, info) if info.get("role") == "assistant" else []


def _assistant(raw: Json, info: dict[str, Any]) -> list[Message]:
    """One message holds calls with their results, and in early releases several steps."""
    steps: list[list[_Part]] = [[]]
    for part in _parts(raw, "text", "reasoning", "tool"):
        if part["type"] != "tool" and steps[-1] and steps[-1][-1]["type"] == "tool":
            steps.append([])
        steps[-1].append(part)
    messages = []
    for step in steps:
        texts, thoughts, tools = (
            [p for p in step if p["type"] == kind] for kind in ("text", "reasoning", "tool")
        )
        states = [as_mapping(part.get("state")) for part in tools]
        calls = tuple(
            describe_call(
                as_text(part.get("callID")), as_text(part.get("tool")), as_mapping(state.get("input"))
            )
            for part, state in zip(tools, states, strict=True)
        )
        reply = AssistantMessage(_text(texts), calls=calls, thinking=_text(thoughts))
        messages += [reply, *(said for pair in zip(calls, states, strict=True) for said in _result(*pair))]
    tokens = as_mapping(info.get("tokens"))
    cache = as_mapping(tokens.get("cache"))
    reply.interrupted = bool(info.get("error")) or info.get("finish") == "length"
    reply.input_tokens = sum(
        as_int(n) or 0 for n in (tokens.get("input"), cache.get("read"), cache.get("write"))
    )
    reply.output_tokens = sum(as_int(tokens.get(name)) or 0 for name in ("output", "reasoning"))
    return messages


def _result(call: Call, state: dict[str, Any]) -> list[Message]:
    if state.get("status") not in ("completed", "error"):
        return []
    text, metadata = first_text(state, "error", "output"), as_mapping(state.get("metadata"))
    result = ToolResult(text, call_id=call.id, images=_images(state.get("attachments")))
    result.exit_code = as_int(metadata.get("exit"))
    # A command that failed still counts as completed. One that was killed has a null code.
    result.failed = state["status"] == "error" or metadata.get("exit", 0) not in (0, "0")
    result.refused = result.failed and is_refusal(text)
    if call.kind is Kind.READ and "</path>\n<type>directory</type>" in text[:1_000]:
        call.reads = ()
    if call.name != "question":
        return [result]
    questions = [as_mapping(item).get("question") for item in as_list(call.arguments.get("questions"))]
    return [result, *answers(zip(questions, as_list(metadata.get("answers")), strict=False))]
