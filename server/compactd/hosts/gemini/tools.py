"""Gemini CLI's own tools, and what their results say."""

import re
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, parsed_object
from compactd.conversation.model import Call, Kind, Message, ToolResult, UserMessage
from compactd.conversation.tools.kinds import Tool, tools_by_kind
from compactd.hosts.reading.content import Content
from compactd.hosts.reading.parts import chosen, read_parts, response_content, tool_result
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected
from compactd.patterns import lazy_pattern

TOOLS = tools_by_kind(
    {
        Kind.READ: "read_mcp_resource get_internal_docs",
        Kind.EDIT: "replace",
        Kind.SHELL: "run_shell_command",
        Kind.SEARCH: "grep_search search_file_content list_directory read_many_files google_web_search "
        "list_mcp_resources list_background_processes tracker_get_task tracker_list_tasks tracker_visualize",
        Kind.TODO: "write_todos",
        Kind.ASK: "ask_user",
        Kind.AGENT: "invoke_agent delegate_to_agent codebase_investigator generalist cli_help",
        Kind.OTHER: "enter_plan_mode exit_plan_mode update_topic complete_task tracker_create_task "
        "tracker_update_task tracker_add_dependency",
    }
) | {
    "activate_skill": Tool(Kind.OTHER, skill=("name",)),
    "read_background_output": Tool(Kind.READ, polls=("pid",)),
}

_WRAPPER = lazy_pattern(r'<untrusted_context(?: source="[\w-]*")?>\n')
_ENDED_JOB = lazy_pattern(r"^- \[PID (\d+)\] EXITED: .*\(Exit Code: (-?\d{1,10})\)$", re.M)
_REPORT = lazy_pattern(r"Subagent '[^\n]*' finished\.\nTermination Reason: (\w+)\nResult:\n")
_FEEDBACK, _AFTER_FEEDBACK = "Plan rejected. User feedback: ", "\n\nThe plan is stored at: "


def result_messages(call: Call, record: dict[str, Any], calls: Calls) -> list[Message]:
    """`record` is an item of a reply's `toolCalls`, or as much of one as is known."""
    parts = read_parts(record.get("result"))
    own = [each for each in parts.responses if each.get("id") == call.id] or parts.responses
    content, failed = response_content(own[0]) if own else (parts.content, False)
    text, added = _unwrapped(content.text)
    failed = failed or record.get("status") in ("error", "cancelled")
    images = content.images + parts.content.images * bool(own)
    result = tool_result(
        calls, call.id, Content([text], images), failed, as_text(record.get("resultDisplay"))
    )
    details, more = None, injected([added])
    if call.kind is Kind.ASK:
        answers = as_mapping(parsed_object(text).get("answers"))
        details = chosen(answers.get(str(n)) for n in range(len(as_list(call.arguments.get("questions")))))
    elif call.kind is Kind.AGENT and (report := _REPORT.match(text)):
        said = text[report.end() :].strip()
        result.text, result.failed = as_text(parsed_object(said).get("response")) or said, report[1] != "GOAL"
    elif call.name == "exit_plan_mode" and text.startswith(_FEEDBACK):
        more.append(UserMessage(text.removeprefix(_FEEDBACK).rpartition(_AFTER_FEEDBACK)[0]))
    elif call.name == "list_background_processes":
        # Nothing else tells how a command in the background ended.
        more += [
            ToolResult(ends_job=job, exit_code=int(code), failed=int(code) != 0, unseen=True)
            for job, code in _ENDED_JOB.findall(text)
        ]
    return [*calls.finish(result, details), *more]


def _unwrapped(text: str) -> tuple[str, str]:
    """The tool's own text, and what hooks added to it."""
    added = ""
    if text.endswith("</hook_context>") and (start := text.rfind("\n\n<hook_context>")) >= 0:
        text, added = text[:start].rstrip("\n"), text[start + 2 :]
    if text.endswith("\n</untrusted_context>"):
        text = _WRAPPER.sub("", text.removesuffix("\n</untrusted_context>"), count=1)
    return text, added
