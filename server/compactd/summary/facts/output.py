"""Choosing a few lines of a tool's output. The patterns only choose: whatever is chosen is quoted."""

import json
import re
from itertools import groupby

from compactd.patterns import lazy_pattern
from compactd.text import Json, head, to_json, without_colours

GAP = "…"
# These five are for text in lower case. A report is believed anywhere, and a mere hint only near the end.
_REPORT = lazy_pattern(
    r"\W{0,4}(?:fail(?:ed)?\b(?!:? +0)|error[:\[ ]|err!|fatal|panic|conflict|e |found [1-9]\d* error)"
    r"|[\w.]*(?:error|exception):|\S+(?::\d+[: ]|\(\d+,\d+\): )|.*(?:: error\b|\[rejected\]| failed$)|[✗✖×]"
)
_HINT = lazy_pattern(
    r"error|fail|assert|expected|denied|refused|not found|no such|cannot|can't|could not|timed? ?out|invalid"
    r"|unknown |unrecogni|warn"
)
_COUNT = lazy_pattern(
    r"\d (?:\w+ )?(?:pass|fail|error|issue|problem|warning|skipped|vulnerabilit|test|example)"
)
_OPENING_COUNT = lazy_pattern(
    r"\W*(?:pass|fail)(?:ed)?:? +\d|(?:tests?|checked|found):? +\d|no \w+ found|all \w+ passed"
)
_ALARM = lazy_pattern(
    r"\n\W{0,4}(?:fail(?:ed)?\b|error[:\[ ]|err!|fatal|panic|traceback|conflict|found [1-9]\d* error)"
    r"|: error\b|error: |[\n ][1-9]\d{0,5} (?:fail|errors?[\n,.]|issues?:)"
)
_NOISE = lazy_pattern(
    r"npm (?:warn|notice|WARN)|(?:hint|remote):(?: |$)(?!.*(?:error|http))|at |(?:\[\w+\] )?[>$] "
    r"|\(node:\d|\(Use `node|Debugger |WARNING: Running pip|\[notice\] "
    r"|Waiting for the debugger|[.sxF]+ +\[ *\d+%\]$|\W*$"
)
_NONE_FAILED = lazy_pattern(r"\b0 fail|fail(?:ed|ures)?:? +0\b")
_EXIT = lazy_pattern(r"(?:Command exited with code|Exit code:?) \d+$|\((?:\w+ completed with )?no output\)$")
_PASSING = ("ok ", "PASS", "✓", "✔", "--- PASS", "(pass)")
COMMIT_LINE = lazy_pattern(r"^\[[^\]\n]+ [0-9a-f]{7,40}\] .*", re.M)
_LINK = lazy_pattern(r"://| -> ")
_OF_COMMIT = lazy_pattern(
    r"\d+ files? changed|(?:create|delete) mode |(?:rename|rewrite|mode change) |Date: |To "
)
_IDENTIFYING_KEY = lazy_pattern(
    r"(?:^|_)id$|Id$|^(?:key|number|status|state|url|html_url|name|error|message)$"
)
_END_CHARS, _JSON_CHARS = 2_000, 100_000
_LINES, _LINE_CHARS, _WHOLE_CHARS = 3, 170, 240
# A program's counts are among these.
_LAST_LINES = 12


def decisive_lines(output: str) -> list[str]:
    """The few lines that name a failure's cause, or else the last ones."""
    return _decisive(_lines(_ends(output)))


def with_gaps(chosen: list[str], lines: list[str]) -> list[str]:
    """Lines that were apart must not read as one message. Each that is `chosen` may have been cut short."""
    marked, rest = list[str](), iter(lines)
    for line in chosen:
        passed = next((n for n, each in enumerate(rest) if each.startswith(line.removesuffix(GAP))), 1)
        marked += [GAP, line] if marked and passed else [line]
    return marked


def gist(output: str, failed: bool | None) -> tuple[list[str], bool]:
    """The lines of a command's output that say most, and whether they read like a failure's.

    `failed` is None if the exit code is unknown, or is another step's.
    """
    if fields := _json_gist(output):
        return [fields], bool(failed)
    ends = _ends(output)
    lines, is_alarming = _lines(ends), _looks_failed(ends) if failed is None else failed
    if "] " in ends and (commit := COMMIT_LINE.search(ends)):
        # Before it is what its hooks printed, and after it what the later steps did.
        later = [line for line in _lines(ends[commit.end() :]) if not _OF_COMMIT.match(line)]
        news = [line for line in later[-_LINES:] if _LINK.search(line) or _REPORT.match(line.lower())]
        later = _decisive(later) if later and is_alarming else news or later[1 - _LINES :]
        return [head(line, _LINE_CHARS) for line in dict.fromkeys((commit[0].strip(), *later))], bool(failed)
    if len(lines) <= 2 * _LINES and sum(map(len, lines)) <= _WHOLE_CHARS:
        return lines, is_alarming
    if is_alarming:
        return with_gaps(_decisive(lines), lines), True
    distinct = [*dict.fromkeys(lines)]
    counts = [
        line for line in distinct[-2 * _LAST_LINES :] if len(line) < _LINE_CHARS and _has_count(line.lower())
    ]
    if telling := counts or [line for line in lines[-_LINES:] if "://" in line]:
        return [GAP, *with_gaps([head(line, _LINE_CHARS) for line in telling[-_LINES:]], lines)], False
    rest = [GAP] * (len(lines) > 2) + lines[1:][-1:]
    return [head(line, _LINE_CHARS * 2 // 3) for line in (lines[0], *rest)], False


def _has_count(lowered: str) -> bool:
    return bool(_OPENING_COUNT.match(lowered) or _COUNT.search(lowered))


def _looks_failed(output: str) -> bool:
    tail = f"\n{output[-_END_CHARS:].lower()}\n"
    # A passing test may log an error.
    return bool(_ALARM.search(tail)) and not _NONE_FAILED.search(tail[-200:])


def opening(output: str) -> list[str]:
    """For an answer, such as a record or a listing, whose news comes first."""
    if fields := _json_gist(output):
        return [fields]
    if output.startswith("diff --git "):
        lines = output[: 2 * _END_CHARS].split("\n")
        changed = (" ".join(line.split()) for line in lines if line[:1] in ("+", "-") and line[:4] != "--- ")
        return [head(" | ".join(changed), 2 * _WHOLE_CHARS), GAP]
    start = " | ".join(_lines(without_colours(output[: 2 * _WHOLE_CHARS])))
    shown = head(start, _WHOLE_CHARS)
    return [shown + GAP * (shown == start and len(output) > 2 * _WHOLE_CHARS)] if start else []


def _ends(output: str) -> str:
    """Its start, its end, and the first failure reported in between."""
    if len(output) > 3 * _END_CHARS:
        places = (
            output.find(word, _END_CHARS, -_END_CHARS)
            for word in ("FAIL", "Error", "error:", "ERROR", "fatal")
        )
        place = min((place for place in places if place > 0), default=0)
        start = output.rfind("\n", place - _LINE_CHARS, place) if place else -1
        middle = output[start : start + 2 * _LINE_CHARS] if start > 0 else ""
        parts = _whole_lines(output[:_END_CHARS]), _whole_lines(middle), output[-_END_CHARS:]
        output = f"{parts[0]}\n{parts[1]}\n{parts[2].partition(chr(10))[2].strip() or GAP + parts[2]}"
    return without_colours(output)


def _whole_lines(text: str) -> str:
    return text.rpartition("\n")[0] or (text and text + GAP)


def _lines(text: str) -> list[str]:
    lines = (" ".join(line.split()).strip("=─━ ") for line in text.splitlines())
    printed = [line for line in lines if line and not _EXIT.match(line)]
    return [line for line, _ in groupby([line for line in printed if not _NOISE.match(line)] or printed)]


def _decisive(lines: list[str]) -> list[str]:
    lines = [*dict.fromkeys(lines)]
    lowered = [(line, line[:_LINE_CHARS].lower()) for line in lines if not line.startswith(_PASSING)]
    reports = [line for line, lower in lowered if _REPORT.match(lower)]
    hints = [(line, lower) for line, lower in lowered[-_LAST_LINES:] if _HINT.search(lower)]
    counts = [line for line, lower in hints if _has_count(lower) and not _NONE_FAILED.search(lower)]
    if any(line.startswith("Traceback (") for line in lines):
        # The exception that ended it comes last.
        reports = reports[-1:]
    first = [line for line, lower in lowered[:1] if _HINT.search(lower)]
    causes = reports or [line for line, _ in hints[-_LINES:]] or first or lines[-2:]
    counts = counts or [line for line, lower in lowered[-_LAST_LINES:] if _has_count(lower)]
    chosen = {*causes[: _LINES - 1], *(counts if reports and counts else lines)[-1:]}
    return [head(line, _LINE_CHARS) for line in lines if line in chosen]


def _json_gist(output: str) -> str:
    if output[:1] not in ("{", "[") or len(output) > _JSON_CHARS:
        return ""
    try:
        value = json.loads(output)
        whole = to_json(value)
    except (ValueError, RecursionError):
        return ""
    return whole if len(whole) <= _WHOLE_CHARS else head(to_json(_identifying(value, 3)), _WHOLE_CHARS)


def _identifying(value: Json, depth: int) -> Json:
    """With ids and states first, and without long texts, so that a cut takes what matters least."""
    if isinstance(value, list | dict) and not depth:
        return GAP
    if isinstance(value, list):
        return [_identifying(item, depth - 1) for item in value[:5]] + [GAP] * (len(value) > 5)
    if not isinstance(value, dict):
        return head(value, 100) if isinstance(value, str) else value
    keys = sorted(
        value, key=lambda key: (not _IDENTIFYING_KEY.search(key), isinstance(value[key], list | dict))
    )
    return {key: _identifying(value[key], depth - 1) for key in keys}
