"""Output for people and for scripts. Transcript text is never markup and never an escape code."""

import io
import json
import sys
from typing import TYPE_CHECKING

from compactd.text import Json, harmless

if TYPE_CHECKING:
    from rich.console import Console


def use_utf8() -> None:
    """On pipes and files, whatever the locale. Windows would use a code page, which lacks most letters."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal can show only its own encoding, so it gets an escape for the rest.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    """Text as it is, with no wrapping, so that it can be piped and copied."""
    print(harmless(text))


def remark(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def complain(text: str) -> None:
    remark(f"error: {text}")


def show_warnings(result: Json) -> None:
    for warning in result["warnings"]:
        remark(f"warning: {warning['message']} [{warning['code']}]")


def show_json(result: Json) -> None:
    print(json.dumps(result, indent=2))


def show_result(result: Json, text: str, as_json: bool = False) -> None:
    """`text` is what people read of it."""
    if as_json:
        show_json(result)
    else:
        say(text)
        show_warnings(result)
