"""What a command is for, whether it failed, and which lines of its output say why."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from compactd.redaction import redact
from compactd.text import head, without_colours
from compactd.transcript.model import Call, Message, ToolResult
from compactd.transcript.shell import Simple, parse_script

_SEARCHES = {"grep", "rg", "egrep", "ag", "diff", "cmp", "test", "[", "which", "pgrep", "command", "lsof"}
# Programs that look around or move files. Nobody needs to be reminded how to run them.
_ROUTINE = _SEARCHES | set(
    "cd pwd ls cat head tail sed awk find fd wc echo printf nl sort uniq cut tr xargs tee true false sleep "
    "stat file tree du df ps jq od xxd hexdump mkdir rmdir rm mv cp touch chmod ln for while done fi else "
    "elif } set export read date kill pkill wait jobs apply_patch perl basename dirname realpath type".split()
)
_ROUTINE_GIT = set(
    "status diff log show add commit branch checkout switch rev-parse ls-files grep blame remote stash "
    "restore mv rm config merge-base".split()
)
_TAIL_CHARS = 3_000
_FAILURE_REPORT = re.compile(
    r"^(?:--- FAIL|FAIL(?:ED)?\b|npm (?:ERR!|error) |Traceback \(most|error(?:\[E\d+\])?: "
    r"|make.{0,20}: \*\*\* )|: error TS\d+|\b[1-9]\d{0,5} (?:failed|failing)\b|^(?:#|ℹ) fail [1-9]",
    re.M,
)
# Each report has one of these, which are far quicker to look for.
_FAILURE_WORDS = ("FAIL", "fail", "error", "ERR!", "Traceback", "***")
_ALL_PASSED = re.compile(r"\b0 fail(?:ed|ures|ing)?\b|^(?:#|ℹ) fail 0", re.M)
_CAUSE = re.compile(
    r"error|exception|panic|fatal|\bfail|assert|expected|denied|refused|not found|no such|cannot|can't"
    r"|could not|undefined|timed out|invalid|✗|✖|×|^E  |^\S+:\d+:",
    re.I,
)
_GRAVE = re.compile("rror|FAIL|ERROR|fatal|FATAL|panic|Exception")
_NOISE = re.compile(
    r"^(?:npm (?:ERR!|error) (?:code|path|workspace|location|command|Lifecycle)|[>$] |at |ok\b|PASS|✓|✔)"
    r"|(?:exited with|exit) code|^\W*$",
    re.I,
)
_SCANNED_CHARS = 6_000
_LINES, _LINE_CHARS = 4, 200


class Purpose(NamedTuple):
    # The steps that do work, each without its redirections and filters.
    work: tuple[str, ...]
    # Whether a later step hides their exit status.
    hides_status: bool
    ends_in_search: bool


@functools.lru_cache(maxsize=4096)
def purpose(command: str) -> Purpose:
    steps = parse_script(command).steps
    work = [step for step in steps if not _is_routine(step) and step.before != "|"]
    hidden = any(step.after in ("|", ";", "||", "\n") and step is not steps[-1] for step in work)
    searches = bool(steps) and steps[-1].words[0] in _SEARCHES
    return Purpose(tuple(" ".join(step.words) for step in work), hidden, searches)


def _is_routine(step: Simple) -> bool:
    program, *arguments = step.words
    return program in _ROUTINE or (program == "git" and not _ROUTINE_GIT.isdisjoint(arguments[:3]))


def has_failed(call: Call | None, result: Message) -> bool:
    if not isinstance(result, ToolResult):
        return False
    if not call or not call.command:
        return result.failed
    intent = purpose(call.command)
    if result.failed:
        # A search that finds nothing exits with 1.
        quiet = not intent.work or len(result.text) < 200
        return not (
            intent.ends_in_search and result.exit_code == 1 and quiet and not _reports_failure(result)
        )
    return intent.hides_status and _reports_failure(result)


def _reports_failure(result: Message) -> bool:
    tail = without_colours(result.text[-_TAIL_CHARS:])
    if not any(word in tail for word in _FAILURE_WORDS):
        return False
    reports = [report.end() for report in _FAILURE_REPORT.finditer(tail)]
    # A passing test may log an error. The runner's own count comes last.
    return bool(reports) and not _ALL_PASSED.search(tail, reports[-1])


def outcome_label(result: Message, failed: bool) -> str:
    assert isinstance(result, ToolResult)
    if result.refused:
        return "refused by the user"
    if not failed:
        return "still running" if result.job else "ok"
    return f"failed, exit {result.exit_code}" if result.exit_code else "failed"


def decisive_lines(output: str) -> list[str]:
    """The few lines that name a failure's cause, or else the last ones."""
    lines = list(dict.fromkeys(_spoken_lines(output)))
    causes = [line for line in lines if _CAUSE.search(line)]
    if len(causes) > _LINES:
        causes = [*causes[: _LINES - 1], causes[-1]]
    return [head(line, _LINE_CHARS) for line in causes or lines[-2:]]


def _spoken_lines(output: str) -> Iterator[str]:
    lines = redact(without_colours(output)).splitlines()
    if len(output) > 2 * _SCANNED_CHARS:
        lines = lines[:80] + [line for line in lines[80:-80] if _GRAVE.search(line)][:20] + lines[80:][-80:]
    return (line for line in (line[:1000].strip() for line in lines) if not _NOISE.search(line))
