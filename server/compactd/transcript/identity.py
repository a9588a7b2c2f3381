"""Keys and refs. Both come from content, so a message has the same ones however and whenever it arrives."""

import hashlib
import json
import re

from compactd.transcript.model import (
    Record,
    ToolResult,
)

# Decimal, because the tokenizer packs three digits into a token and fewer hex digits.
_REF_DIGITS = 9
_REFS = 10**_REF_DIGITS
REF = re.compile(rf"m\d{{{_REF_DIGITS}}}")

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def fingerprint(text: str) -> int:
    digest = hashlib.sha1(text.encode(errors="surrogatepass"), usedforsecurity=False).digest()
    return int.from_bytes(digest[:7])


def content_key(record: Record) -> int:
    pieces: list[str] = []
    for message in record.messages:
        outcome = f"{message.call_id} {message.failed}" if isinstance(message, ToolResult) else " False"
        pieces += (message.role, f"{message.timestamp} {outcome}", message.text)
        for call in message.calls:
            pieces += (call.id, call.name)
            for name, value in sorted(call.arguments.items()):
                pieces += (name, value if isinstance(value, str) else _canonical(value))
        if message.images:
            pieces.append(_canonical(record.raw))
    return fingerprint("\0".join(pieces) or _canonical(record.raw))


def ref_for(key: int, part: int = 0) -> str:
    return "m" + str((key + part) % _REFS).zfill(_REF_DIGITS)


def identify(record: Record, key: int) -> None:
    record.key = key
    for part, message in enumerate(record.messages):
        message.ref = ref_for(key, part)
