"""Secrets of well-known shapes, removed from all text that leaves the archive.

Redact before shortening: half a key no longer has its shape.
"""

import functools
import hashlib
import re
from typing import NamedTuple

from compactd.redaction import custom
from compactd.text import well_formed

REDACTED = "[REDACTED]"
# Raise it when a rule changes, so that what was stored under the old rules is made again.
RULES_VERSION = 1
_CACHED_CHARS = 300


class _Shape(NamedTuple):
    # One of these is in any lower-cased text that the pattern matches. Each starts with a literal, which
    # makes looking for it some fifty times quicker.
    hints: tuple[re.Pattern[str], ...]
    # Group 1 is context that stays.
    pattern: re.Pattern[str]


def _shape(hints: str, context: str, secret: str) -> _Shape:
    return _Shape(tuple(map(re.compile, hints.split())), re.compile(f"({context}){secret}"))


_START = r"(?<![A-Za-z0-9])|(?<=\\[nt])"
_ASSIGNED = r"[\\\"'=:\s]{1,12}(?=[\w+/-]{0,200}\d)[\w+/-]{16}"
_KEY_BODY = r"(?:(?:[\s\"',]|\\n)*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):[^\n\\]*))*+"
_SHAPES = (
    _shape(
        r"-----begin",
        "",
        rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"
        r"(?:[^-]{0,200}-----END [A-Z ]{0,40}-----)?",
    ),
    _shape(
        r"sk-[\w-]{16}",
        _START,
        r"sk-(?:(?:ant|proj|or|svcacct)-[\w-]{16,}|(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,})",
    ),
    _shape("k_(?:live|test)_ whsec_", _START, r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _shape("gh[pousr]_ github_pat_", _START, r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"),
    _shape("glpat- pypi-", _START, r"(?:glpat-[\w-]{20,}|pypi-AgE[\w-]{20,})"),
    _shape(
        r"_(?:(?<=npm_)|(?<=hf_)|(?<=gsk_))\w{30} xai-", _START, r"(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,}"
    ),
    _shape(r"ia(?<=a[ks]ia)\w{16}", _START, r"(?:AKIA|ASIA)[A-Z0-9]{16}"),
    _shape("aiza ya29", _START, r"(?:AIza|ya29\.)[\w-]{30,}"),
    _shape("xox", _START, r"xox[abeprs]-[A-Za-z0-9-]{10,}"),
    _shape("hooks.slack.com", r"hooks\.slack\.com/services/", r"[\w/]{20,}"),
    _shape("eyj", r"(?<![\w-])", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    _shape(r"bearer\s :\sbasic\s", r"(?i:bearer|: basic) ", r"(?=[\w.~+/-]{0,200}[\d=])[\w.~+/-]{16,}=*"),
    _shape(r"://[^\s:/@]{0,100}:[^\s/@]{3,200}@", r"://[^\s:/@]{0,100}:", r"(?![$<{])[^\s/@]{3,200}(?=@)"),
    _shape(
        f"key{_ASSIGNED} token{_ASSIGNED} secret{_ASSIGNED}",
        r"(?i:(?:api|access|secret|private)[_-]?key|token|secret)\\?[\"']?[ \t]{0,3}[=:][ \t]{0,3}\\?[\"']?",
        r"(?=[\w+/-]{0,200}\d)(?=[\w+/-]{0,200}[A-Za-z])[\w+/-]{16,}+=*(?![(.]\w|\()",
    ),
    _shape(
        "passw",
        r"(?:PASSW(?:OR)?D=[\"']?|--password[= ]|(?i:passw(?:or)?d)[\"']?[ \t]?[=:][ \t]?[\"'])",
        r"(?![$<{\[-])[^\s\"'\\]{6,}",
    ),
)


def rules_in_force() -> str:
    """A fingerprint for the key of anything that keeps redacted text. It gives no pattern away."""
    if not (own := custom.in_force.get()):
        return str(RULES_VERSION)
    sources = ascii(sorted(pattern.pattern for pattern in own.patterns.values()))
    return f"{RULES_VERSION}-{hashlib.sha256(sources.encode()).hexdigest()[:16]}"


def redact(text: str) -> str:
    """`text` without secrets, and safe to encode."""
    if own := custom.in_force.get():
        pieces: list[str] = []
        position = 0
        for start, end in sorted(own.spans(text)):
            if position <= start < end:
                pieces += text[position:start], REDACTED
            position = max(position, end) if start < end else position
        text = "".join(pieces) + text[position:]
    if len(text) <= _CACHED_CHARS:
        return _redact_short(text)
    return _redact(text)


def _redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern in _SHAPES:
        for hint in hints:
            if hint.search(lowered):
                text = pattern.sub(rf"\g<1>{REDACTED}", text)
                break
    return well_formed(text)


# Paths and commands come back again and again.
_redact_short = functools.lru_cache(maxsize=4_096)(_redact)
