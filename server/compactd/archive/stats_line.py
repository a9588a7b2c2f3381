"""A compaction's line in the stats. pi-custom-compactor's readers know its keys."""

from collections.abc import Mapping

from compactd.api.compact import CompactParams, CompactResult
from compactd.archive.artifacts import file_content
from compactd.archive.model import Checkpoint
from compactd.archive.stats import Line
from compactd.spec.model import Spec
from compactd.summary.fitting.view import entry_count
from compactd.text import Json
from compactd.tokens.counting import Meter, extrapolated


def stats_line(
    params: CompactParams,
    result: CompactResult,
    checkpoint: Checkpoint,
    spec: Spec,
    values: Mapping[str, Json],
    meter: Meter,
) -> Line:
    """`values` are the artifacts, by their extracts' names."""
    cost = {"inputTokens": result.usage.input_tokens, "outputTokens": result.usage.output_tokens}
    artifacts, sharing = {}, sum(extract.strategy == "llm" for extract in spec.extracts.values())
    for report in result.extracts:
        if (data := values[report.name]) is None:
            continue
        content = file_content(data)
        artifacts[report.name] = {
            "path": spec.extracts[report.name].persist,
            "tokens": meter.scaled(extrapolated(content)),
            "sizeBytes": len(content),
            "strategy": report.strategy,
            "entries": entry_count(data),
            "trimmed": report.status in ("shrunk", "dropped"),
        }
        if report.strategy == "llm":
            # The extracts share each request, and so its cost.
            artifacts[report.name]["extractCost"] = {key: n // sharing for key, n in cost.items()}
    return {
        "timestamp": checkpoint.created,
        "sessionId": checkpoint.session,
        "checkpoint": checkpoint.id,
        "strategy": result.strategy,
        "tokensBefore": params.used_tokens or result.tokens.before,
        "summaryTokens": result.tokens.summary,
        "reassemblyTokens": sum(report.tokens for report in result.extracts),
        "reassemblyBudget": result.tokens.budget,
        "contextWindow": params.context_window,
        "specName": result.spec.name,
        "specPath": result.spec.path,
        "totalExtractCost": cost,
        "artifacts": artifacts,
    }
