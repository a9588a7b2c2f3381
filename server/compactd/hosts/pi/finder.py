"""Pi keeps a folder of session files for each directory, unless its settings name another."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, iglob
from pathlib import Path
from typing import Any

from compactd.conversation.loose import as_text
from compactd.errors import InputError
from compactd.hosts.finder import Finder, Opening
from compactd.settings.locations import pi_agent_dir, read_json_object


class PiFinder(Finder):
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    session_variable = "PI_SESSION_ID"

    def files(self, folder: Path) -> Iterator[str | Path]:
        name = re.sub(r"[/\\:]", "-", str(folder).lstrip("/\\"))
        yield from iglob(f"{escape(str(pi_agent_dir()))}/sessions/--{escape(name)}-*/*.jsonl")
        chosen = [os.environ.get("PI_CODING_AGENT_SESSION_DIR", "")]
        for settings in (folder / ".pi" / "settings.json", pi_agent_dir() / "settings.json"):
            with suppress(InputError):
                chosen.append(as_text(read_json_object(settings).get("sessionDir")))
        for place in filter(None, chosen):
            with suppress(OSError, ValueError):
                yield from (folder / os.path.expanduser(place)).glob("*.jsonl")

    def opening(self, path: Path, entries: Iterable[dict[str, Any]]) -> Opening | None:
        header: dict[str, Any] = {}
        for entry in entries:
            if entry.get("type") == "message":
                return Opening(as_text(header.get("id")), as_text(header.get("cwd")))
            header = entry if entry.get("type") == "session" else header
        return None


FINDER = PiFinder()
