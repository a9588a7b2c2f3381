"""What Gemini CLI and Qwen Code, which began as its fork, have in common.

Their messages are lists of the Gemini API's parts, and they word prompts and commands' results alike.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from compactd.conversation.loose import as_list, as_mapping, as_text, first_text
from compactd.conversation.model import Kind, Message, ToolResult, UserMessage
from compactd.hosts.reading.content import Content
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import Splitter, injected, user_messages
from compactd.patterns import lazy_pattern
from compactd.text import Json

# The host has the model say this after its summary.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"

_REFERENCES = "--- Content from referenced files ---"
_REFERENCE = lazy_pattern(r"\nContent from @?([^\n]{1,1000}):\n")
_REFUSAL = lazy_pattern(
    r"\[Operation Cancelled\] Reason: (?:User (?:denied|did not allow|cancelled operation))"
)
_JOB = lazy_pattern(
    r"(?:Command moved to background \(PID: |Command is running in background\. PID: "
    r"|Background shell started\.\nid: )([\w-]{1,100})"
)
_LAST_FIELD = "\nProcess Group PGID: "
_FIELDS = lazy_pattern(
    r"(?:\nError: \(none\))?(?P<line>\nExit Code: (?:(?P<code>-?\d{1,10})|\(none\)))?"
    r"(?:\nSignal: (?:\(none\)|(?P<signal>\w+)))?(?:\nBackground PIDs: [^\n]*)?\Z"
)
_FIELDS_CHARS = 500


class Parts(NamedTuple):
    content: Content
    # The API's `functionCall` and `functionResponse` objects.
    calls: list[dict[str, Any]]
    responses: list[dict[str, Any]]


def read_parts(parts: Json) -> Parts:
    """Of a list of parts, a single one, or a text."""
    texts, thinking = list[str](), list[str]()
    images, attachments, calls, responses = 0, [], [], []
    for given in parts if isinstance(parts, list) else [parts]:
        part = {"text": given} if isinstance(given, str) else as_mapping(given)
        if text := as_text(part.get("text")):
            (thinking if part.get("thought") else texts).append(text)
        if call := as_mapping(part.get("functionCall")):
            calls.append(call)
        if response := as_mapping(part.get("functionResponse")):
            responses.append(response)
        if file := as_mapping(part.get("inlineData") or part.get("fileData")):
            if as_text(file.get("mimeType")).startswith("image/"):
                images += 1
            else:
                attachments.append(first_text(file, "displayName", "fileUri", "mimeType") or "a file")
    return Parts(Content(texts, images, "".join(thinking), attachments), calls, responses)


def prompt_messages(content: Content, shown: str, split: Splitter) -> list[Message]:
    """`shown` is what the user saw of it: for a command, its name in place of the text that it stands for."""
    if shown.startswith("/") and not content.text.startswith(shown):
        return [UserMessage(shown, images=content.images), *injected([content.text])]
    own, files = content.texts, ""
    for rank, text in enumerate(content.texts):
        before, mark, after = text.partition(f"\n{_REFERENCES}")
        if mark or text.startswith(_REFERENCES):
            own = [*content.texts[:rank], before * bool(mark)]
            files = "".join([mark + after or text, *content.texts[rank + 1 :]])
            break
    attachments = [*_REFERENCE.findall(files), *content.attachments]
    return [*user_messages(Content(own, content.images, "", attachments), split), *injected([files])]


def response_content(response: dict[str, Any]) -> tuple[Content, bool]:
    """What a `functionResponse` says, and whether it is an error."""
    fields = as_mapping(response.get("response"))
    texts = (as_text(fields.get(key)) for key in ("output", "error"))
    images = read_parts(as_list(response.get("parts"))).content.images
    return Content(list(filter(None, texts)), images), bool(fields.get("error"))


def tool_result(calls: Calls, call_id: str, content: Content, failed: bool, shown: str = "") -> ToolResult:
    """`shown` is a command's output alone, if the host recorded that too."""
    result = ToolResult(content.text, call_id=call_id, images=content.images, failed=failed)
    result.refused = failed and _REFUSAL.match(result.text) is not None
    if (call := calls.get(call_id)) and call.kind is Kind.SHELL:
        _read_command(result, call.arguments.get("command"), shown)
    return result


def chosen(answers: Iterable[Json]) -> dict[str, Any]:
    """For `Calls.finish`. Without answers, a question's result is only the host's excuse."""
    listed = list(answers)
    return {"answers": listed} if any(listed) else {"cancelled": True}


def _read_command(result: ToolResult, command: Json, shown: str) -> None:
    if job := _JOB.match(result.text):
        result.job = job[1]
        return
    body, mark, rest = result.text.rpartition(_LAST_FIELD)
    if not mark:
        # It was stopped, or its output was summarised.
        result.status_hidden = not result.failed
        return
    fields = _FIELDS.search(body, max(0, len(body) - _FIELDS_CHARS))
    assert fields
    # Gemini CLI gives no code for a success, so a last line of output could pass for one.
    is_output = fields[0] == fields["line"] and shown.rstrip().endswith(fields[0][1:])
    output = body if is_output else body[: fields.start()]
    if output.startswith(header := f"Command: {command}\nDirectory: "):
        output = output[len(header) :].partition("\n")[2]
    output = output.removeprefix("Output: ")
    notices = rest.partition("\n")[2].strip()
    result.text = "\n".join(filter(None, ["" if output == "(empty)" else output, notices]))
    if fields["code"] and not is_output:
        result.exit_code = int(fields["code"])
    elif not (fields["signal"] or result.failed or (fields["line"] and not is_output)):
        result.exit_code = 0
    result.failed = result.failed or bool(result.exit_code or fields["signal"])
