"""OpenAI: Chat Completions messages, and Responses items."""

from collections.abc import Sequence
from typing import Any

from compactd.errors import Warnings
from compactd.text import Json, to_json
from compactd.transcript.loose import as_list, as_mapping, as_text, first_text, parsed_object
from compactd.transcript.model import AssistantMessage, Call, Message, SystemMessage, ToolResult, Transcript
from compactd.transcript.readers.base import each_entry
from compactd.transcript.readers.content import Content, read_content
from compactd.transcript.readers.pi import PiReader
from compactd.transcript.readers.results import Calls, answers, read_fields
from compactd.transcript.readers.user_text import injected, user_messages

_PATCH_ACTIONS = {"create_file": "Add", "delete_file": "Delete"}


class OpenAIReader:
    name = "openai"

    def recognises(self, entries: list[dict[str, Any]]) -> bool:
        if any(
            "tool_calls" in entry
            or entry.get("role") in ("tool", "function")
            or ("call_id" in entry and as_text(entry.get("type")).endswith(("_call", "_call_output")))
            for entry in entries
        ):
            return True
        # Without tools, only the absence of Pi's fields tells the two apart.
        is_chat = any(entry.get("role") in ("user", "assistant", "system", "developer") for entry in entries)
        return is_chat and any("content" in entry for entry in entries) and not PiReader().recognises(entries)

    def select(self, entries: list[Json], warnings: Warnings) -> Transcript:
        return each_entry(self.name, entries)

    def convert(self, raws: Sequence[Json]) -> list[list[Message]]:
        calls = Calls()
        return [item_messages(as_mapping(raw), calls) for raw in raws]


def item_messages(item: dict[str, Any], calls: Calls) -> list[Message]:
    kind = as_text(item.get("type"))
    if kind.endswith("_call_output"):
        return _output(item, calls)
    if kind.endswith("_call"):
        return _call_item(item, calls)
    if kind == "reasoning":
        thinking = read_content(item.get("summary")).text + read_content(item.get("content")).thinking
        return [AssistantMessage(thinking=thinking)]
    content = read_content(item.get("content"))
    match item.get("role"):
        case "system" | "developer":
            return [SystemMessage(content.text)]
        # mini-swe-agent complains of a malformed reply in the user's name.
        case "user" if as_mapping(item.get("extra")).get("interrupt_type") == "FormatError":
            return injected(content.texts)
        case "user":
            return user_messages(content)
        case "assistant":
            return [_assistant(item, content, calls)]
        case "tool" | "function":
            return [_tool_message(item, calls)]
    return injected(content.texts)


def _assistant(item: dict[str, Any], content: Content, calls: Calls) -> Message:
    message = AssistantMessage(content.text or as_text(item.get("refusal")), images=content.images)
    message.thinking = content.thinking or first_text(item, "reasoning_content", "reasoning")
    message.interrupted = item.get("status") == "incomplete"
    made = [as_mapping(call) for call in as_list(item.get("tool_calls"))]
    # The deprecated form has no id: its result names the function.
    if function := as_mapping(item.get("function_call")):
        made.append({"id": function.get("name"), "function": function})
    message.calls = tuple(
        _function(as_text(call.get("id")), as_mapping(call.get("function") or call.get("custom")), calls)
        for call in made
    )
    return message


def _function(call_id: str, fields: dict[str, Any], calls: Calls) -> Call:
    given = fields.get("arguments", fields.get("input"))
    arguments = parsed_object(given)
    # A custom tool takes free text, and a model may write arguments that do not parse.
    if not arguments and as_text(given).strip() not in ("", "{}"):
        arguments = {"input": given}
    return calls.add(call_id, as_text(fields.get("name")), arguments)


def _call_item(item: dict[str, Any], calls: Calls) -> list[Message]:
    call_id, name = first_text(item, "call_id", "id"), item["type"].removesuffix("_call")
    action = as_mapping(item.get("action"))
    if "name" in item:
        call = _function(call_id, item, calls)
    elif name == "shell":
        call = calls.add(call_id, name, {"command": "\n".join(map(as_text, as_list(action.get("commands"))))})
    elif name == "apply_patch":
        operation = as_mapping(item.get("operation"))
        verb = _PATCH_ACTIONS.get(as_text(operation.get("type")), "Update")
        patch = f"*** {verb} File: {as_text(operation.get('path'))}\n{as_text(operation.get('diff'))}"
        call = calls.add(call_id, name, {"input": patch})
    else:
        call = calls.add(call_id, name, action)
    messages: list[Message] = [AssistantMessage(calls=(call,))]
    if name == "mcp":
        error = item.get("error")
        text = (as_text(error) or to_json(error)) if error else as_text(item.get("output"))
        messages.append(calls.result(call_id, Content([text]), bool(error)))
    return messages


def _output(item: dict[str, Any], calls: Calls) -> list[Message]:
    call_id, output = first_text(item, "call_id", "id"), item.get("output")
    if item["type"] == "shell_call_output":
        return [_shell_output(call_id, [as_mapping(step) for step in as_list(output)])]
    failed = True if item.get("status") == "failed" else None
    if isinstance(output, dict) and "content" in output:
        output, failed = output["content"], True if output.get("success") is False else failed
    result, call = calls.result(call_id, read_content(output), failed), calls.get(call_id)
    if not call or call.name != "request_user_input":
        return [result]
    given = as_mapping(parsed_object(result.text).get("answers"))
    asked = (
        (question.get("question"), as_mapping(given.get(as_text(question.get("id")))).get("answers"))
        for question in map(as_mapping, as_list(call.arguments.get("questions")))
    )
    return [result, *answers(asked)]


def _shell_output(call_id: str, steps: list[dict[str, Any]]) -> Message:
    result, outputs = ToolResult(call_id=call_id), []
    for fields in steps:
        step = ToolResult(first_text(fields, "stdout"))
        read_fields(step, fields)
        outputs.append(step.text)
        result.exit_code = result.exit_code or step.exit_code
        # One that timed out has no code.
        result.failed |= step.exit_code != 0
    result.text = "\n".join(outputs)
    return result


def _tool_message(item: dict[str, Any], calls: Calls) -> Message:
    # SWE-agent writes a list of one.
    listed = next(iter(as_list(item.get("tool_call_ids"))), None)
    call_id = as_text(item.get("tool_call_id")) or as_text(listed) or as_text(item.get("name"))
    given = item.get("content")
    content = Content([to_json(given)]) if isinstance(given, dict) else read_content(given)
    flagged = item.get("is_error") is True or item.get("status") == "error"
    return calls.result(call_id, content, True if flagged else None)
