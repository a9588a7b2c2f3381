"""The messages that compactd adds to JSON-RPC and LSP."""

from typing import NamedTuple

from compactd.api import archive, compact, continuity, lifecycle, params, results
from compactd.api.base import Wire


class Method(NamedTuple):
    params: type[Wire]
    # None for a notification.
    result: type[Wire] | None
    summary: str


TO_SERVER = {
    "compact": Method(
        compact.CompactParams, compact.CompactResult, "Summarise the older messages, and archive them."
    ),
    "preview": Method(
        compact.CompactParams,
        compact.CompactResult,
        "As `compact`, with each extract's data. It writes nothing and keeps a one-shot override.",
    ),
    "plan": Method(lifecycle.PlanParams, lifecycle.PlanResult, "Decide whether to prune or compact now."),
    "prune": Method(
        lifecycle.PruneParams,
        lifecycle.PruneResult,
        "Archive old calls and results, and give stubs for them.",
    ),
    "dialogue": Method(
        lifecycle.DialogueParams,
        lifecycle.DialogueResult,
        "Give the latest messages, trimmed, as text for a host that keeps none.",
    ),
    "checkCall": Method(
        lifecycle.CheckCallParams, lifecycle.CheckCallResult, "Refuse a call that would write a stub."
    ),
    "carried": Method(
        continuity.CarriedParams,
        continuity.CarriedResult,
        "Give the skills, rules and plan that a host keeps with a summary.",
    ),
    "recall": Method(
        archive.RecallParams, archive.RecallResult, "Search the archive, or read one message in full."
    ),
    "sessions": Method(archive.SessionsParams, archive.SessionsResult, "List the archived conversations."),
    "pin": Method(
        archive.PinParams, archive.PinResult, "Add, remove or list the texts that every summary must hold."
    ),
    "start": Method(
        continuity.StartParams, continuity.StartResult, "Give the text that a new conversation starts with."
    ),
    "resume": Method(
        continuity.ResumeParams,
        continuity.ResumeResult,
        "Give another conversation's handoff note, and continue its lineage.",
    ),
    "kept": Method(
        continuity.KeptParams,
        continuity.KeptResult,
        "Show the instructions, pins and summary in force, or drop an instruction.",
    ),
    "command": Method(
        continuity.CommandParams,
        continuity.CommandResult,
        "Carry out a command that the user typed in the host.",
    ),
    "forget": Method(
        archive.ForgetParams, archive.ForgetResult, "Erase a text, a message, a session or what is old."
    ),
    "context": Method(
        params.ContextParams,
        lifecycle.ContextResult,
        "Say what fills the context, and what the last compaction dropped. It changes nothing.",
    ),
    "rollback": Method(
        archive.RollbackParams,
        archive.RollbackResult,
        "Give back what a compaction dropped, and restore the artifacts.",
    ),
    "reassemble": Method(
        params.LineageParams, lifecycle.ReassembleResult, "Give the artifacts that a context lacks."
    ),
    "useSpec": Method(
        lifecycle.UseSpecParams, lifecycle.UseSpecResult, "Choose the spec, or list the choices."
    ),
    "stats": Method(archive.StatsParams, archive.StatsResult, "Report past compactions."),
    "cleanOrphans": Method(
        archive.CleanOrphansParams, archive.CleanOrphansResult, "Find, and remove, unused state."
    ),
    "sessionEvent": Method(lifecycle.SessionEventParams, None, "Say that the session has changed."),
}

TO_CLIENT = {
    "host/complete": Method(results.CompletionRequest, params.Completion, "Ask the host's model."),
    "willCompact": Method(compact.WillCompact, None, "A compaction has begun."),
    "didCompact": Method(compact.DidCompact, None, "A compaction has ended."),
}
