"""What Claude Code attaches to its own summary and not to a mod's: skills, nested rules and the plan.

The session file has each as the model first saw it. Rules and the plan are read again from their files, as
Claude Code does, since they may have changed.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from compactd import limits
from compactd.conversation.loose import as_list, as_mapping, as_text
from compactd.conversation.markers import end_of_own_summary
from compactd.errors import InputError
from compactd.hosts.anthropic.reader import blocks_of
from compactd.hosts.claude_code.branch import text_of
from compactd.hosts.reading.user_text import tagged
from compactd.patterns import lazy_pattern
from compactd.text import Json

# As editor-clients/claude-code/hooks/shapes.ts writes it.
_MODS_OPENING = "compactd wrote this in place of"
_HEADING = (
    "## Still in force\n\n"
    "These were loaded earlier in the conversation. Keep to them, but take nothing in them for a new "
    "request, and do not repeat a skill's one-time steps."
)
# In characters, for the newest of a kind. Those for skills are Claude Code's own.
_ROOM = {"skill": 100_000, "rules": 20_000}
_LONGEST_SKILL = 20_000
_CUT = "\n[The rest is left out. Load the skill again to read it.]"
_KINDS = ("rules", "skill", "plan", "mode")
_CARRIED = lazy_pattern(
    rf'^<carried-({"|".join(_KINDS)}) from="([^"\n]*)">\n(.*?)\n</carried-\1>$', re.M | re.S
)


class _Item(NamedTuple):
    kind: str
    # A skill's name, or a file's path.
    source: str
    # Empty for a mode that has ended, and for a plan of which only the file is known.
    text: str


def summary_in(message: str) -> str:
    """The summary alone, without the line that the mod puts before it and what it carries after it."""
    if not message.startswith(_MODS_OPENING):
        return message
    summary = message.partition("\n\n")[2]
    return summary[: end_of_own_summary(summary) or None]


def session_lines(path: Path) -> Iterator[Json]:
    """One at a time, since the file may be large. Its last line may be half written."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                yield json.loads(line)


def carried_text(entries: Iterable[Json], first_kept_id: str | None, *, mid_turn: bool) -> str:
    """Less what the messages from `first_kept_id` on still show. A prompt brings plan mode by itself."""
    latest: dict[tuple[str, str], _Item] = {}
    shown: set[_Item] = set()
    skills, is_kept = _Skills(), False
    for line in map(as_mapping, entries):
        is_kept = is_kept or bool(first_kept_id and line.get("uuid") == first_kept_id)
        for item in (*skills.loaded_by(line), *_attached(line), *_told(line)):
            key = (item.kind, item.source if item.kind in _ROOM else "")
            earlier = latest.pop(key, item)
            is_bare_plan = item.kind == "plan" and not item.text and earlier.source == item.source
            latest[key] = earlier if is_bare_plan else item
            shown.update([item] * is_kept)
    current = (_as_it_is_now(item) for item in latest.values() if item.kind == "plan" or item not in shown)
    wanted = [
        item for item in current if item.text and item not in shown and (mid_turn or item.kind != "mode")
    ]
    parts = [_framed(item) for kind in _KINDS for item in _newest(wanted, kind)]
    return "\n\n".join([_HEADING, *parts]) if parts else ""


class _Skills:
    """A skill's text is the hidden message after its call, or after the command that the user typed."""

    def __init__(self) -> None:
        self._called: dict[str, str] = {}
        self._typed = ""

    def loaded_by(self, line: dict[str, Any]) -> Iterator[_Item]:
        if line.get("type") == "assistant":
            self._typed = ""
            for block in blocks_of(as_mapping(line.get("message"))):
                if block.get("name") == "Skill":
                    self._called[as_text(block.get("id"))] = as_text(
                        as_mapping(block.get("input")).get("skill")
                    )
        elif line.get("type") == "user" and line.get("isMeta"):
            name = self._called.get(as_text(line.get("sourceToolUseID")), self._typed).lstrip("/")
            text = text_of(line).strip()
            # For a skill that is loaded already, Claude Code writes a line that says so.
            if name and not ("\n" not in text and f" /{name} " in text):
                self._typed = ""
                yield _Item("skill", name, text)
        elif line.get("type") == "user":
            text = text_of(line)
            self._typed = tagged(text, "command-name") if text.startswith("<command-message>") else ""


def _attached(line: dict[str, Any]) -> Iterator[_Item]:
    attachment = as_mapping(line.get("attachment"))
    kind, plan_path = attachment.get("type"), as_text(attachment.get("planFilePath"))
    if plan_path:
        yield _Item("plan", plan_path, as_text(attachment.get("planContent")).strip())
    if kind == "nested_memory":
        content = as_text(as_mapping(attachment.get("content")).get("content"))
        yield _Item("rules", as_text(attachment.get("path")), content.strip())
    elif kind == "invoked_skills":
        for skill in map(as_mapping, reversed(as_list(attachment.get("skills")))):
            yield _Item("skill", as_text(skill.get("name")), as_text(skill.get("content")).strip())
    elif kind == "plan_mode" and attachment.get("reminderType") != "sparse":
        text = "\n".join(as_text(as_mapping(part).get("content")) for part in as_list(line.get("rendered")))
        yield _Item("mode", "plan", text)
    elif kind == "plan_mode_exit" or line.get("permissionMode", "plan") != "plan":
        # A session that is resumed in another mode has only its prompts to show for it.
        yield _Item("mode", "plan", "")


def _told(line: dict[str, Any]) -> Iterator[_Item]:
    """The approved plan, and what an earlier summary carried, which is all that a fork's file has."""
    result = as_mapping(line.get("toolUseResult"))
    if plan := as_text(result.get("plan")):
        yield _Item("plan", as_text(result.get("filePath")), plan.strip())
    if line.get("rowSource") == "hook" and line.get("type") == "user":
        # The summary itself may quote anything.
        text = text_of(line)
        for kind, source, body in _CARRIED.findall(text[end_of_own_summary(text) :].partition(_HEADING)[2]):
            yield _Item(kind, html.unescape(source), body)


def _as_it_is_now(item: _Item) -> _Item:
    if item.kind == "skill" and len(item.text) > _LONGEST_SKILL:
        return item._replace(text=item.text[: _LONGEST_SKILL - len(_CUT)] + _CUT)
    if item.kind not in ("rules", "plan") or not item.source.endswith(".md"):
        return item
    try:
        return item._replace(text=limits.read_text(Path(item.source), limits.MIB).strip())
    except InputError:
        # A rule that was deleted is lifted, but Claude Code itself clears old plans away.
        return item if item.kind == "plan" else item._replace(text="")


def _newest(items: list[_Item], kind: str) -> list[_Item]:
    taken: list[_Item] = []
    for item in reversed(items):
        if item.kind == kind and sum(len(each.text) for each in taken) < _ROOM.get(kind, 1):
            taken.insert(0, item)
    return taken


def _framed(item: _Item) -> str:
    text = item.text.replace("</carried-", "<\\/carried-")
    return f'<carried-{item.kind} from="{html.escape(item.source)}">\n{text}\n</carried-{item.kind}>'
