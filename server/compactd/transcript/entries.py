"""A transcript file as a list of JSON values, whatever host wrote it."""

import json
from pathlib import Path

from compactd import limits
from compactd.errors import InputError, Warnings
from compactd.text import Json

_DAMAGED_LINES_NAMED = 5
# NaN is not JSON, and would make the replies that return it unreadable.
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode


def read_entries(path: Path, warnings: Warnings) -> list[Json]:
    """JSON Lines, a JSON array, or one JSON object. A damaged line costs only that line."""
    text = limits.read_bounded(path, limits.TRANSCRIPT_BYTES).decode("utf-8-sig", errors="replace")
    if "\0" in text[:4]:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8")
    try:
        document = _decode(text)
    except (ValueError, RecursionError) as error:
        if text[:200].lstrip().partition("\n")[0].strip() in ("[", "{"):
            raise InputError(f"{path}: not JSON ({error})") from error
        return _read_lines(path, text.split("\n"), warnings)
    return document if isinstance(document, list) else [document]


def _read_lines(path: Path, lines: list[str], warnings: Warnings) -> list[Json]:
    entries, damaged = [], 0
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        try:
            entry = _decode(line.removeprefix("\ufeff"))
            if not isinstance(entry, dict):
                raise ValueError("not an object")
            entries.append(entry)
        except (ValueError, RecursionError) as error:
            # A last line with no line end is still being written.
            if number < len(lines) and (damaged := damaged + 1) <= _DAMAGED_LINES_NAMED:
                cause = getattr(error, "msg", error)
                warnings.add(
                    "damaged-line", f"{path}:{number}: skipped a line that is not a record ({cause})"
                )
    if damaged > _DAMAGED_LINES_NAMED:
        warnings.add("damaged-line", f"{path}: skipped {damaged - _DAMAGED_LINES_NAMED} more damaged lines")
    return entries
