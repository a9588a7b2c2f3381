"""The result of `preview`, as a Markdown page for the editor to open."""

from compactd.authoring.docs import code, code_block
from compactd.text import Json, plural, without_colours


def preview_page(result: Json, spec_path: str, conversation: str, is_short: bool) -> str:
    tokens, summarised = result["tokens"], plural(result["firstKeptIndex"], "message")
    budget = f" of a budget of {tokens['budget']:,}" if tokens["budget"] else ""
    parts = [
        f"# Preview of {code(spec_path)}",
        f"On {conversation}. No model was asked, and nothing was compacted.",
        "The conversation is too short to compact, so all of it is summarised here." * is_short,
        f"The summary of {summarised} takes {tokens['summary']:,} tokens{budget}. "
        f"The context would go from {tokens['before']:,} to {tokens['after']:,} tokens.",
        _table(result["extracts"]),
        "## Warnings" * bool(result["warnings"]),
        "\n".join(f"- {code(warning['message'])}" for warning in result["warnings"]),
        "## Summary",
        code_block(without_colours(result["summary"])),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(extracts: list[Json]) -> str:
    """Padded, since most editors show the page as text."""
    rows = [["Extract", "Made by", "Tokens", "Status"]]
    rows += [
        [code(each["name"]).replace("|", "\\|"), each["strategy"], f"{each['tokens']:,}", each["status"]]
        for each in extracts
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
