"""What the HTTP back ends share. The key goes into one header and nowhere else."""

import math
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from enum import Enum
from typing import Any, NamedTuple

import httpx

from compactd.api.params import DirectModel
from compactd.conversation.loose import as_int, as_mapping, as_text
from compactd.notes.backends import connection
from compactd.notes.faults import classify
from compactd.notes.model import Fault, ModelError, Prompt, Reply
from compactd.notes.providers import PROVIDERS, key_variable_for
from compactd.patterns import lazy_pattern
from compactd.spec.format import Schema
from compactd.text import REDACTED, Json

_RETRY_DELAY = lazy_pattern(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
_ABOUT_CAP = lazy_pattern(r"max_?(?:completion_|output_?)?tokens", re.I)
# Above the statuses that a complaint may also hold.
_SMALLEST_CAP = 512
_SMALL_REPLY_TOKENS = 2_000
_TOKENS_PER_ITEM = 60


class Option(Enum):
    """A part of a request that it can do without, by the words with which a server refuses it."""

    NEWER_CAP = "max_completion_tokens"
    LOW_EFFORT = "effort|think|chat_template_kwargs"
    # The prompt describes the shape too, and the reply is checked.
    SCHEMA = "schema|response_format|output_config|grammar|structured output|invalid format"


class Post(NamedTuple):
    url: httpx.URL
    headers: dict[str, str]
    body: dict[str, Any]


class HttpModel(ABC):
    def __init__(self, config: DirectModel) -> None:
        provider = PROVIDERS[config.api]
        self.api, self.id = config.api, config.id
        self.base_url = (config.base_url or provider.url_from_environment or provider.base_url).rstrip("/")
        self.name = f"{self.base_url} {config.id}"
        self.context_window = config.context_window
        self.max_output_tokens = config.max_output_tokens
        self.sees_conversation = False
        self.key_variable = config.api_key_env or key_variable_for(provider, self.base_url)
        self.key = os.environ.get(self.key_variable, "").strip()
        self._needs_key = self.base_url == provider.base_url and config.api != "ollama"
        self._refused: set[Option] = set()
        self._learnt_cap: int | None = None

    @abstractmethod
    def post(self, request: Prompt) -> Post: ...

    @abstractmethod
    def reply(self, body: dict[str, Any]) -> Reply: ...

    def takes(self, option: Option) -> bool:
        return option not in self._refused

    @property
    def base_path(self) -> str:
        return httpx.URL(self.base_url).path.rstrip("/")

    def url_of(self, path: str) -> httpx.URL:
        """A query in the base address stays at the end."""
        return httpx.URL(self.base_url).copy_with(path=self.base_path + path)

    async def complete(self, request: Prompt) -> Reply:
        if (self._needs_key and not self.key) or not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"{self.key_variable} does not hold a key")
        while True:
            post = self._post(request)
            headers = {name: value for name, value in post.headers.items() if value}
            response = await connection.post(post.url, headers, post.body)
            if not self._learns_from(response, request, post):
                break
        try:
            body = as_mapping(response.json())
        except (ValueError, RecursionError):
            body = {}
        if response.is_success and body and not body.get("error"):
            return self.reply(body)
        raise self._error(response, body)

    def _post(self, request: Prompt) -> Post:
        cap = min(request.max_tokens, self._learnt_cap or request.max_tokens)
        try:
            return self.post(request._replace(max_tokens=cap))
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ModelError(f"the model's address is not a URL: {error}") from None

    def _learns_from(self, response: httpx.Response, request: Prompt, sent: Post) -> bool:
        """Whether the server refused something that the next request, and all later ones, will leave out."""
        complaint = response.text[:10_000]
        if response.status_code not in (400, 422):
            return False
        if not self._learnt_cap and (cap := _stated_cap(complaint, request.max_tokens)):
            self._learnt_cap = cap
            return True
        if classify(complaint, response.status_code) is Fault.OVERFLOW:
            return False
        for option in Option:
            if self.takes(option) and re.search(option.value, complaint, re.I):
                self._refused.add(option)
                if self._post(request) != sent:
                    return True
                self._refused.remove(option)
        return False

    def _error(self, response: httpx.Response, body: dict[str, Any]) -> ModelError:
        error = as_mapping(body.get("error"))
        # As OpenAI, Ollama and Mistral write it.
        stated = as_text(error.get("message")) or as_text(body.get("error")) or as_text(body.get("message"))
        cause = stated or response.text or "no body"
        if self.key:
            cause = cause.replace(self.key, REDACTED)
        # OpenRouter answers 200, and gives its provider's status in the body.
        status = as_int(error.get("code")) if response.is_success else response.status_code
        fault = classify(response.text, status or response.status_code)
        advice = response.headers.get("x-should-retry")
        if advice == "true" and fault is Fault.FINAL:
            fault = Fault.OUTAGE
        elif advice == "false" and fault is not Fault.OVERFLOW:
            fault = Fault.FINAL
        return ModelError(f"HTTP {response.status_code}: {cause[:2_000]}", fault, _retry_after(response))


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _stated_cap(complaint: str, asked: int) -> int | None:
    """The limit in a complaint such as "max_tokens: 8192 > 4096, which is the maximum"."""
    is_over = re.search(r"(?i)too large|maximum|at most|range|less than|exceed", complaint)
    # A cap that is too large only beside this prompt is an overflow.
    if not (is_over and _ABOUT_CAP.search(complaint)) or re.search(
        r"(?i)context|prompt|input.tok", complaint
    ):
        return None
    numbers = map(int, re.findall(r"(?<![\w-])\d{3,7}(?![\w-])", complaint))
    return max((number for number in numbers if _SMALLEST_CAP <= number < asked), default=None)


def with_bounded_arrays(request: Prompt) -> Schema:
    """The request's schema. A small model under a grammar never ends an array by itself."""
    most = max(2, request.max_tokens // _TOKENS_PER_ITEM)

    def bounded(schema: Json) -> Json:
        if not isinstance(schema, dict):
            return schema
        inner = {key: bounded(value) for key, value in schema.items()}
        return inner | {"maxItems": most} if schema.get("type") == "array" else inner

    return dict(bounded(request.schema)) if request.max_tokens <= _SMALL_REPLY_TOKENS else request.schema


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
    """The first wait that it states and that makes sense, in seconds."""
    in_body, asked = _RETRY_DELAY.search(response.text), response.headers.get("retry-after", "")
    date = parsedate_tz(asked)
    readings: list[Callable[[], float]] = [
        lambda: float(response.headers.get("retry-after-ms", "")) / 1000,
        lambda: float(asked),
        lambda: mktime_tz(date) - time.time() if date else 0,
        lambda: float(in_body[1]) if in_body else 0,
    ]
    for read in readings:
        with suppress(ValueError, OverflowError):
            if 0 < (seconds := read()) < math.inf:
                return seconds
    return None
