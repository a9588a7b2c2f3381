"""A project for an editor to open."""

import os
import sys
from pathlib import Path

from support import pi
from support.spec_text import SPEC


def write_spec(folder, text=SPEC, path=".pi/compaction/mine.yaml"):
    (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def write_conversation(home, folder, messages):
    """Where Pi keeps the conversations that it had in `folder`."""
    sessions = home / ".pi/agent/sessions" / f"--{str(folder).strip('/').replace('/', '-')}--"
    sessions.mkdir(parents=True, exist_ok=True)
    header, *entries = pi.entries(messages)
    return pi.write_jsonl(sessions / "synthetic.jsonl", [header | {"cwd": str(folder)}, *entries])


def path_with_compactd():
    return f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
