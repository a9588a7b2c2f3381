"""What stands in the context for a long text: its ends, its errors and ids, and a mark with its ref."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from compactd.conversation.markers import stub_mark
from compactd.conversation.model import Call, Kind, ToolResult
from compactd.patterns import lazy_pattern
from compactd.text import Json, common_start, plural, strings, well_formed, without_colours

Span = tuple[int, int]
# Redacts. It sees a text before that is cut, since half of a secret cannot be recognised.
Cleaner = Callable[[str], str]

# A mark takes some 70 characters, so cutting less than this gains nothing.
LEAST_CUT = 160
_GAP = "\n[…]\n"
# Errors and ids are looked for this far from either end.
_SCANNED_CHARS = 300_000
_LINE_CHARS = 160
_COMMAND_CHARS, _REPLACED_CHARS = 320, 90
# A stub may quote one error and one id for each of these in its allowance.
_CHARS_PER_QUOTE = 120
_MOST_QUOTES = 12
# A path or a URL is of no use in part.
_LONGEST_NAME = 1_000
_ERROR = lazy_pattern(
    r"rror(?::|\[| TS| at | in )|ERR(?:OR|!)|FAIL|[Ff]ailed|FATAL|fatal:|panic|Exception|Traceback"
    r"|denied|CONFLICT|not ok|\nE  |[✗✖]"
)
_ID = lazy_pattern(
    r"""(?:id|Id|ID|number)"? ?[:=] ?"?[\w.:/-]{0,80}\d[\w.:/-]{0,80}"?|https?://[^\s"'<>)]{4,200}"""
    r"|-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}| [0-9a-f]{7,12}\] |_[a-zA-Z]*+\d[a-zA-Z\d]{7,60}\b"
)
_NAME_BEFORE = lazy_pattern(r'"?[\w-]{0,40}\Z')


def is_short(call: Call, result: ToolResult) -> bool:
    return not result.images and len(result.text) <= (2 if _is_source(call, result) else 3) * LEAST_CUT


def result_stub(call: Call, result: ToolResult, ref: str, chars: int, clean: Cleaner) -> str:
    text = clean(without_colours(_bounded(result.text))).rstrip().lstrip("\n")
    is_source = _is_source(call, result)
    chars = chars * 2 if result.failed or call.kind is Kind.ACT else chars // 2 if is_source else chars
    quotes = [] if is_source else _quotes(text, chars, call.kind is not Kind.SEARCH or result.failed)
    # A command's verdict comes last.
    head = chars * 2 // 5 if call.command and not is_source else chars * 3 // 5
    return with_header(result, ref, _GAP.join(_pieces(text, head, chars - head, quotes)))


def with_header(result: ToolResult, ref: str, body: str) -> str:
    """Readers take the exit code and the job out of a result's text, so they are put back."""
    what = f"this output and {plural(result.images, 'image')}" if result.images else "this output"
    lines = [stub_mark(what, ref), body]
    if result.exit_code and f"code {result.exit_code}" not in body:
        lines.append(f"Exit code {result.exit_code}")
    if result.job not in body:
        lines.append(f"Left running as {result.job}")
    return well_formed("\n".join(filter(None, lines)))


def shortened_arguments(call: Call, ref: str, chars: int, clean: Cleaner) -> dict[str, Any]:
    """With the same keys and types. The long strings share the allowance."""
    share = chars // max(1, sum(len(text) > LEAST_CUT for text in strings(call.arguments)))
    # A patch or a script names its files in its text.
    names = [path.rpartition("/")[2] for path in call.writes[:_MOST_QUOTES]]
    replaced = {change.new: change.old for change in call.changes if change.old}
    gone = set(replaced.values())

    def shortened(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: shortened(item) for key, item in value.items()}
        if isinstance(value, list):
            return [shortened(item) for item in value]
        if not isinstance(value, str) or (len(value) < _LONGEST_NAME and len(value.split(None, 1)) < 2):
            return value
        # An edit's two texts begin and end alike. What matters is where the new one differs.
        if value in gone:
            return shortened_text(value, ref, min(share, _REPLACED_CHARS), clean)
        if value in replaced:
            return shortened_text(value, ref, share // 2, clean, [_first_new_line(replaced[value], value)])
        is_command = bool(call.command) and value.strip() in call.command
        return shortened_text(value, ref, max(share, _COMMAND_CHARS * is_command), clean, names)

    arguments: dict[str, Any] = shortened(call.arguments)
    return arguments


def shortened_text(text: str, ref: str, chars: int, clean: Cleaner, quoted: Iterable[str] = ()) -> str:
    """The mark is in the middle, where no one can take the two ends for the whole."""
    if len(text) <= chars + LEAST_CUT:
        return text
    cleaned = clean(_bounded(text))
    lines = [_line_at(cleaned, place) for each in quoted if (place := cleaned.find(each)) >= 0]
    first, *rest = _pieces(cleaned, chars * 2 // 3, chars // 3, lines)
    if not rest:
        return text
    mark = stub_mark(
        plural(max(len(text), len(cleaned)) - len(first) - sum(map(len, rest)), "character"), ref
    )
    return well_formed(f"{first}\n{mark}\n{_GAP.join(rest)}".strip("\n") + "\n" * text.endswith("\n"))


def _bounded(text: str) -> str:
    """No word is parted, since it may be a secret."""
    if len(text) <= 2 * _SCANNED_CHARS:
        return text
    return _GAP.join(
        [*text[:_SCANNED_CHARS].rsplit(None, 1)[:1], *text[-_SCANNED_CHARS:].split(None, 1)[-1:]]
    )


def _is_source(call: Call, result: ToolResult) -> bool:
    """Source code is full of words that look like errors and ids, and can be read again."""
    steps = [step for step in call.script.steps if step.before != "|" and step.words[0] != "cd"]
    only_reads = len(call.reads) >= max(1, len(steps))
    return (only_reads or call.kind is Kind.EDIT) and not result.failed


def _first_new_line(old: str, new: str) -> str:
    return new[new.rfind("\n", 0, common_start(old, new)) + 1 :][:_LINE_CHARS]


def _quotes(text: str, chars: int, with_errors: bool) -> list[Span]:
    most = min(_MOST_QUOTES, max(2, chars // _CHARS_PER_QUOTE))
    start, end = chars * 2 // 5, len(text) - chars * 2 // 5
    errors = (_line_at(text, found.end() - 1) for found in _ERROR.finditer(text, start, end))
    ids = (_with_name(text, found) for found in _ID.finditer(text, max(0, start - _LINE_CHARS), end))
    return [*islice(_distinct(text, errors), most * with_errors), *islice(_distinct(text, ids), most)]


def _distinct(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    seen = set()
    for start, end in islice(spans, 20 * _MOST_QUOTES):
        if text[start:end] not in seen:
            seen.add(text[start:end])
            yield start, end


def _line_at(text: str, place: int) -> Span:
    """Of a long line, only what is near."""
    earliest = max(0, place - _LINE_CHARS * 2 // 3)
    start = text.rfind("\n", earliest, place) + 1 or earliest
    end = text.find("\n", place, start + _LINE_CHARS)
    return start, min(len(text), start + _LINE_CHARS) if end < 0 else end


def _with_name(text: str, found: re.Match[str]) -> Span:
    name = _NAME_BEFORE.search(text, max(0, found.start() - 41), found.start())
    return name.start() if name else found.start(), found.end()


def _pieces(text: str, head: int, tail: int, quotes: Iterable[Span]) -> list[str]:
    """The two ends and the quotes, in order. Something is missing between each and the next."""
    merged = [(0, _break_before(text, head))]
    for start, end in sorted([*quotes, (_break_after(text, len(text) - tail), len(text))]):
        if start <= merged[-1][1] + len(_GAP):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return [text[start:end].strip("\n") for start, end in merged]


def _break_before(text: str, place: int) -> int:
    """The end of a line or else of a word, if one is near."""
    if place >= len(text):
        return len(text)
    breaks = (text.rfind(mark, place // 2, place + place // 4 * (mark == "\n") + 1) for mark in "\n ")
    return next((found for found in breaks if found > 0), place)


def _break_after(text: str, place: int) -> int:
    if place <= 0:
        return 0
    breaks = (text.find(mark, place - 1, (place + 2 * len(text)) // 3) + 1 for mark in "\n ")
    return next(filter(None, breaks), place)
