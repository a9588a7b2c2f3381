"""Gemini's generateContent."""

from typing import Any
from urllib.parse import quote

from compactd.spec.format import Schema
from compactd.summarize.backends.http import HttpModel, Post
from compactd.summarize.model import LENGTH_STOP, REFUSAL, Reply, Request
from compactd.transcript.loose import as_int, as_list, as_mapping, as_text


class GeminiModel(HttpModel):
    def post(self, request: Request, schema: Schema | None, key: str) -> Post:
        config = {"maxOutputTokens": request.max_tokens, "responseMimeType": "application/json"}
        body = {
            "systemInstruction": {"parts": [{"text": request.system}]},
            "contents": [{"role": "user", "parts": [{"text": request.prompt}]}],
            "generationConfig": config | ({"responseJsonSchema": schema} if schema else {}),
        }
        version = "" if self.base_url.endswith(("/v1", "/v1beta")) else "/v1beta"
        name = quote(self.id.removeprefix("models/"), safe="")
        return Post(f"{version}/models/{name}:generateContent", {"x-goog-api-key": key}, body)

    def reply(self, body: dict[str, Any]) -> Reply:
        candidate = as_mapping(next(iter(as_list(body.get("candidates"))), None))
        parts = map(as_mapping, as_list(as_mapping(candidate.get("content")).get("parts")))
        blocked = as_text(as_mapping(body.get("promptFeedback")).get("blockReason"))
        ending = blocked or as_text(candidate.get("finishReason")) or "STOP"
        usage = as_mapping(body.get("usageMetadata"))
        return Reply(
            "".join(as_text(part.get("text")) for part in parts if not part.get("thought")),
            {"STOP": "", "MAX_TOKENS": LENGTH_STOP}.get(ending, f"{REFUSAL} ({ending[:40]})"),
            as_int(usage.get("promptTokenCount")) or 0,
            sum(as_int(usage.get(name)) or 0 for name in ("candidatesTokenCount", "thoughtsTokenCount")),
        )
