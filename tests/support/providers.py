"""Answers in the shapes of each provider's SDK, for an `Endpoint`'s script."""

import json

KEY = "made-up-key-for-tests"
TEXT = json.dumps({"decisions": ["Use SQLite"]})


def openai(content=TEXT, finish="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": 70, "completion_tokens": 9}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def anthropic(content=TEXT, stop="end_turn"):
    blocks = [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": content}] if content else []
    usage = {"input_tokens": 50, "cache_read_input_tokens": 20, "output_tokens": 9}
    return 200, {"type": "message", "content": blocks, "stop_reason": stop, "usage": usage}


def gemini(content=TEXT, finish="STOP"):
    parts = {"parts": [{"text": "{}", "thought": True}, {"text": content}]} if content else {}
    usage = {"promptTokenCount": 70, "candidatesTokenCount": 5, "thoughtsTokenCount": 4}
    return 200, {"candidates": [{"content": parts, "finishReason": finish}], "usageMetadata": usage}


def ollama(content=TEXT, reason="stop", **message):
    message = {"role": "assistant", "content": content} | message
    return 200, {
        "message": message,
        "done": True,
        "done_reason": reason,
        "prompt_eval_count": 70,
        "eval_count": 9,
    }


def error(status, message, headers=(), **fields):
    return status, {"error": {"message": message} | fields}, headers
