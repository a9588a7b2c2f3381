"""Copilot CLI's own tools, and what their results and its notifications say."""

import re
from typing import Any

from compactd.conversation.loose import as_id, as_int, as_list, as_mapping, as_text, first_text, parsed_object
from compactd.conversation.model import Call, Kind, Message, Todo, ToolResult, UserMessage
from compactd.conversation.tools.kinds import Tool, tools_by_kind
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected, tagged
from compactd.patterns import lazy_pattern

TOOLS = (
    tools_by_kind(
        {
            Kind.READ: "view show_file fetch_copilot_cli_documentation",
            Kind.WRITE: "create",
            Kind.SHELL: "local_shell",
            Kind.SEARCH: "rg list_bash list_powershell list_agents session_store_sql",
            Kind.TODO: "update_todo",
            Kind.ASK: "ask_user",
            Kind.AGENT: "task",
            # `sql` changes only the session's own scratch database.
            Kind.OTHER: "sql report_intent task_complete exit_plan_mode write_agent",
        }
    )
    | dict.fromkeys(("read_bash", "read_powershell"), Tool(Kind.READ, polls=("shellId", "sessionId")))
    | dict.fromkeys(("write_bash", "write_powershell"), Tool(Kind.OTHER, polls=("shellId", "sessionId")))
    | dict.fromkeys(("stop_bash", "stop_powershell"), Tool(Kind.OTHER, stops=("shellId", "sessionId")))
    | {"read_agent": Tool(Kind.READ, polls=("agent_id",))}
)

_GUIDANCE = lazy_pattern(r'\n\n(?:Tool "[^"\n]{1,200}" \w+\. )?Additional guidance from \w+ hooks:\n')
_EXIT = lazy_pattern(r"<(?:[^<>\n]{0,200} completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = lazy_pattern(
    r"<command (?:started in (?:detached )?background with shellId: ([^\s<>]+)>"
    r"|with shellId: ([^\s<>]+) (?:is still running|moved to background))"
)
_AGENT_JOB = lazy_pattern(r"Agent started in background with agent_id: ([\w-]+)")
_REFUSAL, _FEEDBACK = "The user rejected this tool call", "User feedback: "
_ANSWERS = ("User selected:", "User responded:")
_ENDING_CHARS = 1_000
_CHECKBOX = lazy_pattern(r"^[ \t]*+(?:[-*+]|\d++[.)])[ \t]*+\[([ xX~/-])\][ \t]*+(.+)", re.M)
_STATUSES = {" ": "pending", "x": "done", "X": "done"}


def add_call(request: dict[str, Any], calls: Calls) -> Call:
    name, given = first_text(request, "name", "toolName"), request.get("arguments")
    if (server := as_text(request.get("mcpServerName"))) and (tool := as_text(request.get("mcpToolName"))):
        name = f"mcp__{server}__{tool}"
    # A patch is given as plain text.
    arguments = parsed_object(given) or ({"input": given} if isinstance(given, str) else {})
    call = calls.add(as_text(request.get("toolCallId")), name, arguments)
    if call.kind is Kind.TODO and (boxes := _CHECKBOX.findall(as_text(arguments.get("todos")))):
        call.todos = tuple(Todo(text, _STATUSES.get(mark, "in_progress")) for mark, text in boxes)
    return call


def result_messages(data: dict[str, Any], calls: Calls) -> list[Message]:
    given, failed = as_mapping(data.get("result")), data.get("success") is False
    text = as_text(given.get("content")) or as_text(as_mapping(data.get("error")).get("message"))
    text, guidance = apart_from_guidance(text)
    result = ToolResult(text, call_id=as_text(data.get("toolCallId")), failed=failed)
    result.images = len(as_list(given.get("binaryResultsForLlm")))
    call, details, more = calls.get(result.call_id), None, injected([guidance])
    if failed and text.startswith(_REFUSAL):
        result.refused = True
        more += [UserMessage(words)] if (words := text.partition(_FEEDBACK)[2].strip()) else []
    elif call and (call.kind is Kind.SHELL or (call.job and call.name != "read_agent")):
        _read_status(result, as_int(as_mapping(data.get("shellExecution")).get("exitCode")))
    elif call and call.kind is Kind.AGENT and (job := _AGENT_JOB.match(text)):
        result.job = job[1]
    elif call and call.kind is Kind.ASK and not text.startswith(_ANSWERS):
        details = {"cancelled": True}
    return [*calls.finish(result, details), *more]


def apart_from_guidance(text: str) -> tuple[str, str]:
    """A tool's own text, and what hooks added to it."""
    own, *guidance = _GUIDANCE.split(text, maxsplit=1)
    return own, "".join(guidance)


def notification_messages(data: dict[str, Any]) -> list[Message]:
    kind, text = as_mapping(data.get("kind")), as_text(data.get("content"))
    job = as_id(kind.get("shellId") or kind.get("agentId"))
    if not job or not as_text(kind.get("type")).endswith("_completed"):
        return injected([text])
    code, status = as_int(kind.get("exitCode")), kind.get("status")
    ended = ToolResult(tagged(text, "system_notification") or text, ends_job=job, exit_code=code)
    ended.failed, ended.status_hidden = bool(code) or status == "failed", code is None and not status
    return [ended]


def _read_status(result: ToolResult, recorded: int | None) -> None:
    ending = max(0, len(result.text) - _ENDING_CHARS)
    if line := _EXIT.search(result.text, ending):
        result.text, result.exit_code = result.text[: line.start()].rstrip("\n"), int(line[1])
    elif running := _RUNNING.search(result.text, ending):
        result.job = running[1] or running[2]
    if recorded is not None:
        result.exit_code = recorded
    result.failed = result.failed or bool(result.exit_code)
    result.status_hidden = result.exit_code is None and not (result.job or result.failed)
