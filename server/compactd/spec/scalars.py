"""Scalars by YAML 1.2's core schema. PyYAML's own are those of 1.1, where `no` is false and `012` is ten."""

import json
import math

from compactd.patterns import lazy_pattern

Scalar = str | int | float | bool | None

_CONSTANTS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_DECIMAL = lazy_pattern(r"[-+]?[0-9]{1,100}")
_OCTAL_OR_HEX = lazy_pattern(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,80}")
_FLOAT = lazy_pattern(r"[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
# Twelve to YAML, but twelve thousand to much of the world: it is never taken for a whole number.
_DOTTED_THOUSANDS = lazy_pattern(r"[0-9]{1,3}\.[0-9]{3}")
_SAFE_UNQUOTED = lazy_pattern(r"[\w./][\w./ -]*(?<! )")


def plain_value(text: str) -> Scalar:
    """What `text` means without quotes."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _OCTAL_OR_HEX.fullmatch(text):
        return int(text, 0)
    if not _FLOAT.fullmatch(text):
        return text
    number = float(text)
    is_whole = number.is_integer() and abs(number) < 2**53 and not _DOTTED_THOUSANDS.fullmatch(text)
    return int(number) if is_whole else number


def quoted(text: str) -> str:
    if text.isprintable() and ('"' in text or "\\" in text):
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text, ensure_ascii=False)


def in_quotes(typed: str) -> str:
    """What was typed as a bare value. Its lines stay as they are, since YAML joins them alike in quotes."""
    if "\n" not in typed and "\r" not in typed:
        return quoted(typed)
    if '"' in typed or "\\" in typed:
        return "'" + typed.replace("'", "''") + "'"
    return f'"{typed}"'


def written(text: str) -> str:
    """`text` as YAML that reads back the same, in block or flow style."""
    return text if _SAFE_UNQUOTED.fullmatch(text) and plain_value(text) == text else quoted(text)
