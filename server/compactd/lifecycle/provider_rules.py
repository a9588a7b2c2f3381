"""What a provider refuses to see changed in a history. Readers leave it out, so it is found in the JSON."""

from collections.abc import Iterator
from typing import Any

from compactd.conversation.loose import as_list, as_mapping, as_text, first_text
from compactd.text import Json, to_json

_THOUGHTS = ("thinking", "reasoning")
_TEXTS = ("thinking", "text", "summary", "content")
_AUTHOR_FIELDS = ("api", "provider", "model", "provider_data")
_FREE_FORM_CALLS = ("function_call", "custom_tool_call")
_SERVER_CALLS = ("server_tool_use", "mcp_tool_use")


def has_signed_thinking(raw: Json) -> bool:
    """Anthropic signs thinking for the history before it.

    OpenAI's and Google's signatures outlast an edit, and they refuse a call that has lost its own.
    """
    message = _message(raw)
    if message.get("thinking_blocks"):
        return True
    for block in _blocks(raw):
        if block.get("type") == "redacted_thinking" or (
            block.get("type") == "thinking" and block.get("signature")
        ):
            return True
        if block.get("type") in _THOUGHTS:
            fields = {key: value for key, value in block.items() if key not in _TEXTS}
            about = to_json([_outline(fields), *map(_outline, map(message.get, _AUTHOR_FIELDS))]).lower()
            is_signed = any(word in about for word in ("signature", "redacted", "encrypted"))
            if is_signed and ("anthropic" in about or "claude" in about):
                return True
    return False


def providers_own_calls(raw: Json) -> set[str]:
    """The ids of calls that the provider ran itself, or whose shape it checks."""
    return {
        first_text(block, "call_id", "id", "toolCallId")
        for block in _blocks(raw)
        if (kind := as_text(block.get("type"))) in _SERVER_CALLS
        or (kind.endswith("_call") and kind not in _FREE_FORM_CALLS)
        or block.get("providerExecuted")
    }


def _message(raw: Json) -> dict[str, Any]:
    return as_mapping(as_mapping(raw).get("message") or raw)


def _blocks(raw: Json) -> Iterator[dict[str, Any]]:
    """In OpenAI's Responses, a block is an item of its own."""
    yield (message := _message(raw))
    yield from map(as_mapping, as_list(message.get("content")))


def _outline(value: Json) -> Json:
    """The keys that have a value, and the short strings. A signature may spell any word by chance."""
    if isinstance(value, dict):
        return {key: _outline(item) for key, item in value.items() if item}
    return value if isinstance(value, str) and len(value) < 100 else None
