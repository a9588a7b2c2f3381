"""Putting lines in the order in which they earn their room.

A line is worth what it adds: its words, less those that chosen lines already have, for each token that it
costs. Names and numbers count for more than plain words, since a reader cannot guess them. This needs no list
of words, so it works in any language. The line with the best rate is chosen, and the others are rated again.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec import Struct

from compactd.patterns import lazy_pattern

_TERM = lazy_pattern(r"[^\W\u3040-\u30ff\u3400-\u9fff][\w./-]*\w|\d|[\u3040-\u30ff\u3400-\u9fff]{2}")
# The same for ASCII, twice as quick.
_ASCII_TERM = lazy_pattern(r"(?a)\w[\w./-]*\w|\d")
# These were set by reading summaries, and checked with the exam in docs/measurements.md.
_PLAIN_WORD, _SHORTEST_WORD, _STEM = 0.45, 4, 7
_KNOWN_SHARE = 0.4
# The last word on a thing is the likeliest to hold still.
_EARLIER_SHARE = 0.7
# A line pays for its bullet, which also keeps scraps from winning.
_LINE_CHARS = 50
# What one source has had when its next line counts for half.
_HALVING_CHARS = 1_000
_ALIKE_SHARE, _FEWEST_COMPARED = 0.6, 6


class Line(Struct):
    text: str
    weight: float
    # Lines from one source, such as one message, tire the reader together.
    source: int
    # Its share of a heading that must be shown with it.
    lead_chars: int = 0
    # What it is worth apart from its words.
    own_worth: float = 0.01
    # A later line that says nearly the same takes its place.
    is_draft: bool = False
    # The words of what it follows. A line that takes them up most likely answers that.
    asked: Set[str] = frozenset()


def ranked(
    lines: Sequence[Line], most_chars: int, known: Mapping[str, float] | None = None, least_rate: float = 0
) -> Iterator[int]:
    """Indexes into `lines`, best first. `known` has the share of its worth that each term starts with."""
    terms, left, spent = [terms_of(line.text) for line in lines], dict(known or {}), dict[int, int]()
    last = {term: index for index, own in enumerate(terms) for term in own}
    sources, rates = [line.source for line in lines], []
    for line, own in zip(lines, terms, strict=True):
        for term in own:
            if sources[last[term]] != line.source:
                own[term] *= _EARLIER_SHARE
        answers = 1 + min(len(own.keys() & line.asked), 3) / 5
        rates.append(line.weight * answers / (len(line.text) + line.lead_chars + _LINE_CHARS))

    def is_redrafted(index: int) -> bool:
        own = terms[index].keys()
        for later in {last[term] for term in own} if len(own) >= _FEWEST_COMPARED else ():
            if sources[later] != sources[index]:
                shared = len(own & terms[later].keys())
                if shared >= _ALIKE_SHARE * (len(own) + len(terms[later]) - shared):
                    return True
        return False

    def rate(index: int) -> float:
        line = lines[index]
        news = sum([value * left.get(term, 1) for term, value in terms[index].items()]) + line.own_worth
        return rates[index] * news / (1 + spent.get(line.source, 0) / _HALVING_CHARS)

    # A rate only ever falls, so one that is still about the best when worked out afresh is the best.
    waiting = [(-rate(index), -index) for index in range(len(lines))]
    heapq.heapify(waiting)
    while waiting and most_chars > 0:
        index = -heapq.heappop(waiting)[1]
        fresh = rate(index)
        if waiting and fresh < -waiting[0][0] * 0.9:
            heapq.heappush(waiting, (-fresh, -index))
        elif fresh < least_rate:
            return
        elif not (lines[index].is_draft and is_redrafted(index)):
            for term in terms[index]:
                left[term] = left.get(term, 1) * _KNOWN_SHARE
            text, source = lines[index].text, lines[index].source
            spent[source] = spent.get(source, 0) + len(text)
            most_chars -= len(text)
            yield index


def terms_of(text: str) -> dict[str, float]:
    """Its words, each with its value."""
    terms, words = {}, (_ASCII_TERM if text.isascii() else _TERM).findall(text)
    # Past one name to every few words, a line is a list, and says nothing about them.
    names = 2 + len(words) // 4
    for word in words:
        if word.isalpha() and (word[1:].islower() or not word.isascii()):
            if len(word) >= _SHORTEST_WORD or not word.isascii():
                terms[word[:_STEM].lower()] = _PLAIN_WORD
        else:
            names -= 1
            terms[word.rpartition("/")[2].lower()] = 1.0 if names >= 0 else _PLAIN_WORD / 2
    return terms
