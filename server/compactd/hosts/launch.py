"""How another program starts this installation of compactd."""

import shutil
import sys
import sysconfig


def own_command() -> list[str]:
    """It does not depend on PATH, which lacks a virtual environment when a desktop starts the host."""
    script = shutil.which("compactd", path=sysconfig.get_path("scripts"))
    # Without -P, a module in the working directory would run in place of one of ours.
    return [script] if script else [sys.executable, "-P", "-m", "compactd"]
