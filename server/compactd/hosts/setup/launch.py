"""How another program starts this installation of compactd."""

import os
import platform
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from compactd.patterns import lazy_pattern

_PLAIN = lazy_pattern(r"[\w.:/-]+")


def own_command() -> list[str]:
    """It does not depend on PATH, which lacks a virtual environment when a desktop starts the host."""
    # Not `shutil.which`, which on Windows looks in the working directory first.
    script = os.path.join(sysconfig.get_path("scripts"), "compactd.exe" if is_windows() else "compactd")
    # Without -P, a module in the working directory would run in place of one of ours.
    return [script] if os.access(script, os.X_OK) else [sys.executable, "-P", "-m", "compactd"]


def command_line(words: Sequence[str]) -> str:
    """For the shell in which hosts run hooks: sh, or on Windows PowerShell.

    There, a line of plain words also suits Git Bash and cmd. One that needs quotes begins with `&`.
    """
    if not is_windows():
        return shlex.join(words)
    program = words[0].replace("\\", "/")
    quoted = [word if _PLAIN.fullmatch(word) else _for_powershell(word) for word in (program, *words[1:])]
    # Without `&`, PowerShell takes a quoted program for a string.
    return " ".join(quoted if quoted[0] == program else ["&", *quoted])


def shell_command(*arguments: str) -> str:
    """For an agent to run."""
    return command_line([*(["compactd"] if shutil.which("compactd") else own_command()), *arguments])


def recall_command(session: str, folder: Path) -> str:
    """As a summary names it. It works from any directory."""
    return f"the shell command `{shell_command('recall', '--session', session, '--cwd', str(folder))} QUERY`"


def is_windows() -> bool:
    return platform.system() == "Windows"


def _for_powershell(word: str) -> str:
    """It takes curly quotes for straight ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
