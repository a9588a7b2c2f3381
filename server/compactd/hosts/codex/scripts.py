"""Codex's code mode, in which the model calls every tool from a JavaScript `exec` script.

Codex writes an event for each patch and, in newer releases, for each command and MCP call. Events come
first. The calls that have none are read from the script's text when it ends, with what it printed as their
results. A slow script yields, and ends in the output of a later `wait` call.
"""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from compactd.conversation.loose import as_id, as_text
from compactd.conversation.model import Call, Kind, Message, ToolResult
from compactd.hosts.reading.content import Content
from compactd.hosts.reading.printed import SCRIPT_HEADER, results_of
from compactd.hosts.reading.results import Calls, is_refusal, unseen_pair
from compactd.patterns import lazy_pattern

if TYPE_CHECKING:
    from compactd.hosts.codex.javascript import ScriptCall

_ERROR = "Script error:\n"
# How an error begins when the tool of this name raised it.
_RAISED_BY = lazy_pattern(r"(?:Error: )?(apply_patch|patch|exec_command|exec command|write_stdin)\b")
_RAISERS = {"patch": "apply_patch", "exec command": "exec_command"}


class _Script(Struct):
    source: str
    # What had an event: for each, the tool's name, and its command if it has one.
    done: list[tuple[str, str]] = []


class Scripts:
    """The scripts in a run of items that have not ended."""

    def __init__(self) -> None:
        self._open: dict[str, _Script] = {}
        self._latest: _Script | None = None
        # Agents poll with the same script again and again.
        self._read: dict[str, list[ScriptCall]] = {}

    def begin(self, call: Call) -> None:
        if call.name == "exec" and list(call.arguments) == ["input"]:
            call.kind, call.unknown = Kind.OTHER, False
            self._latest = self._open[call.id] = _Script(as_text(call.arguments["input"]))
        elif call.name == "wait" and "cell_id" in call.arguments:
            call.job = f"cell {as_id(call.arguments['cell_id'])}"

    def resume(self, wait_id: str, source: str, done: list[tuple[str, str]]) -> None:
        self._open[wait_id] = _Script(source, done)

    def note_event(self, name: str, command: str) -> None:
        if self._latest:
            self._latest.done.append((name, command))

    def output(self, call_id: str, content: Content, calls: Calls) -> list[Message]:
        """Nothing, if it is not a script's."""
        wrapper = calls.get(call_id)
        if not content.texts or not (header := SCRIPT_HEADER.match(content.texts[0])):
            return []
        if wrapper and wrapper.name not in ("exec", "wait"):
            return []
        texts = [text for text in (content.texts[0][header.end() :], *content.texts[1:]) if text]
        result = ToolResult("\n".join(texts), call_id=call_id, images=content.images)
        script = self._open.pop(call_id, None)
        if header[2]:
            result.job = f"cell {header[2]}"
            return [result]
        result.failed, result.status_hidden = header[1] == "failed", header[1] == "terminated"
        result.ends_job = wrapper.job if wrapper else ""
        error = None
        if header[1] != "completed":
            before, _, error = (texts or [""]).pop().rpartition(_ERROR)
            texts += [before] * bool(before)
            result.refused = result.failed and is_refusal(error)
        nested = self._without_event(script, call_id, texts, error, calls) if script else []
        if (
            script
            and wrapper
            and "tools." in script.source
            and not (script.done or self._read[script.source])
        ):
            wrapper.unknown = error is None
        return [*nested, result]

    def _without_event(
        self, script: _Script, call_id: str, texts: list[str], error: str | None, calls: Calls
    ) -> list[Message]:
        # Its parser is loaded only for a conversation that has a script.
        from compactd.hosts.codex.javascript import GAP, calls_in

        if script.source not in self._read:
            self._read[script.source] = calls_in(script.source)
        written = [each for each in self._read[script.source] if each.is_certain]
        made = [calls.add(f"{call_id}/{n}", *_name_and_arguments(each)) for n, each in enumerate(written, 1)]
        had_event = _had_event(made, script.done, GAP)
        if error is None:
            results = results_of(made, texts)
        else:
            made, results = _until_error(made, had_event, texts, error)
        messages: list[Message] = []
        for call, result, is_told in zip(made, results, had_event, strict=False):
            if not is_told and (call.kind is not Kind.SHELL or call.command.strip(GAP)):
                pair = unseen_pair(call, result)
                messages += pair[:1] + calls.finish(result)
        return messages


def _name_and_arguments(written: "ScriptCall") -> tuple[str, dict[str, Any]]:
    name = written.name.removeprefix("message_user__")
    return name, written.given if isinstance(written.given, dict) else {"input": written.given}


def _had_event(made: list[Call], done: list[tuple[str, str]], gap: str) -> list[bool]:
    left: dict[str, list[str]] = {}
    for name, command in done[: 10 * len(made)]:
        left.setdefault(name.replace("-", "_"), []).append(command)
    told = []
    for call in made:
        events, command = left.get(call.name, []), call.command or call.job
        # A command that is still running has no event yet, while a later one may.
        is_exact = bool(command) and gap not in command
        told.append(command in events if is_exact else bool(events))
        if told[-1]:
            events.remove(command if is_exact else events[0])
    return told


def _until_error(
    made: list[Call], had_event: list[bool], texts: list[str], error: str
) -> tuple[list[Call], list[ToolResult]]:
    """The calls that are known to have run in a script that failed. The last is the one that raised."""
    raiser = _RAISED_BY.match(error)
    name = _RAISERS.get(raiser[1], raiser[1]) if raiser else ""
    suspects = [rank for rank, call in enumerate(made) if call.name == name and not had_event[rank]]
    if not suspects:
        # The script's own code is at fault. Calls that printed something came before it.
        return made[: len(texts)], results_of(made[: len(texts)], texts)
    failure = ToolResult(error, failed=True, refused=is_refusal(error))
    return made[: suspects[0] + 1], [*results_of(made[: suspects[0]], texts), failure]
