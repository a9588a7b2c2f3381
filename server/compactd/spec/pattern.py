"""A `match` pattern, compiled within limits."""

import math
import re

import regex

from compactd import limits

_REPEAT_COUNT = re.compile(r"(?<!\\)\{(\d{1,12})(?:,\d*)?\}")
# `regex` unrolls counted repeats as it compiles, and that step has no timeout.
_MOST_REPEATS = 200_000


class PatternError(ValueError):
    pass


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    if len(pattern) > limits.PATTERN_CHARS:
        raise PatternError(f"it is longer than the limit of {limits.PATTERN_CHARS:,} characters")
    counts = [(max(int(m[1]), 1), pattern[m.start() - 1] == ")") for m in _REPEAT_COUNT.finditer(pattern)]
    of_groups = math.prod(count for count, after_group in counts if after_group)
    if of_groups * (1 + sum(count for count, after_group in counts if not after_group)) > _MOST_REPEATS:
        raise PatternError(f"its counted repeats multiply to more than {_MOST_REPEATS:,}")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        raise PatternError(str(error)) from error
