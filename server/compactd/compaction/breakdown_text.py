"""The result of `context` as text, which the command line and the hosts show as it is."""

from collections.abc import Sequence

from compactd.api.lifecycle import Breakdown, ContextResult, Dropped, Share
from compactd.text import one_line, plural

_COLUMNS, _NAME_COLUMNS, _BAR_CELLS = 80, 18, 24
_SOURCE_COLUMNS = 60
_TOOLS_SHOWN, _REQUESTS_SHOWN = 8, 8
_OTHER = "`other` is what the provider counts beyond the messages, such as the prompt."


def context_text(result: ContextResult) -> str:
    heading = f"The context holds about {result.tokens:,} tokens"
    if result.window:
        heading += f" of {result.window:,} ({result.tokens / result.window:.0%})"
    blocks = [heading, *_tables(result)]
    if any(kind.name == "other" for kind in result.kinds):
        blocks[1] += f"\n  {_OTHER}"
    blocks += _dropped(result.dropped) if result.dropped else ["Nothing has been compacted yet."]
    return "\n\n".join(blocks)


def _dropped(dropped: Dropped) -> list[str]:
    who = "The last compaction" if dropped.checkpoint else "The host's own compactions have"
    heading = (
        f"{who} dropped {plural(dropped.messages, 'message')} of about {dropped.tokens:,} tokens,\n"
        f"and left a summary of {dropped.summary_tokens:,}"
    )
    requests = dropped.requests[-_REQUESTS_SHOWN:]
    if earlier := len(dropped.requests) - len(requests):
        requests.insert(0, f"({earlier:,} earlier)")
    return [heading, *_tables(dropped), *_titled("The user's messages", requests)]


def _tables(breakdown: Breakdown) -> list[str]:
    largest = [
        f"{each.tokens:>7,}  turn {each.turn:<3} {_ends(each.source, _SOURCE_COLUMNS)}"
        for each in breakdown.largest
    ]
    tools = breakdown.tools[:_TOOLS_SHOWN]
    calls = [f"  {plural(tool.count, 'call')}" for tool in tools]
    return [
        *_titled("By kind", _bars(breakdown.kinds, breakdown.tokens)),
        *_titled("By tool", [*map(str.__add__, _bars(tools, breakdown.tokens), calls)]),
        *_titled("Largest results", largest),
    ]


def _bars(shares: Sequence[Share], total: int) -> list[str]:
    lines = []
    for share in shares:
        part = share.tokens / max(total, 1)
        bar = ("█" * round(part * _BAR_CELLS)).ljust(_BAR_CELLS, "░")
        name = _clipped(one_line(share.name), _NAME_COLUMNS).ljust(_NAME_COLUMNS)
        lines.append(f"{name} {bar} {share.tokens:>9,} {part:>4.0%}")
    return lines


def _titled(title: str, lines: Sequence[str]) -> list[str]:
    return ["\n".join([title, *(_clipped(f"  {line}", _COLUMNS) for line in lines)])] if lines else []


def _clipped(text: str, columns: int) -> str:
    return text if len(text) <= columns else f"{text[: columns - 1]}…"


def _ends(text: str, columns: int) -> str:
    """A path says most at its end."""
    start = columns // 3
    return text if len(text) <= columns else f"{text[:start]}…{text[start + 1 - columns :]}"
