"""An OpenCode reply, which holds its calls together with their results, in either version."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from compactd.conversation.loose import as_int, as_list, as_mapping, as_text, first_text
from compactd.conversation.model import AssistantMessage, Call, Kind, Message, ToolResult, UserMessage
from compactd.conversation.tools.kinds import SHARED_TOOLS, tools_by_kind
from compactd.hosts.reading.content import Content
from compactd.hosts.reading.printed import results_of
from compactd.hosts.reading.results import Calls, is_refusal, unseen_pair
from compactd.hosts.reading.user_text import elements, tagged
from compactd.patterns import lazy_pattern

Part = dict[str, Any]

TOOLS = tools_by_kind({Kind.OTHER: "plan_enter plan_exit invalid"})

_ENDING = lazy_pattern(r"(?:\n+|\A)(?:Exited with code (-?\d{1,10})|Timed out before completion)\Z")
_ENDING_CHARS = 60
_STARTED = lazy_pattern(
    r"(?:Command moved to the background \(shell ID"
    r"|The subagent is working in the background \(sessionID): (\w+)"
)
_FEEDBACK = "The user rejected permission to use this specific tool call with the following feedback:"
_FOLDER = lazy_pattern(r"Read directory |<path>[^\n]*</path>\n<type>directory</type>")


class ToolOutcome(NamedTuple):
    content: Content
    is_error: bool
    # OpenCode's own record of it, which plugins are not given.
    metadata: dict[str, Any]


class ToolPart(NamedTuple):
    call: Call
    # None while it runs.
    outcome: ToolOutcome | None


def reply_messages(parts: Iterable[Part | ToolPart], about: dict[str, Any], calls: Calls) -> list[Message]:
    """In early releases, one message holds several steps."""
    steps: list[tuple[list[Part], list[ToolPart]]] = [([], [])]
    for part in parts:
        if isinstance(part, ToolPart):
            steps[-1][1].append(part)
        elif steps[-1][1]:
            steps.append(([part], []))
        else:
            steps[-1][0].append(part)
    messages: list[Message] = []
    for said, tools in steps:
        reply = AssistantMessage(text_of(said, "text"), thinking=text_of(said, "reasoning"))
        reply.calls = tuple(tool.call for tool in tools)
        messages.append(reply)
        for call, outcome in tools:
            messages += result_messages(call.id, outcome, calls) if outcome else []
    tokens = as_mapping(about.get("tokens"))
    cache = as_mapping(tokens.get("cache"))
    reply.interrupted = bool(about.get("error")) or about.get("finish") == "length"
    reply.input_tokens = sum(
        as_int(n) or 0 for n in (tokens.get("input"), cache.get("read"), cache.get("write"))
    )
    reply.output_tokens = sum(as_int(tokens.get(name)) or 0 for name in ("output", "reasoning"))
    return messages


def text_of(parts: list[Part], kind: str) -> str:
    return "\n".join(filter(None, (as_text(part.get("text")) for part in parts if part["type"] == kind)))


def result_messages(call_id: str, outcome: ToolOutcome, calls: Calls) -> list[Message]:
    content, is_error, metadata = outcome
    result, call = ToolResult(content.text, call_id=call_id, images=content.images), calls.get(call_id)
    result.failed, result.refused = is_error, is_error and is_refusal(result.text)
    kind = call.kind if call else None
    if kind is Kind.SHELL:
        read_ending(result, metadata)
    elif kind is Kind.AGENT and not is_error:
        reports = [report for _, report in elements(result.text, "subagent")[:1]]
        result.text = "".join(reports) or tagged(result.text, "task_result") or result.text
    elif call and kind is Kind.READ and _FOLDER.match(result.text[:1_000]):
        call.reads = ()
    started = _STARTED.match(result.text) if kind in (Kind.SHELL, Kind.AGENT) else None
    if metadata.get("status") == "running" or (started and not metadata):
        result.job = first_text(metadata, "shellID", "sessionID") or (started[1] if started else "")
        result.text = "".join(content.texts[:1]) if kind is Kind.SHELL else ""
    return [
        *_nested(call_id, metadata, content, calls),
        *calls.finish(result, metadata),
        *_reason(call, result),
    ]


def _reason(call: Call | None, result: ToolResult) -> list[Message]:
    """What the user typed on refusing a call. The error of an MCP server's tool may be anyone's words."""
    is_hosts = (
        call and result.refused and (call.name in SHARED_TOOLS or call.name in ("task", "list", "patch"))
    )
    reason = (
        result.text.removeprefix(_FEEDBACK).strip() if is_hosts and result.text.startswith(_FEEDBACK) else ""
    )
    return [UserMessage(reason)] if reason else []


def read_ending(result: ToolResult, metadata: dict[str, Any]) -> None:
    """A command that failed still counts as completed. One that was killed has a null code."""
    ending = _ENDING.search(result.text, max(0, len(result.text) - _ENDING_CHARS))
    result.exit_code = as_int(metadata.get("exit"))
    if ending and result.exit_code != 0:
        result.failed = True
        if ending[1]:
            result.text, result.exit_code = result.text[: ending.start()], int(ending[1])
    result.failed |= metadata.get("exit", 0) not in (0, "0") or metadata.get("timeout") is True


def _nested(call_id: str, metadata: dict[str, Any], content: Content, calls: Calls) -> list[Message]:
    """The calls of an `execute` script."""
    if not (records := [as_mapping(record) for record in as_list(metadata.get("toolCalls"))]):
        return []
    made = [
        calls.add(f"{call_id}/{rank}", as_text(record.get("tool")), as_mapping(record.get("input")))
        for rank, record in enumerate(records, 1)
    ]
    passed = [call for call, record in zip(made, records, strict=True) if record.get("status") == "completed"]
    results = dict(zip((call.id for call in passed), results_of(passed, content.texts), strict=True))
    pairs = (unseen_pair(call, results.get(call.id) or ToolResult(failed=True)) for call in made)
    return [message for pair in pairs for message in pair]
