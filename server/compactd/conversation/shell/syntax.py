"""A command line: first as a shell's syntax gives it, then as what it does."""

from enum import Enum
from typing import NamedTuple

from msgspec import Struct

from compactd.conversation.patches import Change

# Long enough for any command that someone typed, here-documents aside. Past it, the rest is data.
PARSED_CHARS = 20_000


class Invocation(Struct):
    """Words with their quotes removed, and their variables as written."""

    words: list[str]
    before: str = ""
    after: str = ""
    # The files that standard output goes to.
    outputs: list[str] = []
    appends: bool = False
    # Text that it is fed: a here-document, or a string.
    input: str = ""


class Subshell(Enum):
    START = "("
    END = ")"


class Split(NamedTuple):
    invocations: list[Invocation | Subshell]
    heredocs: list[str]


class Simple(NamedTuple):
    """One program's run, without prefixes such as `sudo` and `NAME=value`."""

    words: tuple[str, ...]
    outputs: tuple[str, ...]
    # The operators before and after it; empty at either end of the script.
    before: str
    after: str
    # Where it runs, relative to where the script starts. None when a variable hides that.
    directory: str | None = ""


class Script(NamedTuple):
    """Its paths are relative to where it starts. The fields that `Call` has too mean the same."""

    steps: tuple[Simple, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # Where its `cd` steps lead; empty without one, or when a variable hides it.
    directory: str = ""
    heredocs: tuple[str, ...] = ()
    removes: tuple[str, ...] = ()
    writes_if_failed: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()


NO_SCRIPT = Script()
