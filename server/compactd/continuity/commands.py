"""The commands that a user types in any host. Each is made of methods, and none asks a model."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from compactd.api.archive import RecallResult
from compactd.api.continuity import CommandParams, CommandResult
from compactd.api.hits import Wording, page_text
from compactd.continuity import reports
from compactd.continuity.arguments import Arguments, Misuse, read_arguments
from compactd.errors import InputError
from compactd.text import Json, harmless

Call = Callable[[str, Json], Awaitable[Json]]

_LINEAGE = ("sessionId", "parent")
_CONVERSATION = (*_LINEAGE, "messages", "transcriptPath", "format")


class Typed(NamedTuple):
    """A command as the user gave it."""

    params: CommandParams
    arguments: Arguments
    call: Call

    def given(self, *names: str) -> dict[str, Json]:
        """Those of the params that the client sent. A null `parent` differs from none."""
        fields = CommandParams.model_fields
        sent = {fields[name].alias: name for name in self.params.model_fields_set & fields.keys()}
        return {name: getattr(self.params, sent[name]) for name in names if name in sent}


async def run_command(params: CommandParams, call: Call) -> CommandResult:
    run, usage = _COMMANDS[params.name]
    try:
        result = await run(Typed(params, read_arguments(params.args, usage), call))
    except Misuse:
        raise InputError(f"Usage: /{params.name} {usage}".strip()) from None
    result.text = harmless(result.text)
    return result


async def _kept(typed: Typed) -> CommandResult:
    if typed.arguments.text:
        raise Misuse
    kept = await typed.call("kept", typed.given(*_CONVERSATION))
    return CommandResult(text=reports.kept(kept, paged=typed.params.paged))


async def _drop(typed: Typed) -> CommandResult:
    instruction, pins = await _instruction(typed)
    if pin := next((each["id"] for each in pins if each["text"] == instruction["text"]), None):
        raise InputError(
            f"That is also a pin, which every summary holds. Remove it first: /pin --remove {pin}"
        )
    await typed.call("kept", typed.given(*_CONVERSATION) | {"drop": instruction["id"]})
    return CommandResult(
        text=f"Dropped: {instruction['text']}\nNo later summary of this conversation will hold it.",
        context=f"The user has withdrawn this instruction, so stop following it: {instruction['text']}",
    )


async def _promote(typed: Typed) -> CommandResult:
    instruction, _ = await _instruction(typed)
    await typed.call("pin", typed.given("contextWindow") | {"text": instruction["text"]})
    return CommandResult(text=f"Pinned for every conversation of this project: {instruction['text']}")


async def _instruction(typed: Typed) -> tuple[Json, list[Json]]:
    """The one that was named, and the pins in force."""
    if len(typed.arguments.text.split()) != 1:
        raise Misuse
    kept = await typed.call("kept", typed.given(*_CONVERSATION))
    if not (found := [each for each in kept["instructions"] if each["id"] == typed.arguments.text.lower()]):
        raise InputError(f"No standing instruction has the id '{typed.arguments.text}'. /kept lists them")
    return found[-1], kept["pins"]


async def _recall(typed: Typed) -> CommandResult:
    (flags, text), around = typed.arguments, typed.arguments.number("around")
    if not text:
        raise Misuse
    search = {
        # A query that is a ref is read as that ref.
        "ref" if around else "query": text,
        "around": around,
        "scope": "project" if "all" in flags else "branch",
        "since": flags.get("since"),
        "role": flags.get("role"),
        "offset": typed.arguments.number("offset"),
    }
    found = RecallResult.model_validate(await typed.call("recall", typed.given(*_LINEAGE, "stubs") | search))
    wording = Wording(
        f"To read a message in full: /recall {'--all ' * ('all' in flags)}REF",
        "There is more: put --offset {} before the query.",
    )
    return CommandResult(text=page_text(found, wording, names_sessions="all" in flags))


async def _pin(typed: Typed) -> CommandResult:
    flags, text = typed.arguments
    if ("remove" if text else "project") in flags:
        raise Misuse
    whose = {} if "project" in flags else typed.given(*_LINEAGE)
    change = {"text": text or None, "remove": flags.get("remove")}
    pins = (await typed.call("pin", whose | typed.given("contextWindow") | change))["pins"]
    if text:
        done = f"Pinned for {'every session of this project' if 'project' in flags else 'this session'}.\n"
    else:
        done = f"Removed the pin {flags['remove']}.\n" if flags else ""
    return CommandResult(text=done + reports.pins(pins))


async def _forget(typed: Typed) -> CommandResult:
    flags, text = typed.arguments
    subjects = {
        "text": text,
        "ref": flags.get("ref"),
        "sessionId": flags.get("session"),
        "before": flags.get("before"),
    }
    if len(subject := {name: value for name, value in subjects.items() if value}) != 1:
        raise Misuse
    is_confirmed = typed.params.confirmed or "confirm" in flags
    found = await typed.call("forget", subject | {"confirm": is_confirmed})
    # A text is worth forgetting with no match too, since it is then kept out of later compactions.
    if is_confirmed or not (found["matches"] or text):
        return CommandResult(text=found["text"])
    if typed.params.can_confirm:
        return CommandResult(text=found["text"], needs_confirmation=True)
    return CommandResult(
        text=f"{found['text']}\nTo erase it, run /forget --confirm {typed.params.args.strip()}"
    )


async def _carry_on(typed: Typed) -> CommandResult:
    flags, text = typed.arguments
    if len(text.split()) + len(flags) > 1:
        raise Misuse
    if flags:
        listed = await typed.call("sessions", typed.given("sessionId") | {"discover": True})
        return CommandResult(text=f"{listed['text']}\nTo carry on from one: /carry-on ID")
    resumed = await typed.call(
        "resume", typed.given("sessionId", "contextWindow") | {"continues": text or None}
    )
    return CommandResult(
        text=f"This conversation now continues {resumed['about']}. Say what to do next.",
        context=resumed["text"],
    )


_COMMANDS: dict[str, tuple[Callable[[Typed], Awaitable[CommandResult]], str]] = {
    "kept": (_kept, ""),
    "recall": (_recall, "[--all] [--since DATE] [--role ROLE] [--around N] [--offset N] QUERY or REF"),
    "pin": (_pin, "[--project] TEXT, or --remove ID, or nothing to list the pins"),
    "drop": (_drop, "ID, of an instruction that /kept lists"),
    "promote": (_promote, "ID, of an instruction that /kept lists"),
    "forget": (_forget, "[--confirm] TEXT, or --ref REF, --session ID or --before DATE"),
    "carry-on": (_carry_on, "[ID], or --list"),
}
