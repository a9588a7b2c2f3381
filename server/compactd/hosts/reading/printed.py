"""Sharing out what a code-mode script printed among the calls that it made."""

from collections.abc import Iterator, Sequence

from compactd.conversation.loose import as_id, as_int, as_text, parsed
from compactd.conversation.model import Call, Kind, ToolResult
from compactd.hosts.reading.content import read_content
from compactd.patterns import lazy_pattern
from compactd.text import Json

# How a script's output begins.
SCRIPT_HEADER = lazy_pattern(
    r"Script (completed|failed|terminated|running with cell ID (\w+))[^\n]*+\n"
    r"(?:Wall time[^\n]*+\n)?Output:\n?"
)
# What the tools that have nothing to say give back.
_SILENCE = ("{}", "undefined", "null", "")
_JSON_CHARS = 2_000_000
_DEEPEST = 3


def results_of(calls: Sequence[Call], texts: Sequence[str]) -> list[ToolResult]:
    """One for each call. Where it is unclear whose a text is, it is nobody's."""
    values = [parsed(text) if text[:1] in "{[" and len(text) < _JSON_CHARS else None for text in texts]
    results = [ToolResult(status_hidden=_runs_command(call)) for call in calls]
    commands = [rank for rank, call in enumerate(calls) if _runs_command(call)]
    outcomes = [outcome for value in values for outcome in _outcomes(value, 0)]
    if commands and len(outcomes) == len(commands):
        for rank, outcome in zip(commands, outcomes, strict=True):
            results[rank] = outcome
        return results
    said = [(text, value) for text, value in zip(texts, values, strict=True) if text.strip() not in _SILENCE]
    talkers = [rank for rank, call in enumerate(calls) if call.kind not in (Kind.EDIT, Kind.WRITE, Kind.TODO)]
    if len(said) == len(calls):
        talkers = list(range(len(calls)))
    elif len(talkers) == 1 and len(said) > 1:
        said = [("\n".join(text for text, _ in said), None)]
    for rank, (text, value) in zip(talkers, said, strict=True) if len(said) == len(talkers) else ():
        results[rank].text = text
        if isinstance(value, dict) and isinstance(value.get("content"), list):
            # An MCP server's result.
            results[rank].text = read_content(value["content"]).text
            results[rank].failed = value.get("isError") is True
        elif _runs_command(calls[rank]) and len(own := list(_outcomes(value, 0))) == 1:
            results[rank] = own[0]
    return results


def _runs_command(call: Call) -> bool:
    return call.kind is Kind.SHELL or bool(call.job)


def _outcomes(value: Json, depth: int) -> Iterator[ToolResult]:
    """Commands' results, as Codex and Pi give them to a script."""
    if isinstance(value, dict) and "output" in value and ("exit_code" in value or "session_id" in value):
        code = as_int(value.get("exit_code"))
        job = as_id(value.get("session_id")) if code is None else ""
        text = as_text(value["output"])
        yield ToolResult(
            text, exit_code=code, failed=bool(code), job=job, status_hidden=code is None and not job
        )
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _outcomes(item, depth + 1)
