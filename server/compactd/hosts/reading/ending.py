"""The end of a transcript, for a hook that runs at every step and cannot afford to read it all."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from compactd import limits
from compactd.conversation.loose import as_mapping

# More than one step adds, though it be a compaction that copies all that it keeps.
_END_BYTES = 8 * limits.MIB


def ending_of(path: Path) -> bytes:
    """Nothing, if there is no such file."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                file.seek(max(0, os.path.getsize(path) - _END_BYTES))
                return file.read(_END_BYTES)
    return b""


def last_entry(lines: bytes, mark: bytes) -> dict[str, Any]:
    """The last that holds the mark. One with a `"` cannot be in a message's text, where JSON escapes that."""
    if (found := lines.rfind(mark)) < 0:
        return {}
    line = lines[lines.rfind(b"\n", 0, found) + 1 :].partition(b"\n")[0]
    try:
        return as_mapping(json.loads(line))
    except (ValueError, RecursionError):
        return {}
