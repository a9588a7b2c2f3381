"""Tool results. Many formats have no field for the outcome, so hosts write it into the text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from compactd.conversation.loose import as_int, as_list, as_mapping, as_text, first_text, parsed_object
from compactd.conversation.model import AssistantMessage, Call, HostMessage, Kind, Message, ToolResult
from compactd.conversation.patches import Patch
from compactd.conversation.tools import add_patch, describe_call, file_arguments, todos
from compactd.conversation.tools.kinds import ToolKinds, ToolTable, chosen_kind
from compactd.conversation.tools.questions import answers
from compactd.hosts.reading.content import Content
from compactd.patterns import lazy_pattern
from compactd.text import Json

_CODE = r"(-?\d{1,10})"
_CODEX_HEADER = lazy_pattern(
    r"(?:Command: [^\n]*+\n)?"
    r"(?:(?:Chunk ID|Wall time|Duration|Original token count|Total output lines): [^\n]*+\n"
    rf"|(?:Exit code:|Process exited with code) {_CODE}\n|Process running with session ID (\d+)\n)"
    r"{1,8}Output:\n?"
)
_MINI_SWE_AGENT = lazy_pattern(rf"<returncode>{_CODE}</returncode>\s*(?:<output>\n?)?")
_FIRST_LINE = lazy_pattern(rf"(?:Error: )?Exit code:? {_CODE}[ \r]*(?:\n|\Z)", re.I)
_LAST_LINE = lazy_pattern(
    r"^\[?(?:(?:The )?(?:Command|Process) (?:exited|failed|finished|completed) with (?:exit )?|Exit )"
    rf"code:? {_CODE}\.?\]?\s*\Z",
    re.I | re.M,
)
_EXIT_FIELDS = ("exit_code", "exitCode", "returncode", "return_code")
_NOT_RUN = lazy_pattern(
    r"(?:apply_patch verification failed|failed to parse function arguments|(?:exec command|patch) rejected"
    r"|aborted(?: by user|\Z)|Wall time: [^\n]*\naborted|exec(?:_command)? (?:error|failed)|execution error"
    r"|write_stdin failed|failed in sandbox|unsupported call|command timed out|<tool_use_error>"
    r"|(?:command|tool call) blocked by \w+ hook|this action was rejected)",
    re.I,
)
_TOOL_ERROR = lazy_pattern(
    r"(?:OBSERVATION:\s*)?(?:error(?::| [a-z]+ing )|failed to |no replacement was performed|invalid `"
    r"|the path \S+ does not exist|file already exists at"
    r"|your (?:proposed )?edit (?:has introduced|was not))",
    re.I,
)
_REFUSAL = lazy_pattern(
    r"The user (?:doesn't want to (?:proceed with this tool use|take this action)|rejected permission"
    r"|declined this tool call|dismissed this question)|Permission for this tool use was denied"
    r"|(?:exec command|patch) rejected by user|(?:Wall time: [^\n]*\n)?aborted by user"
    r"|\[Request interrupted by user"
)
_NO_OUTPUT = ("", "(no output)", "(Bash completed with no output)")
_CHANGED_FILES = ("diffs", "files", "changedFiles", "filesChanged", "modifiedFiles")
_ENDING_CHARS = 120
_JSON_CHARS = 2_000_000


class Calls:
    """The calls in a run of messages. What a result means depends on the call that it answers."""

    def __init__(self, known: ToolTable, chosen: ToolKinds, directory: str) -> None:
        self._by_id: dict[str, Call] = {}
        self._known, self._chosen = known, chosen
        self.directory = directory

    def add(
        self,
        call_id: str,
        name: str,
        arguments: dict[str, Json],
        directory: str = "",
        kind: Kind | None = None,
    ) -> Call:
        """`directory` and `kind` are what the host says of this one call."""
        kind = (self._chosen and chosen_kind(name, self._chosen)) or kind
        call = describe_call(call_id, name, arguments, directory or self.directory, kind, self._known)
        self._by_id[call_id] = call
        return call

    def apart(self) -> "Calls":
        """For a sub-agent, whose ids may be the same as its parent's."""
        return Calls(self._known, self._chosen, self.directory)

    def get(self, call_id: str) -> Call | None:
        return self._by_id.get(call_id)

    def result(self, call_id: str, content: Content, failed: bool | None = None) -> ToolResult:
        """`failed` is the host's own verdict, where it gives one."""
        message = ToolResult(content.text, call_id=call_id, images=content.images)
        call = self._by_id.get(call_id)
        # What a file says about exit codes or errors is only its content.
        if failed is not False and (not call or call.job or call.kind not in (Kind.READ, Kind.SEARCH)):
            _read_status(message)
        if failed is None and message.exit_code is None and not message.job:
            is_command = call is not None and (call.kind is Kind.SHELL or bool(call.job))
            failed = bool(_NOT_RUN.match(message.text) or (not is_command and _is_error(message.text, call)))
            message.status_hidden = is_command and not failed
        message.failed = bool(failed or message.exit_code)
        message.refused = message.failed and message.exit_code is None and is_refusal(message.text)
        return message

    def finish(self, result: ToolResult, details: Json = None) -> list[Message]:
        """The result, and the user's answers in it. `details` is the host's own record of it."""
        if result.text in _NO_OUTPUT:
            # A silent failure has only its status by which to be recalled.
            result.text = f"Exit code {result.exit_code}" if result.exit_code else ""
        call = self._by_id.get(result.call_id)
        if call is None or call.kind is Kind.SHELL:
            return [result]
        if call.kind is Kind.ASK:
            return [result, *answers(call, result, as_mapping(details))]
        if call.job and result.exit_code is not None:
            result.ends_job = call.job
        elif call.stops and not result.failed:
            result.ends_job, result.status_hidden = call.stops, True
        elif isinstance(details, dict) and not result.failed:
            _read_details(call, result, details)
        return [result]

    def run_by_user(self, call_id: str, command: Json, result: ToolResult) -> list[Message]:
        call = self.add(call_id, "bash", {"command": command}, kind=Kind.SHELL)
        result.call_id = call_id
        return [HostMessage(calls=(call,)), result]


def unseen_pair(call: Call, result: ToolResult, agent: str = "") -> list[Message]:
    result.call_id, result.unseen, result.agent = call.id, True, agent
    return [AssistantMessage(calls=(call,), unseen=True, agent=agent), result]


def changes_made(messages: Iterable[Message]) -> Iterator[tuple[Call, ToolResult]]:
    """What outlives a sub-agent: its changes to files, to the repository and to the world."""
    waiting: dict[str, Call] = {}
    for message in messages:
        waiting.update((call.id, call) for call in message.calls)
        if isinstance(message, ToolResult) and (call := waiting.pop(message.call_id, None)):
            commits = any(step.words[0] == "git" and "commit" in step.words[:4] for step in call.script.steps)
            if call.writes_if_failed or (
                not message.failed and (call.writes or commits or call.kind is Kind.ACT)
            ):
                yield call, message


def _read_details(call: Call, result: ToolResult, details: dict[str, Any]) -> None:
    if call.kind is Kind.TODO or "todos" in details:
        result.todos = todos.list_in(details)
    if call.kind in (Kind.OTHER, Kind.ACT, Kind.EDIT, Kind.WRITE) and not call.changes:
        # Only a tool that is known to edit means by `files` those that it changed.
        keys = _CHANGED_FILES if call.kind in (Kind.EDIT, Kind.WRITE) else set(_CHANGED_FILES) - {"files"}
        listed = {
            "files": [item for key in _CHANGED_FILES if key in keys for item in as_list(details.get(key))]
        }
        if paths := file_arguments.paths_in(listed):
            add_patch(call, Patch(paths, [], file_arguments.edits_in(listed)))
            call.unknown = False


def _is_error(text: str, call: Call | None) -> bool:
    if text.startswith("{") and len(text) < _JSON_CHARS and not (call and call.reads):
        fields = parsed_object(text)
        is_denied = fields.get("ok") is False or fields.get("success") is False
        return is_denied or fields.get("isError") is True or bool(fields.get("error"))
    return _TOOL_ERROR.match(text) is not None


def _read_status(message: ToolResult) -> None:
    text = message.text
    if header := _CODEX_HEADER.match(text):
        message.text = text[header.end() :]
        message.exit_code = int(header[1]) if header[1] else None
        message.job = header[2] or ""
    elif code := _MINI_SWE_AGENT.match(text):
        message.text, message.exit_code = text[code.end() :].removesuffix("</output>"), int(code[1])
    elif text.startswith("{") and len(text) < _JSON_CHARS and (fields := parsed_object(text)):
        read_fields(message, fields)
    elif code := _FIRST_LINE.match(text):
        message.text, message.exit_code = text[code.end() :], int(code[1])
    elif code := _LAST_LINE.search(text, max(0, len(text) - _ENDING_CHARS)):
        message.text, message.exit_code = text[: code.start()].rstrip("\n"), int(code[1])


def is_refusal(text: str) -> bool:
    """Whether a failure is only the user's saying no."""
    return _REFUSAL.match(text.removeprefix("Error: ")) is not None


def read_fields(message: ToolResult, fields: dict[str, Json]) -> None:
    """Take a command's exit code and output from an object, if it has both."""
    both = as_mapping(fields.get("metadata")) | as_mapping(fields.get("outcome")) | fields
    code = next((code for name in _EXIT_FIELDS if (code := as_int(both.get(name))) is not None), None)
    if code is not None and not fields.keys().isdisjoint(("output", "stdout", "stderr")):
        outputs = first_text(fields, "output", "stdout"), as_text(fields.get("stderr"))
        message.text, message.exit_code = "\n".join(filter(None, outputs)), code
