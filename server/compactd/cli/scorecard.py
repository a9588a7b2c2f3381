"""The result of `eval` as a table."""

import statistics
from collections.abc import Callable, Sequence

from compactd.cli.tables import table
from compactd.cli.terminal import console, say, show_warnings
from compactd.text import Json, harmless

_MEASURES = {
    "userMessages1": "User messages, 1 round",
    "userMessages10": "User messages, 10 rounds",
    "modifiedFiles1": "Modified files, 1 round",
    "modifiedFiles10": "Modified files, 10 rounds",
    "openErrors": "Open errors",
    "expected1": "Expected facts, 1 round",
    "expected10": "Expected facts, 10 rounds",
}
# What ten rounds lost includes what one did, nearly always.
_LOSSES = ("userMessages10", "modifiedFiles10", "openErrors", "expected10")
_LOSSES_NAMED = 4
_CAVEAT = (
    "A summary is sent again with every later turn, so of two that keep the same, the smaller is better.\n"
    "In brackets: a plain tail of the conversation, of the same size. Shares are means over transcripts.\n"
    "These are string matches. They show that a fact is present, not that a model will use it, and not "
    "whether a summary is true or clear. A paraphrase counts as lost."
)


def show_scorecard(result: Json) -> None:
    by_spec: dict[str, list[Json]] = {}
    for row in result["results"]:
        by_spec.setdefault(harmless(row["spec"]), []).append(row)
    scores = table("", *by_spec, numbers=list(by_spec))

    def add_figure(title: str, key: str, combined: Callable[[list[int]], float]) -> None:
        figures = (combined([row["scores"][key] for row in rows]) for rows in by_spec.values())
        scores.add_row(title, *(f"{figure:,.0f}" for figure in figures))

    add_figure("Mean size, tokens", "tokens", statistics.mean)
    add_figure("Largest size, tokens", "tokens", max)
    for measure, title in _MEASURES.items():
        shares = [
            (_share(rows, "scores", measure), _share(rows, "plainTail", measure)) for rows in by_spec.values()
        ]
        if shares[0][0] or not measure.startswith("expected"):
            scores.add_row(title, *(f"{own} ({tail})" if own else "none to keep" for own, tail in shares))
    add_figure("Longest time, ms", "milliseconds", max)
    add_figure("Model tokens", "modelTokens", sum)
    console().print(scores)
    for spec, rows in by_spec.items():
        _show_losses(spec, rows)
    say(_CAVEAT)
    show_warnings(result)


def _share(rows: Sequence[Json], side: str, measure: str) -> str:
    scores = (row[side][measure] for row in rows)
    shares = [score["kept"] / total for score in scores if (total := score["kept"] + len(score["lost"]))]
    return f"{statistics.mean(shares):.0%}" if shares else ""


def _show_losses(spec: str, rows: Sequence[Json]) -> None:
    losses = {
        m: list(dict.fromkeys(lost for row in rows for lost in row["scores"][m]["lost"])) for m in _LOSSES
    }
    say(f"{spec} lost:" if any(losses.values()) else f"{spec} lost nothing that is measured.")
    for measure, lost in losses.items():
        if lost:
            more = f"; and {len(lost) - _LOSSES_NAMED} more (--json lists all)" * (len(lost) > _LOSSES_NAMED)
            say(f"  {_MEASURES[measure].partition(',')[0]}: {'; '.join(lost[:_LOSSES_NAMED])}{more}")
    say("")
