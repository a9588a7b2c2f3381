"""What the providers refuse in a conversation that a client has edited.

Anthropic's rules for thinking are those of its page "Preserved thinking": a block is bound to the messages
before it, and blocks may be left out from either end of a conversation, but not from between others. It binds
a block to the system prompt and the tools too, which no client of ours edits.
"""

import hashlib
import json

_THINKING = ("thinking", "redacted_thinking")


def fault_in(api, body):
    """Why the provider would refuse this request, or None."""
    check = {"messages": _anthropic, "completions": _chat, "responses": _responses}.get(api)
    return next(check(body), None) if check else None


def signature(messages, number):
    """For the thinking that answers `messages`. It names itself, the block before it, and their history."""
    earlier = [block["signature"] for _, block in _blocks(messages) if block["type"] == "thinking"]
    return f"{number}.{_name(earlier[-1]) if earlier else ''}.{_digests(_blocks(messages))[-1]}"


def _anthropic(body):
    turns = _turns(body["messages"])
    asked, seen = [], set()
    for role, blocks in [*turns, ("user", [])]:
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(answered) != sorted(asked):
            yield f"the tool_use ids {asked} are followed by the tool_result ids {answered}"
        if any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
            yield "tool_result blocks must come first in their message"
        calls = [block for block in blocks if block["type"] == "tool_use"]
        asked = [call["id"] for call in calls]
        if seen & set(asked) or len(set(asked)) < len(asked):
            yield f"tool_use ids must be unique: {asked}"
        seen.update(asked)
        if not all(isinstance(call["input"], dict) for call in calls):
            yield "tool_use.input must be an object"
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield "text content blocks must contain non-whitespace text"
        if role == "assistant" and blocks and blocks[-1]["type"] in _THINKING:
            yield "the final block in an assistant message cannot be `thinking`"
    if any(not message["content"] for message in body["messages"] if message["role"] != "system"):
        yield "all messages must have non-empty content"
    if body.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") != "drop_block":
        yield from _unbound_thinking(_blocks(body["messages"]))


def _unbound_thinking(blocks):
    last = None
    for (_, block), digest in zip(blocks, _digests(blocks), strict=False):
        if block["type"] != "thinking":
            continue
        name, _, bound_to = block.get("signature", "").partition(".")
        before, _, history = bound_to.partition(".")
        if history != digest or last not in (None, before):
            yield "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        last = name


def _chat(body):
    asked = []
    for message in [*body["messages"], {"role": "user"}]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in asked:
                yield f"the tool message {message['tool_call_id']} answers no call just before it"
            asked = [each for each in asked if each != message["tool_call_id"]]
            continue
        if asked:
            yield f"the tool calls {asked} have no tool messages"
        calls = message.get("tool_calls") or []
        asked = [call["id"] for call in calls]
        if not all(isinstance(call["function"]["arguments"], str) for call in calls):
            yield "function.arguments must be a string"


def _responses(body):
    asked = set()
    for item in body["input"] if isinstance(body["input"], list) else []:
        if item.get("type") in ("function_call", "custom_tool_call"):
            asked.add(item["call_id"])
        # Codex sends a goal as an output that names no call.
        elif item.get("type") in ("function_call_output", "custom_tool_call_output") and "call_id" in item:
            if item["call_id"] not in asked and not body.get("previous_response_id"):
                yield f"No tool call found for the output with call_id {item['call_id']}"
            asked.discard(item["call_id"])
    if asked:
        yield f"No tool output found for the calls {sorted(asked)}"


def _blocks(messages):
    return [(message["role"], block) for message in messages for block in _content(message["content"])]


def _content(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _turns(messages):
    """The API joins neighbouring messages of one role."""
    turns = []
    for role, block in _blocks(messages):
        if not turns or turns[-1][0] != role:
            turns.append((role, []))
        turns[-1][1].append(block)
    return turns


def _name(signed):
    return signed.partition(".")[0]


def _digests(blocks):
    """Of what was said before each block, and then of all."""
    said = hashlib.sha256()
    digests = [said.hexdigest()[:16]]
    for role, block in blocks:
        if block["type"] not in _THINKING:
            said.update(json.dumps((role, _plain(block)), sort_keys=True).encode())
        digests.append(said.hexdigest()[:16])
    return digests


def _plain(block):
    """Cache marks may move, and a text may be given bare or as a block."""
    plain = {key: value for key, value in block.items() if key != "cache_control"}
    if block["type"] == "tool_result":
        plain["content"] = [_plain(part) for part in _content(block.get("content", []))]
    return plain
