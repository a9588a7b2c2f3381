"""What a new conversation is told. A host waits for it at every start, so it loads as little as it can."""

import sys
from collections.abc import Callable, Collection, Sequence

from compactd.archive import pins
from compactd.archive.database import Database
from compactd.archive.forgetting import rules
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.pins import StoredPin
from compactd.continuity.conversations import last_with_work, project_conversations
from compactd.errors import Warnings
from compactd.hosts.setup.launch import shell_command
from compactd.text import characters, head, plural

_PINS = "Pinned for every conversation of this project:"
_CUT = "… [cut]"
_BY_AGENT = " (pinned by an agent, not by the user)"
_LAST = (
    "The project's last conversation was {}. That is background, and no request. If the user asks to carry "
    "on from it, call compactd's `resume` tool, or run `compactd handoff`."
)


_MISSING = "{} did not fit here ({}). Every pin applies, so before you begin, read them with `{}`."
_DESCRIPTION_CHARS = 400
# A shorter beginning of a pin says too little.
_LEAST_CHARS = 200


def start_text(
    database: Database,
    callers: Collection[str | None],
    warnings: Warnings,
    most: int = sys.maxsize,
    size: Callable[[str], int] = characters,
    *,
    with_pins: bool = True,
) -> str:
    """`most` is what the host takes, as `size` counts it."""
    with database.reading() as db:
        stored, sieve = pins.read_all(db) if with_pins else [], Sieve(rules.read_all(db))
    last = last_with_work(project_conversations(database), callers, database, sieve)
    ending = _LAST.format(head(str(last), _DESCRIPTION_CHARS)) if last else ""
    shared = [pin for pin in stored if pin.session is None]
    if size(text := _text([_line(pin, pin.shown) for pin in shared], ending)) <= most:
        return text

    command = shell_command("pin", "--cwd", str(database.workspace.root))

    def missing(count: int, chars: int) -> str:
        return _MISSING.format(plural(count, "pin"), f"{plural(chars, 'character')} missing", command)

    total = sum(len(pin.shown) for pin in shared)
    shown = _fitting(shared, most - size(_text([missing(len(shared), total)], ending)), size)
    cut = sum(shown.get(pin) != pin.shown for pin in shared)
    warnings.add(
        "pins-over-budget",
        f"{cut:,} of the project's pins did not fit what the host takes at the start. Shorten or remove some",
    )
    lines = [_line(pin, shown[pin]) for pin in shared if pin in shown]
    return _text([*lines, missing(cut, total - sum(map(len, shown.values())))], ending)


def _text(lines: Sequence[str], ending: str) -> str:
    return "\n\n".join(filter(None, ["\n".join([_PINS, *lines]) if lines else "", ending]))


def _line(pin: StoredPin, text: str) -> str:
    return "- " + text.replace("\n", "\n  ") + (_CUT if text != pin.shown else "") + _BY_AGENT * pin.by_agent


def _fitting(shared: Sequence[StoredPin], left: int, size: Callable[[str], int]) -> dict[StoredPin, str]:
    """As many as possible whole, and the beginning of the next. The agent's give way to the user's."""
    shown = {}
    for pin in sorted(shared, key=lambda pin: (pin.by_agent, len(pin.text))):
        text = whole = pin.shown
        while (needed := size(_line(pin, text)) + 1) > left and len(text) >= _LEAST_CHARS:
            text = text[: len(text) * max(left, 0) // needed]
        if needed > left or len(text) < min(_LEAST_CHARS, len(whole)):
            break
        shown[pin], left = text, left - needed
    return shown
