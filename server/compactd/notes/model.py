"""What a model is to the rest of compactd, and how its calls fail. What it says is redacted here."""

import json
from enum import Enum, auto
from typing import NamedTuple, Protocol

from msgspec import Struct

from compactd.patterns import lazy_pattern
from compactd.redaction import redact, redact_json
from compactd.spec.format import Schema
from compactd.text import Json, head, one_line

_OBJECT_START = lazy_pattern(r'\{\s*["}]')
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).raw_decode


class Prompt(NamedTuple):
    system: str
    prompt: str
    max_tokens: int
    schema: Schema
    # It goes after the conversation itself, and so holds no transcript.
    follow_up: bool = False
    # Asks a model that thinks to do little of it.
    low_effort: bool = False


class Reply(NamedTuple):
    text: str
    # Why the text cannot be used, such as a length stop. It was paid for all the same.
    fault: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


def json_in(reply: str) -> Json:
    """The first object, whatever is around it. Raises `ValueError`."""
    start = _OBJECT_START.search(reply)
    return redact_json(_decode(reply, start.start() if start else len(reply))[0])


LENGTH_STOP = "the reply was cut off at its length limit"
REFUSAL = "the model refused"


class Model(Protocol):
    # Two models of one name give interchangeable answers.
    name: str
    context_window: int
    max_output_tokens: int | None
    sees_conversation: bool

    async def complete(self, request: Prompt) -> Reply: ...


class Fault(Enum):
    OVERFLOW = auto()
    RATE_LIMIT = auto()
    OUTAGE = auto()
    FINAL = auto()


class ModelError(Exception):
    def __init__(self, message: str, fault: Fault = Fault.FINAL, retry_after: float | None = None) -> None:
        super().__init__(head(one_line(redact(message)), 300))
        self.fault, self.retry_after = fault, retry_after


class ModelUsage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    requests: int = 0
