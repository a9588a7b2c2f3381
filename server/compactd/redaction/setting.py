"""Putting the `redact` setting in force."""

import functools
import hashlib
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from compactd.errors import Warnings
from compactd.redaction import custom

if TYPE_CHECKING:
    import regex

# Raise it when a rule changes, so that what was stored under the old rules is made again.
RULES_VERSION = 5


def redacting(sources: Sequence[str], warnings: Warnings) -> AbstractContextManager[None]:
    patterns = {}
    for number, source in enumerate(sources, 1):
        name = f"Pattern {number} of the 'redact' setting"
        patterns[name], fault = _compiled(source)
        if fault:
            warnings.add("invalid-settings", f"{name} is unusable ({fault}); it is matched as plain text")
    return custom.using(patterns, warnings)


def rules_in_force() -> str:
    """A fingerprint for the key of anything that keeps redacted text. It spells out no pattern."""
    if not (own := custom.in_force.get()):
        return str(RULES_VERSION)
    sources = ascii(sorted(pattern.pattern for pattern in own.patterns.values()))
    return f"{RULES_VERSION}-{hashlib.sha256(sources.encode()).hexdigest()[:16]}"


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> tuple["regex.Pattern[str]", str]:
    import regex

    from compactd.spec.pattern import PatternError, compile_pattern

    try:
        return compile_pattern(source), ""
    except PatternError as error:
        # It may be a password that was listed as it is.
        return regex.compile(re.escape(source)), str(error)
