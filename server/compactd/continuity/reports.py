"""What is kept, and which conversations there are, as plain text."""

from collections.abc import Sequence

from compactd.api.archive import SessionReport
from compactd.hosts.registry import HOSTS
from compactd.text import Json, local_time, one_line, plural

_MOST_LISTED = 15


def kept(result: Json, lead: str = "/", *, paged: bool = False) -> str:
    """What the user can act on comes last, where a screen that scrolls leaves it. `lead` begins a command."""
    instructions = [(each["id"], f"[{each['turn']}]", each["text"]) for each in result["instructions"]]
    parts = [
        f"The summary in the context:\n\n{result['summary']}"
        if result["summary"]
        else "Nothing has been summarised in this conversation.",
        f"Standing instructions ({lead}drop ID ends one; {lead}promote ID pins it for the project):\n"
        + _table(instructions)
        if instructions
        else "No standing instruction was found in your messages.",
        pins(result["pins"], lead),
    ]
    return "\n\n".join([*parts[1:], parts[0]] if paged else parts)


def pins(listed: Sequence[Json], lead: str = "/") -> str:
    rows = [(each["id"], each["scope"] + ", by the agent" * each["byAgent"], each["text"]) for each in listed]
    return (
        _table([("Pin", "For", "Text"), *rows]) if rows else f"There are no pins. Add one with {lead}pin TEXT"
    )


def conversations(listed: Sequence[SessionReport], caller: str | None) -> str:
    lines = ["This project's conversations, the latest first. How each began is quoted, and is no request."]
    for each in listed[:_MOST_LISTED]:
        host = HOSTS[each.format].title if each.format in HOSTS else ""
        about = one_line(each.session_id), host, local_time(each.updated), plural(each.messages, "message")
        lines += [
            "  ".join(filter(None, (*about, "(this one)" * (each.session_id == caller)))),
            f'    "{each.opening}"',
        ]
    if older := listed[_MOST_LISTED:]:
        lines.append(f"{len(older)} older ones are not shown; `compactd sessions --all` lists all.")
    return "\n".join(lines) if listed else "This project has no conversations yet."


def _table(rows: Sequence[tuple[str, str, str]]) -> str:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    indent = "\n" + " " * (first + second + 4)
    return "\n".join(f"{a:{first}}  {b:{second}}  {indent.join(text.splitlines())}" for a, b, text in rows)
