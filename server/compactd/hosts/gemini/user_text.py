"""What Gemini CLI puts in the user's role: its context, its nudges, and the commands that the user ran."""

import re

from compactd.conversation.markers import is_own_summary
from compactd.conversation.model import Message, ToolResult, UserMessage
from compactd.hosts.reading.results import Calls
from compactd.hosts.reading.user_text import injected, leading_blocks, tagged
from compactd.patterns import lazy_pattern
from compactd.text import Json

# Of `toolCalls[].result[].functionResponse.response.output` in a record.
_RESULT_DEPTH = 7
_TAGS = ("session_context", "hook_context", "loaded_context")
# A part that starts so is the host's from end to end.
_HOSTS_PART = lazy_pattern(
    r"Please continue\.\Z|System: (?:Please continue\.\Z|Potential loop detected\.)|\[System: You "
    r"|This is the Gemini CLI\. We are setting up the context|User has manually exited Plan Mode\. Switching"
    r"|Here is (?:a summary of changes in )?the user's editor context|\[Function Response: "
    r"|Background execution update:\n<background_output>"
)
_STEERING = ("User steering update:\n<user_input>", "User hints:\n<user_input>")
_COMMAND, _OUTPUT = (
    "I ran the following shell command:\n```sh\n",
    "\n```\n\nThis produced the following result:\n```\n",
)
_EXIT = lazy_pattern(r"Command exited with code (-?\d{1,10})\.\n?")


def is_hosts(text: str) -> bool:
    return _HOSTS_PART.match(text) is not None


def split(text: str) -> list[Message]:
    if text.startswith(_STEERING):
        return [UserMessage(tagged(text, "user_input"))]
    blocks, rest = leading_blocks(text, lambda name, _: name in _TAGS)
    return injected([*blocks, rest]) if is_hosts(rest) else [*injected(blocks), UserMessage(rest)]


def without_our_text(value: Json, depth: int = _RESULT_DEPTH) -> Json:
    """What the hook added after a compaction only repeats older messages, and would outlive their erasure."""
    if isinstance(value, str) and value.endswith("</hook_context>"):
        before, _, added = value.rpartition("<hook_context>")
        return before.rstrip("\n") if is_own_summary(added) else value
    if depth and isinstance(value, list):
        return [without_our_text(item, depth - 1) for item in value]
    if depth and isinstance(value, dict):
        return {key: without_our_text(item, depth - 1) for key, item in value.items()}
    return value


def users_command(text: str, call_id: str, calls: Calls) -> list[Message]:
    """One that was typed after `!`. Nothing, for any other text."""
    command, mark, output = text.removeprefix(_COMMAND).partition(_OUTPUT)
    if not (mark and text.startswith(_COMMAND)):
        return []
    output = output.removesuffix("\n```")
    ended = _EXIT.match(output)
    code = int(ended[1]) if ended else None
    result = ToolResult(output[ended.end() if ended else 0 :], exit_code=code, failed=bool(code))
    # It escapes what would end the fence.
    return calls.run_by_user(call_id, re.sub(r"\\([\\`])", r"\1", command), result)
