"""A `match` pattern, compiled within limits."""

import re
from typing import TYPE_CHECKING

from compactd import limits
from compactd.patterns import lazy_pattern

if TYPE_CHECKING:
    import regex

# `regex` unrolls each repeat's minimum as it compiles, and that step has no timeout.
_LARGEST_UNROLLED = 10_000

_ESCAPE_OR_SET = r"\\.|\[\^?+\]?+(?:\[:\^?[\w =&./-]*+:\]|\\.|[^\]])*+\]?"
_IGNORED = lazy_pattern(rf"({_ESCAPE_OR_SET})|\(\?#(?:\\.|[^)])*+\)?", re.S)
_IGNORED_IF_VERBOSE = lazy_pattern(rf"{_IGNORED.pattern}|#[^\n]*|\s+", re.S)
_PIECE = lazy_pattern(rf"{_ESCAPE_OR_SET}|(?P<repeat>[+*?]|\{{(?P<least>\d*)(?:,\d*)?\}})[+?]?|.", re.S)
_VERBOSE = lazy_pattern(r"\(\?[a-zA-Z0-9]*x[a-zA-Z0-9]*\)")
# With these, the cost of compiling cannot be told from the text.
_OTHER_SYNTAX = lazy_pattern(r"\(\?[a-zA-Z0-9-]*(?:[xf]|V1)[a-zA-Z0-9-]*[:)]")


class PatternError(ValueError):
    pass


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    # Most specs have no pattern, and the editor's start need not wait for this.
    import regex

    if len(pattern) > limits.PATTERN_CHARS:
        raise PatternError(f"it is longer than the limit of {limits.PATTERN_CHARS:,} characters")
    if _unrolled_size(_significant(pattern)) > _LARGEST_UNROLLED:
        raise PatternError(f"its repeats multiply to more than the limit of {_LARGEST_UNROLLED:,} steps")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except RecursionError as error:
        raise PatternError("its groups nest too deeply") from error
    except Exception as error:
        # On odd flags and counts, `regex` also raises KeyError, AttributeError and others.
        raise PatternError(str(error)) from error


def field_names(pattern: str) -> list[str]:
    """The fields that a match fills. Raises `PatternError`."""
    groups = compile_pattern(pattern).groupindex
    return sorted(groups, key=groups.__getitem__) or ["text"]


def _significant(pattern: str) -> str:
    """The pattern without comments."""
    verbose = _VERBOSE.match(pattern)
    rest = (
        _IGNORED_IF_VERBOSE.sub(r"\1", pattern[verbose.end() :]) if verbose else _IGNORED.sub(r"\1", pattern)
    )
    if _OTHER_SYNTAX.search(rest) or (verbose and re.search("f|V1", verbose[0])):
        raise PatternError("the flag x may stand only at its start, and f and V1 are not supported")
    return rest


def _unrolled_size(pattern: str) -> int:
    # The size so far of each open group, and of the item that a repeat would apply to.
    sizes, last = [0], 0
    for piece in _PIECE.finditer(pattern):
        if piece["repeat"]:
            copies = 1 if piece["repeat"] == "+" else int(piece["least"] or 0)
            sizes[-1] += last * copies
            last *= copies + 1
        elif piece[0] == "(":
            sizes.append(0)
            last = 0
        else:
            last = sizes.pop() + 1 if piece[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
