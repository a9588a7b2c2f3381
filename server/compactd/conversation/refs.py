"""Refs: the names, such as m123456789, by which a summary points at an archived message."""

from typing import NamedTuple

from compactd.conversation.model import Message
from compactd.patterns import lazy_pattern

# Decimal, because the tokenizer packs three digits into a token and fewer hex digits.
_DIGITS = 9
REF_COUNT = 10**_DIGITS
REF = lazy_pattern(rf"m[0-9]{{{_DIGITS}}}")


class Cited(NamedTuple):
    """A message with its ref."""

    ref: str
    message: Message


def ref_text(number: int) -> str:
    return "m" + str(number % REF_COUNT).zfill(_DIGITS)


def ref_number(ref: str) -> int:
    return int(ref[1:])
