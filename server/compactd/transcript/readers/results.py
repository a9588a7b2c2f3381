"""Tool results in formats that have no field for the outcome, so that hosts write it into the text."""

import re
from collections.abc import Iterable

from compactd.text import Json
from compactd.transcript.loose import as_int, as_mapping, as_text, first_text, parsed_object
from compactd.transcript.model import AssistantMessage, Call, Kind, Message, ToolResult, UserMessage
from compactd.transcript.readers.content import Content
from compactd.transcript.tools import describe_call

_CODE = r"(-?\d{1,10})"
_CODEX_HEADER = re.compile(
    r"(?:Command: [^\n]*+\n)?"
    r"(?:(?:Chunk ID|Wall time|Duration|Original token count|Total output lines): [^\n]*+\n"
    rf"|(?P<status>(?:Exit code:|Process exited with code) {_CODE}|Process running with session ID (\d+))\n)"
    r"{1,8}Output:\n?"
)
_MINI_SWE_AGENT = re.compile(rf"<returncode>{_CODE}</returncode>\s*(?:<output>\n?)?")
_FIRST_LINE = re.compile(rf"(?:Error: )?Exit code:? {_CODE}[ \r]*$", re.I | re.M)
_LAST_LINE = re.compile(
    r"^\[?(?:(?:The )?(?:Command|Process) (?:exited|failed|finished|completed) with (?:exit )?|Exit )"
    rf"code:? {_CODE}\.?\]?\s*\Z",
    re.I | re.M,
)
_EXIT_FIELDS = ("exit_code", "exitCode", "returncode", "return_code")
_NOT_RUN = re.compile(
    r"(?:apply_patch verification failed|failed to parse function arguments|(?:exec command|patch) rejected"
    r"|aborted(?: by user|\Z)|Wall time: [^\n]*\naborted|exec(?:_command)? (?:error|failed)|execution error"
    r"|failed in sandbox|unsupported call|command timed out|<tool_use_error>)",
    re.I,
)
_TOOL_ERROR = re.compile(
    r"(?:OBSERVATION:\s*)?(?:error(?::| [a-z]+ing )|failed to |no replacement was performed|invalid `"
    r"|the path \S+ does not exist|file already exists at"
    r"|your (?:proposed )?edit (?:has introduced|was not))",
    re.I,
)
_REFUSAL = re.compile(
    r"The user (?:doesn't want to proceed with this tool use|rejected permission)"
    r"|(?:exec command|patch) rejected by user|(?:Wall time: [^\n]*\n)?aborted by user"
    r"|\[Request interrupted by user"
)
_BACKGROUND = re.compile(
    r"Command (?:running in background|was manually backgrounded by user) with ID: (\w+)"
)
_POLLED = re.compile(rf"<status>(\w+)</status>(?:\s*<exit_code>{_CODE}</exit_code>)?")
_POLL_HEADER_CHARS = 400
_ENDING_CHARS = 120
_JSON_CHARS = 2_000_000


class Calls:
    """The calls in a run of messages. What a result means depends on the call that it answers."""

    def __init__(self) -> None:
        self._by_id: dict[str, Call] = {}

    def add(self, call_id: str, name: str, arguments: dict[str, Json]) -> Call:
        call = self._by_id[call_id] = describe_call(call_id, name, arguments)
        return call

    def get(self, call_id: str) -> Call | None:
        return self._by_id.get(call_id)

    def result(self, call_id: str, content: Content, failed: bool | None = None) -> ToolResult:
        """`failed` is the host's own verdict, where it gives one."""
        message = ToolResult(content.text, call_id=call_id, images=content.images)
        call = self._by_id.get(call_id)
        # What a file says about exit codes or errors is only its content.
        if failed is not False and (not call or call.kind not in (Kind.READ, Kind.SEARCH)):
            _read_status(message)
        if call:
            _read_background(message, call)
        if failed is None and message.exit_code is None:
            is_command = call is not None and call.kind is Kind.SHELL
            failed = bool(
                _NOT_RUN.match(message.text) or (not is_command and _TOOL_ERROR.match(message.text))
            )
        message.failed = bool(failed or message.failed or message.exit_code)
        message.refused = message.failed and is_refusal(message.text)
        return message


def _read_status(message: ToolResult) -> None:
    text = message.text
    if header := _CODEX_HEADER.match(text):
        message.text = "\n".join(filter(None, (header["status"], text[header.end() :])))
        message.exit_code = int(header[2]) if header[2] else None
        message.job = header[3] or ""
    elif code := _MINI_SWE_AGENT.match(text):
        message.text, message.exit_code = text[code.end() :].removesuffix("</output>"), int(code[1])
    elif text.startswith("{") and len(text) < _JSON_CHARS and (fields := parsed_object(text)):
        read_fields(message, fields)
    elif code := _FIRST_LINE.match(text) or _LAST_LINE.search(text, max(0, len(text) - _ENDING_CHARS)):
        message.exit_code = int(code[1])


def _read_background(message: ToolResult, call: Call) -> None:
    """Claude Code's account of a command in the background, when it starts and when it is asked about."""
    if call.command and (started := _BACKGROUND.match(message.text)):
        message.job = started[1]
    elif call.job and (polled := _POLLED.search(message.text, 0, _POLL_HEADER_CHARS)):
        message.job = call.job if polled[1] in ("running", "pending") else ""
        message.exit_code = int(polled[2]) if polled[2] else None
        message.failed = polled[1] in ("failed", "killed")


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


def answers(asked: Iterable[tuple[Json, Json]]) -> list[Message]:
    """Questions that a tool put to the user, each with what the user chose or typed."""
    messages: list[Message] = []
    for question, answer in asked:
        if text := ", ".join(filter(None, map(as_text, answer if isinstance(answer, list) else [answer]))):
            messages += AssistantMessage(as_text(question)), UserMessage(text)
    return messages
