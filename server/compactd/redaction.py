"""Secrets of well-known shapes, removed from all text that leaves the archive.

Redact before shortening: half a key no longer has its shape.
"""

import re
from typing import NamedTuple

from compactd.text import well_formed

REDACTED = "[REDACTED]"


class _Shape(NamedTuple):
    # Lower-case text without which the pattern cannot match. Looking for it is far cheaper.
    hints: tuple[str, ...]
    # Group 1 is context that stays.
    pattern: re.Pattern[str]


def _shape(hints: str, context: str, secret: str) -> _Shape:
    return _Shape(tuple(hints.split("|")), re.compile(f"({context}){secret}"))


_START = r"(?<![A-Za-z0-9])|(?<=\\[nt])"
_KEY_BODY = r"(?:(?:[\s\"',]|\\n)*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):[^\n\\]*))*+"
_SHAPES = (
    _shape(
        "private key",
        "",
        rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"
        r"(?:[^-]{0,200}-----END [A-Z ]{0,40}-----)?",
    ),
    _shape(
        "sk-", _START, r"sk-(?:(?:ant|proj|or|svcacct)-[\w-]{16,}|(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,})"
    ),
    _shape("k_live_|k_test_|whsec_", _START, r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _shape(
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", _START, r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})"
    ),
    _shape("glpat-|pypi-", _START, r"(?:glpat-[\w-]{20,}|pypi-AgE[\w-]{20,})"),
    _shape("npm_|hf_|gsk_|xai-", _START, r"(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,}"),
    _shape("akia|asia", _START, r"(?:AKIA|ASIA)[A-Z0-9]{16}"),
    _shape("aiza|ya29.", _START, r"(?:AIza|ya29\.)[\w-]{30,}"),
    _shape("xox", _START, r"xox[abeprs]-[A-Za-z0-9-]{10,}"),
    _shape("hooks.slack.com", r"hooks\.slack\.com/services/", r"[\w/]{20,}"),
    _shape("eyj", r"(?<![\w-])", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    _shape("bearer |: basic ", r"(?i:bearer|: basic) ", r"(?=[\w.~+/-]{0,200}[\d=])[\w.~+/-]{16,}=*"),
    _shape("://", r"://[^\s:/@]{0,100}:", r"(?![$<{])[^\s/@]{3,200}(?=@)"),
    _shape(
        "key|token|secret",
        r"(?i:(?:api|access|secret|private)[_-]?key|token|secret)\\?[\"']?[ \t]{0,3}[=:][ \t]{0,3}\\?[\"']?",
        r"(?=[\w+/-]{0,200}\d)(?=[\w+/-]{0,200}[A-Za-z])[\w+/-]{16,}+=*(?![(.]\w|\()",
    ),
    _shape(
        "passw",
        r"(?:PASSW(?:OR)?D=[\"']?|--password[= ]|(?i:passw(?:or)?d)[\"']?[ \t]?[=:][ \t]?[\"'])",
        r"(?![$<{\[-])[^\s\"'\\]{6,}",
    ),
)


def redact(text: str) -> str:
    """`text` without secrets, and safe to encode."""
    lowered = text.lower()
    for hints, pattern in _SHAPES:
        for hint in hints:
            if hint in lowered:
                text = pattern.sub(rf"\g<1>{REDACTED}", text)
                break
    return well_formed(text)
