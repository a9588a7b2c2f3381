"""What the HTTP back ends share. The key goes into one header and nowhere else."""

import os
import re
from abc import ABC, abstractmethod
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from compactd.api.params import DirectModel
from compactd.redaction import REDACTED
from compactd.spec.format import Schema
from compactd.summarize.model import Fault, ModelError, Reply, Request, classify
from compactd.summarize.providers import PROVIDERS
from compactd.transcript.loose import as_mapping, as_text

# The request's deadline bounds the rest.
_TIMEOUT = httpx.Timeout(None, connect=10)
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
_ABOUT_SCHEMA = re.compile(r"schema|response_format|output_config|grammar|structured output", re.I)


class Post(NamedTuple):
    path: str
    headers: dict[str, str]
    body: dict[str, Any]


class HttpModel(ABC):
    def __init__(self, config: DirectModel) -> None:
        provider = PROVIDERS[config.api]
        self.id = config.id
        self.base_url = (
            config.base_url or os.environ.get(provider.url_variable) or provider.base_url
        ).rstrip("/")
        self.name = f"{self.base_url} {config.id}"
        self.context_window = config.context_window
        self.max_output_tokens = config.max_output_tokens
        self.sees_conversation = False
        self._key_variable = config.api_key_env or provider.key_variable or provider.key_variables[0]
        self._key = os.environ.get(self._key_variable, "").strip()
        self._needs_key = self.base_url == provider.base_url
        self._takes_schema = True

    @abstractmethod
    def post(self, request: Request, schema: Schema | None, key: str) -> Post: ...

    @abstractmethod
    def reply(self, body: dict[str, Any]) -> Reply: ...

    async def complete(self, request: Request) -> Reply:
        if (self._needs_key and not self._key) or not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{self._key_variable} does not hold a key")
        response = await self._send(request)
        if response.status_code in (400, 422) and self._takes_schema and _ABOUT_SCHEMA.search(response.text):
            # Older models refuse a schema. The prompt describes the shape too, and the reply is checked.
            self._takes_schema = False
            response = await self._send(request)
        try:
            body = as_mapping(response.json())
        except (ValueError, RecursionError):
            body = {}
        if response.is_success and body and not body.get("error"):
            return self.reply(body)
        cause = as_text(as_mapping(body.get("error")).get("message")) or response.text[:2_000] or "no body"
        fault = classify(response.text[:10_000], response.status_code)
        raise ModelError(
            self._without_key(f"HTTP {response.status_code}: {cause}"), fault, _retry_after(response)
        )

    async def _send(self, request: Request) -> httpx.Response:
        post = self.post(request, request.schema if self._takes_schema else None, self._key)
        headers = {name: value for name, value in post.headers.items() if value}
        try:
            async with httpx.AsyncClient(timeout=_TIMEOUT) as client:
                return await client.post(self.base_url + post.path, headers=headers, json=post.body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fault = (
                Fault.OUTAGE
                if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
                else Fault.FINAL
            )
            message = f"cannot reach {self.base_url}: {str(error) or type(error).__name__}"
            raise ModelError(self._without_key(message), fault) from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, REDACTED) if self._key else text


def is_closed(schema: Schema) -> bool:
    """Whether every value has a type and every field is listed and required, as strict decoders demand."""
    if "anyOf" in schema:
        return all(map(is_closed, schema["anyOf"]))
    if schema.get("type") == "array":
        return is_closed(schema["items"])
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        return (
            bool(fields) and len(schema["required"]) == len(fields) and all(map(is_closed, fields.values()))
        )
    return "type" in schema


def _retry_after(response: httpx.Response) -> float | None:
    in_body = _RETRY_DELAY.search(response.text)
    asked = response.headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        if milliseconds := response.headers.get("retry-after-ms"):
            return max(0.0, float(milliseconds) / 1000)
        if asked.endswith("GMT"):
            return max(0.0, (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds())
        return max(0.0, float(asked))
    except ValueError:
        return None
