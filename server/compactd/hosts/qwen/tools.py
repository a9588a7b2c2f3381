"""Qwen Code's own tools, and what their results and its notifications say."""

import html
import re
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text
from compactd.conversation.model import Call, Kind, Message, ToolResult
from compactd.conversation.tools.kinds import Tool, tools_by_kind
from compactd.hosts.reading.parts import chosen, response_content, tool_result
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected, tagged
from compactd.patterns import lazy_pattern

TOOLS = tools_by_kind(
    {
        Kind.READ: "zoom_image read_mcp_resource",
        Kind.EDIT: "replace notebook_edit",
        Kind.SHELL: "run_shell_command monitor",
        Kind.SEARCH: "grep_search search_file_content list_directory read_many_files cron_list task_list",
        Kind.TODO: "todo_write",
        Kind.ASK: "ask_user_question",
        Kind.AGENT: "task workflow create_sub_session",
        Kind.OTHER: "exec enter_plan_mode enter_worktree exit_worktree loop_wakeup list_agents send_message "
        "task_create task_update team_create team_delete team_plan_approval request_shutdown "
        "structured_output report_findings get_goal update_goal propose_goal record_artifact record_source",
    }
) | {
    "exit_plan_mode": Tool(Kind.OTHER, proposal=("plan",)),
    "task_stop": Tool(Kind.OTHER, stops=("task_id",)),
}

_AGENT_JOB = lazy_pattern(r"Background agent [^\n]*\n(?:task_id|agentId): (\S+)")
_ANSWER = lazy_pattern(r"^\*\*([^\n*]{1,200})\*\*: (.*)", re.M)
_EXIT_CODE = lazy_pattern(r"-?\d{1,10}")
_OUTPUT = lazy_pattern(r'<output-tail truncated="\w+">([^<]*)<')


def add_call(made: dict[str, Any], calls: Calls) -> Call:
    name, arguments = as_text(made.get("name")), as_mapping(made.get("args"))
    if name == "tool_call":
        # A tool that is not listed to the model is called through this one.
        name, arguments = as_text(arguments.get("name")) or name, as_mapping(arguments.get("arguments"))
    return calls.add(as_text(made.get("id")), name, arguments)


def result_messages(response: dict[str, Any], about: dict[str, Any], calls: Calls) -> list[Message]:
    """`about` is the host's own record of the result."""
    content, failed = response_content(response)
    failed = failed or about.get("status") in ("error", "cancelled")
    result = tool_result(calls, as_text(response.get("id") or about.get("callId")), content, failed)
    call, shown, details = calls.get(result.call_id), as_mapping(about.get("resultDisplay")), None
    if call and call.kind is Kind.ASK:
        has_answers = result.text.startswith("User has provided the following answers")
        pairs = _ANSWER.findall(result.text) if has_answers else []
        written = [{"question": header, "answer": answer} for header, answer in pairs]
        details = chosen(as_list(shown.get("answers")) or written)
    elif call and call.kind is Kind.AGENT and (job := _AGENT_JOB.match(result.text)):
        result.job = job[1]
    elif call and call.proposal:
        result.failed = result.failed or not re.match(
            r"(?:User (?:has )?approved|Leader approved)", result.text
        )
    return calls.finish(result, details)


def notification_messages(text: str) -> list[Message]:
    """Each tells how a command or an agent in the background is doing."""
    messages: list[Message] = []
    for notice in text.split("</task-notification>"):
        job, status = tagged(notice, "task-id"), tagged(notice, "status")
        if not job or status in ("", "running"):
            messages += injected([notice])
            continue
        code, output = _EXIT_CODE.fullmatch(tagged(notice, "exit-code")), _OUTPUT.search(notice)
        said = [output[1].strip() if output else "", tagged(notice, "result")]
        ended = ToolResult(html.unescape("\n".join(filter(None, said))), ends_job=job)
        ended.exit_code = int(code[0]) if code else None
        ended.failed = status == "failed" or bool(ended.exit_code)
        ended.status_hidden = status not in ("completed", "failed")
        messages.append(ended)
    return messages
