"""Long messages, shortened: first what a machine printed goes, then what says least."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from compactd.patterns import lazy_pattern
from compactd.summary.facts.output import decisive_lines
from compactd.summary.fitting.shortening import shortened
from compactd.summary.sections.ranking import Line, ranked
from compactd.text import head, plural

_STRUCTURE = lazy_pattern(r" {0,6}(?:#{1,4} |[-*•] |\d{1,2}[.)] |\|)")
_POINT = lazy_pattern(r"^ {0,2}(\d{1,2}[.)]) ", re.M)
_PRINTED = lazy_pattern(r"\s\s|\t|[\[{}<$>+]|\d{1,4}[-:/]\d|at \S+ ?\(|[A-Z]{4,}\b|\S+:\d+")
_GRAVE = lazy_pattern(r"^(?!at ).*(?:rror|ERROR|FAIL|FATAL|Exception|panic)")
_UNWRAPPED_BREAK = lazy_pattern(r"\n(?![ \t]*[a-z(])")
_SENTENCE_BREAK = lazy_pattern(r"(?<=[^\d][.!?])\s+(?=[^a-z])|(?<=[。！？])(?=.)")
_NUMBER = lazy_pattern(r"\d+")
_PROSE_CHARACTERS = lazy_pattern(r"[^\W\d_]+| ")
_BLOCK_LINES, _BLOCK_CHARS, _LINE_CHARS, _PROSE_SHARE = 8, 500, 140, 0.72
_WRAPPED_CHARS = 60
# The middle of a longer message is not even read.
_READ_CHARS, _LONGEST_CHARS, _MOST_PARTS = 30_000, 200_000, 600


def is_brief(text: str) -> bool:
    """Whether it is laid out as a plan or a list of requirements is."""
    return sum(bool(_STRUCTURE.match(line)) for line in text[:_READ_CHARS].split("\n")) >= 4


def without_pastes(text: str, ref: str) -> str:
    """Each long run of code or output becomes one of its lines, and a ref."""
    if len(text) <= _BLOCK_CHARS:
        return text
    kept, text = [], shortened(text, _LONGEST_CHARS, ref)
    for is_printed, run in groupby(_marked_lines(text), key=lambda pair: pair[1]):
        lines = [line for line, _ in run]
        block = "\n".join(lines)
        is_long = len(block) > 2 * _BLOCK_CHARS or (
            len(lines) > _BLOCK_LINES and len(block) > _BLOCK_CHARS // 2
        )
        if is_printed and is_long:
            body = [line.strip() for line in lines if line.strip("… `~")] or [""]
            cause = [line for line in decisive_lines(block) if _GRAVE.search(line)]
            size = plural(len(body), "line") if len(body) > 1 else f"{len(block):,} characters"
            kept.append(f"{head((cause or body)[0], _LINE_CHARS)} [… of {size}, {ref}]")
        else:
            kept.append(block)
    return "\n".join(kept)


def best_parts(text: str, chars: int, ref: str) -> str:
    """Its opening, its end and the sentences that say most, in about `chars` characters."""
    if len(text) <= chars:
        return text
    read = text if len(text) <= _READ_CHARS else f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
    lines = (line.strip() for line in _UNWRAPPED_BREAK.split(read) if line.strip(" `-"))
    parts = [
        head(part, 400)
        for line in lines
        for part in (_SENTENCE_BREAK.split(line) if len(line) > 240 else [line])
    ]
    del parts[_MOST_PARTS // 2 : -_MOST_PARTS // 2]
    ends = {0: 50, 1: 3, len(parts) - 1: 6}
    weighed = [Line(part, ends.get(n, 1), 0, own_worth=0.5) for n, part in enumerate(parts)]
    return quoted_parts(text, [parts[n] for n in sorted(ranked(weighed, chars))], ref)


def quoted_parts(text: str, parts: Sequence[str], ref: str) -> str:
    """The parts, which stand in `text` in this order, with each gap marked."""
    shown, end = "", 0
    for part in parts:
        if (start := text.find(part.removesuffix("…"), end)) >= 0:
            gap = text[end:start]
            if shown and gap.strip() and _is_mid_sentence(text, start):
                # It would seem to finish the sentence before the gap.
                continue
            if (numbers := _POINT.findall(gap)) and not _POINT.match(part):
                # Or it would seem to belong to the point that was last shown.
                shown += " …" * bool(shown and not shown.endswith("…")) + f"\n{numbers[-1]} …"
            shown += (
                " …" * bool(gap.strip(" `-\r\n") and not shown.endswith("…"))
                + ("\n" if "\n" in gap else " ")
                + part
            )
            end = start + len(part.removesuffix("…"))
    rest = " …" * bool(text[end:].strip() and not shown.endswith("…"))
    return shown.strip() + rest + f" [in full: {ref}]" * (len(text) > len(shown) + 150)


def _is_mid_sentence(text: str, start: int) -> bool:
    """After a quotation, or on a line that only continues a wrapped one."""
    *above, before = text[max(start - 400, 0) : start].split("\n")
    if before.strip():
        return before.endswith(('"', "”", "(")) or text[start] in ")],;"
    last = above[-1].rstrip() if above else ""
    is_wrapped = len(last) > _WRAPPED_CHARS and not last.endswith(tuple(".!?:。！？"))
    return is_wrapped and not (text[start].isupper() or _STRUCTURE.match(text, start))


def _marked_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether a machine seems to have printed it. A blank one goes with the one before."""
    is_fenced = is_printed = False
    lines = text.split("\n")
    # A log says the same thing again and again, with other numbers.
    shapes = _NUMBER.sub("0", text).split("\n")
    counts = Counter(shapes)
    for line, shape in zip(lines, shapes, strict=True):
        if is_fence := line.lstrip("… \t").startswith(("```", "~~~")):
            is_fenced = not is_fenced
        if is_fence or is_fenced:
            is_printed = True
        elif line.strip():
            start = line[:300]
            marks = len(_PROSE_CHARACTERS.sub("", start))
            is_printed = not _STRUCTURE.match(line) and bool(
                counts[shape] > 3 or _PRINTED.match(line) or marks > (1 - _PROSE_SHARE) * len(start)
            )
        yield line, is_printed
