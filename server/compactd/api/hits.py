"""Hits as text, for an agent or for a person. Every client shows them this way."""

from typing import NamedTuple

from compactd.api.archive import Hit, RecallResult
from compactd.text import harmless, local_time, one_line


class Wording(NamedTuple):
    """How the reader asks for more."""

    to_read: str
    # It has a place for the offset.
    to_page: str


def for_a_tool(scope: str) -> Wording:
    in_scope = ' with scope: "project"' * (scope == "project")
    return Wording(
        f"To read a message in full, recall its ref{in_scope}. Add around: 3 for the messages beside it.",
        "There is more: call again with offset {}.",
    )


_FOR_A_TOOL = for_a_tool("branch")


def page_text(result: RecallResult, wording: Wording = _FOR_A_TOOL, *, names_sessions: bool = False) -> str:
    blocks = [hit_text(hit, names_session=names_sessions) for hit in result.hits]
    if not blocks:
        return "Nothing matches."
    more = "" if result.next_offset is None else f"\n{wording.to_page.format(result.next_offset)}"
    return "\n\n".join([*blocks, wording.to_read + more])


def hit_text(hit: Hit, *, names_session: bool) -> str:
    about = [
        f"{hit.ref} {hit.role}",
        "" if hit.turn is None else f"turn {hit.turn}",
        local_time(hit.timestamp),
        f"session {hit.session_id}" if names_session else "",
        f"and {hit.repeats} like it" if hit.repeats else "",
        hit.source,
    ]
    heading = one_line(harmless(" · ".join(filter(None, about))))
    # With a margin on every line, nothing that a tool printed can pass for a heading or for our own words.
    return "\n".join([f"── {heading}", *(f"│ {line}".rstrip() for line in harmless(hit.text).splitlines())])
