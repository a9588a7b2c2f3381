"""Results as tables."""

from collections.abc import Sequence

from rich import box
from rich.table import Column, Table
from rich.text import Text

from compactd.cli.terminal import console, say
from compactd.conversation.loose import as_int, as_mapping
from compactd.text import Json, harmless, local_time, plural, to_json

_STATUS_STYLES = {"kept": "green", "shrunk": "yellow", "stale": "yellow", "dropped": "red", "failed": "red"}
_STUBS = {"callEdits": "call", "edits": "result", "attachmentEdits": "attachment"}
_SPARKS = "▁▂▃▄▅▆▇█"
_BAR_CELLS = 30
_ROWS_SHOWN, _TREND_POINTS = 10, 24


def table(*headers: str, numbers: Sequence[str] = ()) -> Table:
    columns = [Column(header, justify="right" if header in numbers else "left") for header in headers]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def show_compaction(result: Json) -> None:
    if result["strategy"] == "noop":
        say(f"Not compacted. {result['reason']}. To summarise it all, add --keep-recent-tokens 0.")
        return
    out, tokens, usage = console(), result["tokens"], result["usage"]
    spec = f"{result['spec']['name']} ({result['spec']['path'] or 'bundled'})"
    out.print(Text(harmless(f"Spec {spec}, strategy {result['strategy']}"), style="bold"))
    extracts = table("Extract", "Made by", "Tokens", "Status", numbers=["Tokens"])
    for extract in result["extracts"]:
        status = Text(extract["status"], style=_STATUS_STYLES.get(extract["status"], "dim"))
        extracts.add_row(harmless(extract["name"]), extract["strategy"], f"{extract['tokens']:,}", status)
    out.print(extracts)
    out.print(_budget_bar(tokens["summary"], tokens["budget"]))
    summarised = plural(result["firstKeptIndex"], "message")
    say(f"Context {tokens['before']:,} → {tokens['after']:,} tokens; {summarised} summarised")
    if usage["requests"]:
        cost = f"{usage['inputTokens']:,} tokens in, {usage['outputTokens']:,} out"
        say(f"Model   {plural(usage['requests'], 'request')}, {cost}")
    if result["checkpoint"]:
        say(f"Stored  checkpoint {result['checkpoint']} of session {result['sessionId']}")
    out.rule(style="dim")
    say(result["summary"])


def full_context_line(result: Json) -> str:
    tokens, stubs = result["tokens"], sum(len(result[name]) for name in _STUBS)
    trimmed = f"{plural(stubs, 'call or result', 'calls and results')} would be trimmed"
    sizes = f"{tokens['before']:,} → {tokens['after']:,} tokens"
    if result["strategy"] == "prune":
        return f"If the context were full, {trimmed}, with no summary: {sizes}."
    start = f"what precedes message {result['firstKeptIndex']:,} would be summarised"
    return f"If the context were full, {start}{f', and {trimmed}' if stubs else ''}: {sizes}."


def show_stubs(result: Json) -> None:
    stubs = [(edit, kind) for name, kind in _STUBS.items() for edit in result[name]]
    for edit, kind in sorted(stubs, key=lambda stub: stub[0]["index"]):
        console().rule(f"message {edit['index']}, {kind}", style="dim", align="left")
        arguments = edit.get("arguments", {}).items()
        lines = (
            f"{name}: {value if isinstance(value, str) else to_json(value)}" for name, value in arguments
        )
        say(edit.get("text") or "\n".join(lines))


def _budget_bar(used: int, budget: int | None) -> Text:
    if not budget:
        return Text(f"Budget  none; the summary is {used:,} tokens")
    cells = min(_BAR_CELLS, round(_BAR_CELLS * used / budget))
    return Text.assemble(
        "Budget  ",
        ("█" * cells, "red" if used > budget else "green"),
        ("░" * (_BAR_CELLS - cells), "dim"),
        f" {used:,} of {budget:,} tokens ({used / budget:.0%})",
    )


def show_stats(result: Json) -> None:
    out, compactions, store = console(), result["compactions"], result["store"]
    lines = sorted([*compactions, *result["trims"]], key=lambda line: as_int(line.get("timestamp")) or 0)
    counts = f"{plural(len(compactions), 'summary', 'summaries')} and {plural(len(result['trims']), 'trim')}"
    say(f"{plural(len(lines), 'compaction')}: {counts}" if lines else "No compactions yet.")
    if lines:
        numbers = ["Before", "After", "Summary", "Model"]
        rows = table("When", "Spec", "Strategy", *numbers, numbers=numbers)
        for line in lines[-_ROWS_SHOWN:]:
            cost = sum(as_int(tokens) or 0 for tokens in as_mapping(line.get("totalExtractCost")).values())
            names = line.get("specName"), "trim" if line.get("strategy") == "prune" else line.get("strategy")
            sizes = [
                *(as_int(line.get(key)) for key in ("tokensBefore", "tokensAfter", "summaryTokens")),
                cost,
            ]
            cells = ("" if size is None else f"{size:,}" for size in sizes)
            rows.add_row(
                local_time(as_int(line.get("timestamp"))), *(harmless(name or "") for name in names), *cells
            )
        out.print(rows)
    if result["trends"]:
        trends = table("Artifact", "Trend", "Tokens", "", numbers=["Tokens"])
        for name, trend in result["trends"].items():
            sizes_so_far, note = trend["tokens"], Text("growing" * trend["growing"], style="yellow")
            trends.add_row(
                harmless(name), sparkline(sizes_so_far[-_TREND_POINTS:]), f"{sizes_so_far[-1]:,}", note
            )
        out.print(trends)
    for decision in result["decisions"][-_ROWS_SHOWN:]:
        when = local_time(as_int(decision.get("timestamp")))
        say(f"Shadow  {when} {decision.get('strategy')}: {decision.get('reason')}")
    held = f"{plural(store['sessions'], 'session')}, {plural(store['checkpoints'], 'checkpoint')}"
    say(f"Store: {store['bytes'] / 1e6:,.1f} MB, {held}")


def sparkline(values: Sequence[int]) -> str:
    highest = max(*values, 1)
    return "".join(_SPARKS[max(0, value) * (len(_SPARKS) - 1) // highest] for value in values)
