"""The results of Claude Code's own tools: jobs, sub-agents' reports, and the user's refusals."""

import re
from typing import Any

from compactd.conversation.loose import as_int, as_mapping, as_text, first_text
from compactd.conversation.model import Call, Kind, Message, ToolResult, UserMessage
from compactd.hosts.reading.content import read_content
from compactd.hosts.reading.user_text import tagged
from compactd.patterns import lazy_pattern

_BACKGROUND = lazy_pattern(
    r"Command (?:(?:running in background|was manually backgrounded by user) with ID: "
    r"|[^\n]{0,100}moved to the background \(ID: )(\w+)"
)
_LAUNCHED = lazy_pattern(r"Async agent launched[^\n]*+\nagentId: (\w+)")
_AGENT_FOOTER = lazy_pattern(r"\n?^agentId: \w+[^\n]*+(?:\n<usage>[^<]*+</usage>)?\s*\Z", re.M)
_POLLED = lazy_pattern(r"<status>(\w+)</status>(?:\s*<exit_code>(-?\d{1,10})</exit_code>)?")
_HEADER_CHARS = 400
_REASON = lazy_pattern(r"(?:To tell you how to proceed, the|The) user said:\n")
_AFTER_REASON = "\n\nNote: The user's next message may contain"


def read_result(call: Call, result: ToolResult, details: dict[str, Any]) -> None:
    """Without `details`, as in a bare API message, the text has to do."""
    if result.failed:
        return
    if call.kind is Kind.SHELL:
        started = None if "stdout" in details else _BACKGROUND.match(result.text)
        result.job = first_text(details, "backgroundTaskId", "taskId") or (started[1] if started else "")
        result.status_hidden &= not result.job
        result.failed = details.get("interrupted") is True and not result.job
    elif call.kind is Kind.AGENT:
        _read_agent(result, details)
    elif call.job:
        _read_poll(call, result, as_mapping(details.get("task")))
    elif call.name == "ExitPlanMode":
        # The user may have edited the plan before approving it.
        call.proposal = as_text(details.get("plan")) or call.proposal


def reason_for_refusal(call: Call, result: ToolResult, entry: dict[str, Any]) -> list[Message]:
    """A tool's own error can imitate the wording of a refusal, so it takes more than that."""
    recorded, decision = entry.get("toolUseResult"), as_mapping(entry.get("permissionDecision"))
    if "toolDenialKind" in entry:
        # A rule, a hook and the classifier deny calls too.
        result.refused = result.failed and entry["toolDenialKind"] == "user-rejected"
    elif decision:
        is_users = as_text(decision.get("source", "user")).startswith("user")
        result.refused = result.failed and decision.get("decision") == "reject" and is_users
    elif call.name.startswith("mcp__") or isinstance(recorded, dict):
        result.refused = False
    elif isinstance(recorded, str):
        result.refused &= recorded.startswith(("User rejected", f"Error: {result.text[:40]}"))
    elif call.kind not in (Kind.EDIT, Kind.WRITE) and call.name != "ExitPlanMode":
        # Only the errors of these tools are sure to be in Claude Code's own words.
        return []
    found = result.refused and call.kind is not Kind.ASK and _REASON.search(result.text, 0, _HEADER_CHARS)
    reason = result.text[found.end() :].partition(_AFTER_REASON)[0].strip() if found else ""
    return [UserMessage(reason)] if reason else []


def _read_agent(result: ToolResult, details: dict[str, Any]) -> None:
    launched = None if details else _LAUNCHED.match(result.text)
    if launched or details.get("isAsync") or as_text(details.get("status")).endswith("_launched"):
        result.job, result.text = launched[1] if launched else first_text(details, "agentId", "taskId"), ""
    elif report := read_content(details.get("content")).text:
        result.text = report
    elif footer := _AGENT_FOOTER.search(result.text, max(0, len(result.text) - _HEADER_CHARS)):
        result.text = result.text[: footer.start()]


def _read_poll(call: Call, result: ToolResult, task: dict[str, Any]) -> None:
    polled = _POLLED.search(result.text, 0, _HEADER_CHARS)
    status = as_text(task.get("status")) or (polled[1] if polled else "")
    if status in ("running", "pending"):
        result.job = call.job
    elif status:
        result.exit_code = int(polled[2]) if polled and polled[2] else as_int(task.get("exitCode"))
        result.ends_job, result.failed = call.job, status == "failed" or bool(result.exit_code)
    if status:
        result.status_hidden = status in ("killed", "stopped")
        outputs = [output for tag in ("output", "stdout", "stderr") if (output := tagged(result.text, tag))]
        result.text = first_text(task, "result", "output") or "\n".join(outputs)
