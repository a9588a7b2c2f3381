"""OpenAI's chat completions, which Ollama, llama.cpp and OpenRouter also speak."""

from typing import Any

from compactd.spec.format import Schema
from compactd.summarize.backends.http import HttpModel, Post, is_closed
from compactd.summarize.model import LENGTH_STOP, REFUSAL, Reply, Request
from compactd.text import Json
from compactd.transcript.loose import as_int, as_list, as_mapping, as_text

_FAULTS = {"length": LENGTH_STOP, "content_filter": REFUSAL, "error": "the provider failed in mid-reply"}
_OLLAMA_PORT = ":11434"
_SMALL_REPLY_TOKENS = 2_000
_TOKENS_PER_ITEM = 60


class OpenAiModel(HttpModel):
    def post(self, request: Request, schema: Schema | None, key: str) -> Post:
        body: dict[str, Any] = {
            "model": self.id,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            # Ollama knows only the older name, which OpenAI's reasoning models refuse.
            "max_tokens" if _OLLAMA_PORT in self.base_url else "max_completion_tokens": request.max_tokens,
        }
        if schema:
            if request.max_tokens <= _SMALL_REPLY_TOKENS:
                schema = _with_bounded_arrays(schema, max(2, request.max_tokens // _TOKENS_PER_ITEM))
            described = {"name": "extracts", "schema": schema, "strict": is_closed(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return Post("/chat/completions", {"authorization": key and f"Bearer {key}"}, body)

    def reply(self, body: dict[str, Any]) -> Reply:
        choice = as_mapping(next(iter(as_list(body.get("choices"))), None))
        message, usage = as_mapping(choice.get("message")), as_mapping(body.get("usage"))
        return Reply(
            as_text(message.get("content")),
            REFUSAL if message.get("refusal") else _FAULTS.get(as_text(choice.get("finish_reason")), ""),
            as_int(usage.get("prompt_tokens")) or 0,
            as_int(usage.get("completion_tokens")) or 0,
        )


def _with_bounded_arrays(schema: Json, most: int) -> Json:
    """A small model under a grammar never ends an array by itself."""
    if not isinstance(schema, dict):
        return schema
    bounded = {key: _with_bounded_arrays(value, most) for key, value in schema.items()}
    return bounded | {"maxItems": most} if schema.get("type") == "array" else bounded
