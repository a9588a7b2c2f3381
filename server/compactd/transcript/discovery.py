"""Finding the conversation that a host last had in a folder."""

import re
from pathlib import Path
from typing import NamedTuple

from compactd.settings import pi_agent_dir


class Found(NamedTuple):
    host: str
    path: Path


def latest_conversation(folder: Path) -> Found | None:
    encoded = re.sub(r"[/\\:]", "-", str(folder).lstrip("/\\"))
    files = (pi_agent_dir() / "sessions" / f"--{encoded}--").glob("*.jsonl")
    return max(
        (Found("Pi", path) for path in files), key=lambda found: found.path.stat().st_mtime, default=None
    )
