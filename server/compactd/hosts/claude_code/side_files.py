"""What Claude Code keeps in the folder beside a session's file."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compactd import limits
from compactd.conversation.loose import as_mapping, as_text, parsed_object
from compactd.conversation.model import Record
from compactd.errors import InputError
from compactd.hosts.anthropic.reader import blocks_of
from compactd.hosts.reading.base import StoredOutput, Subagent
from compactd.hosts.reading.content import read_content
from compactd.hosts.reading.entries import stamp_of
from compactd.patterns import lazy_pattern
from compactd.text import Json

_STORED_OUTPUT = lazy_pattern(
    r"(?:saved to|saved at):? [^\n]{0,1000}?[/\\]tool-results[/\\]([\w.-]{1,200}\w)"
)
_NOTICE_CHARS = 1_500


def stored_outputs(path: Path, records: list[Record]) -> Iterator[StoredOutput]:
    """Only the session's own folder is looked in, whatever path the result gives."""
    folder = path.parent.parent if path.parent.name == "subagents" else path.with_suffix("")
    if not os.path.isdir(folder := folder / "tool-results"):
        return
    for position, record in enumerate(records):
        for block in _results(record.raw):
            if name := _STORED_OUTPUT.search(read_content(block.get("content")).text, 0, _NOTICE_CHARS):
                call_id = as_text(block.get("tool_use_id"))
                yield StoredOutput(position, folder / name[1], call_id, block.get("is_error"))


def subagents(path: Path, entries: list[Json]) -> list[Subagent]:
    launches = {
        as_text(details["agentId"]): "".join(as_text(each.get("tool_use_id")) for each in _results(entry)[:1])
        for entry in map(as_mapping, entries)
        if isinstance(details := entry.get("toolUseResult"), dict) and "agentId" in details
    }
    files = sorted((path.with_suffix("") / "subagents").glob("**/agent-*.jsonl"))
    # Early releases had no folder.
    files += [path.with_name(f"agent-{name}.jsonl") for name in launches if name.isalnum()]
    agents = []
    for file in filter(os.path.isfile, files):
        name = file.stem.removeprefix("agent-")
        # Until an agent returns, only the file beside its transcript says which call started it.
        with suppress(InputError):
            about = parsed_object(limits.read_text(file.with_suffix(".meta.json"), limits.SETTINGS_BYTES))
            launches[name] = as_text(about.get("toolUseId")) or launches.get(name, "")
        agents.append(Subagent(name, file, launches.get(name, ""), stamp_of(file)))
    return agents


def _results(line: Json) -> list[dict[str, Json]]:
    blocks = blocks_of(as_mapping(as_mapping(line).get("message")))
    return [block for block in blocks if block.get("type") == "tool_result"]
