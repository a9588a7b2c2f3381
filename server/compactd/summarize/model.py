"""What a model is to the rest of compactd, and how its calls fail."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from compactd.redaction import redact
from compactd.spec.format import Schema
from compactd.text import head, one_line

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request_too_large|(?:prompt|input) is too long"
    r"|input token count.{0,80}exceeds|maximum (?:context|prompt) length"
    r"|context (?:window|length|size).{0,40}exceed|exceeds?.{0,40}context (?:window|length|size|limit)",
    re.I,
)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_error|credit balance", re.I)
_RATE_LIMIT = re.compile(r"\b(?:429|529)\b|rate.?limit|too many requests|overloaded", re.I)


class Request(NamedTuple):
    system: str
    prompt: str
    max_tokens: int
    schema: Schema
    # It goes after the conversation itself, and so holds no transcript.
    follow_up: bool = False


class Reply(NamedTuple):
    text: str
    # Why the text cannot be used, such as a length stop. It was paid for all the same.
    fault: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


LENGTH_STOP = "the reply was cut off at its length limit"
REFUSAL = "the model refused"


class Model(Protocol):
    # Two models of one name give interchangeable answers.
    name: str
    context_window: int
    max_output_tokens: int | None
    sees_conversation: bool

    async def complete(self, request: Request) -> Reply: ...


class Fault(Enum):
    OVERFLOW = auto()
    RATE_LIMIT = auto()
    OUTAGE = auto()
    FINAL = auto()


class ModelError(Exception):
    def __init__(self, message: str, fault: Fault = Fault.FINAL, retry_after: float | None = None) -> None:
        super().__init__(head(one_line(redact(message)), 300))
        self.fault, self.retry_after = fault, retry_after


def classify(message: str, status: int | None = None) -> Fault:
    """What a provider's error calls for. Hosts pass on its text and no status."""
    if _NO_CREDIT.search(message):
        return Fault.FINAL
    if status in (429, 529) or (status is None and _RATE_LIMIT.search(message)):
        return Fault.RATE_LIMIT
    if status == 413 or _OVERFLOW.search(message):
        return Fault.OVERFLOW
    return Fault.OUTAGE if status and (status >= 500 or status == 408) else Fault.FINAL


@dataclass
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    requests: int = 0
