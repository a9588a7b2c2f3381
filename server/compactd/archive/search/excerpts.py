"""What a hit shows of its message."""

from collections.abc import Sequence

from compactd.archive.passages import shown_text
from compactd.archive.search.index import Sort
from compactd.archive.search.ranking import RankedMessage
from compactd.archive.search.read_back import ReadPassage
from compactd.archive.search.scoring import Scorer
from compactd.text import head_and_tail

_MOST_PASSAGES = 3
# Prose needs its paragraph to be understood. Of code and output, a few lines serve.
_SAID_CHARS, _OUTPUT_CHARS, _ANSWER_CHARS = 1_000, 500, 240
# A line is worth this share of a match on the line beside it. Under that share of the best, it is not shown.
_BESIDE, _FAINTEST = 0.8, 0.3
_GAP = "…"


def excerpt(match: RankedMessage, scorer: Scorer, scale: float) -> str:
    """With a `scale` over 1, there is more room than usual."""
    best, text = match.passages[0], _lines(match.passages[:_MOST_PASSAGES], scorer, scale)
    if match.answer:
        return f"{text}\n[result: {match.answer.ref}]\n{_lines([match.answer], scorer, scale)}"
    if best.answer:
        ref, result = best.answer
        ends = head_and_tail(shown_text(result).strip(), _ANSWER_CHARS, head_share=0.4)
        return f"{text}\n[result: {ref}]\n{ends}"
    return text


def _lines(passages: Sequence[ReadPassage], scorer: Scorer, scale: float) -> str:
    """The best lines, whole, with as many of their neighbours as fit."""
    ordered = sorted(passages, key=lambda each: (each.at.place.section, each.at.place.start))
    lines: list[str] = []
    follows: list[bool] = []
    end = (0, 0)
    for passage in ordered:
        place, own = passage.at.place, passage.text.removesuffix("\n").split("\n")
        follows += [place.start == 0 or end == (place.section, place.start), *[True] * (len(own) - 1)]
        lines += own
        end = place.section, place.end
    room = _SAID_CHARS if passages[0].sort in (Sort.USER, Sort.ASSISTANT, Sort.SUMMARY) else _OUTPUT_CHARS
    room = round(room * scale)
    chosen = range(len(lines)) if sum(map(len, lines)) <= room else _best(lines, scorer, room)
    shown: list[str] = []
    for n, line in enumerate(lines):
        is_skipped = n not in chosen and bool(line.strip())
        if (is_skipped or not follows[n]) and shown[-1:] != [_GAP]:
            shown.append(_GAP)
        if not is_skipped and (line.strip() or shown[-1:] != [_GAP]):
            shown.append(line)
    is_cut = end[1] < len(ordered[-1].section) and shown[-1:] != [_GAP]
    return "\n".join(shown + [_GAP] * is_cut).strip("\n")


def _best(lines: Sequence[str], scorer: Scorer, room: int) -> set[int]:
    scores = scorer.lines(lines)
    worth = list(scores)
    for order in (range(len(lines)), reversed(range(len(lines)))):
        carried = 0.0
        for n in order:
            worth[n] += carried
            carried = max(carried, scores[n]) * _BESIDE if lines[n].strip() else carried
    chosen: set[int] = set()
    top, spare = max(scores), room
    for n in sorted(range(len(lines)), key=lambda n: (scores[n] < top, -worth[n])):
        if chosen and worth[n] < _FAINTEST * top:
            break
        # Lines that match as well as the best may overdraw the room.
        if not chosen or len(lines[n]) <= room + spare * (scores[n] == top > 0):
            chosen.add(n)
            room -= len(lines[n]) + 1
    return chosen
