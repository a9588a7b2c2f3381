"""How well a passage, or one of its lines, answers a query."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from compactd.archive.search import weights
from compactd.archive.search.candidates import Candidates
from compactd.archive.search.index import SOURCE_CHARS, Sort
from compactd.archive.search.query import Query
from compactd.archive.search.read_back import ReadPassage
from compactd.archive.search.words import folded, without_humps


class Scored(NamedTuple):
    score: float
    # Which of the query's terms it has.
    terms: frozenset[int]
    passage: ReadPassage


class Scorer:
    def __init__(self, query: Query, found: Candidates) -> None:
        self._query, self._found = query, found
        self._terms = list(zip(query.terms, found.terms.weights, strict=True))
        self._total = sum(weight for term, weight in self._terms if term.word in query.parts) or 1.0

    def ranked(self, passages: Sequence[ReadPassage]) -> list[Scored]:
        """The best first, and none that has nothing to do with the query."""
        own = [self._by_itself(passage) for passage in passages]
        best = max((each.score for each in own), default=0) or 1.0
        scored = []
        for score, terms, passage in own:
            score += self._found.gains.get(passage.at.number, 0)
            score = score if terms else min(score, best * weights.WITHOUT_WORDS)
            if passage.at.number in self._found.last:
                score = max(score, best * weights.WITHOUT_WORDS * weights.wanted(passage.sort, self._query))
            scored.append(Scored(score, terms, passage))
        return sorted(self._later_first(scored), key=lambda each: -each.score)

    def lines(self, lines: Sequence[str]) -> list[float]:
        text = "\n".join(lines)
        both = zip(folded(text).split("\n"), folded(without_humps(text)).split("\n"), strict=True)
        found = (
            (line, sum(w for term, w in self._terms if term.pattern.search(parted))) for line, parted in both
        )
        return [total + self._exactness(line) if total or self._query.names else 0 for line, total in found]

    def _by_itself(self, passage: ReadPassage) -> Scored:
        text, parted = folded(passage.text), folded(without_humps(passage.text))
        # What a result is of says what it is about.
        source = (
            folded(passage.call.target[:SOURCE_CHARS]) if passage.sort is Sort.TOOL and passage.call else ""
        )
        score, present = 0.0, set()
        for n, (term, weight) in enumerate(self._terms):
            count = len(term.pattern.findall(parted))
            is_in_source = bool(source and term.pattern.search(source))
            # The index knows forms that the pattern does not.
            count = count or (passage.at.number in self._found.terms.holders[n] and not is_in_source)
            present.update([n] * bool(count))
            score += weight * weights.saturated(count + is_in_source, len(text))
        if self._query.is_one_word and self._query.words[0] not in text and not self._has_the_word(present):
            return Scored(0, frozenset(), passage)
        score = score * weights.worth(passage.sort, self._query) + self._exactness(text)
        return Scored(score, frozenset(present), passage)

    def _has_the_word(self, present: Collection[int]) -> bool:
        """Whether it has the query's one word in another spelling: all of its parts, or all in one."""
        have = {self._terms[n][0].word for n in present}
        return bool(have) and (self._query.parts <= have or self._query.whole in have)

    def _exactness(self, text: str) -> float:
        """What was typed to the letter comes first, whoever wrote it."""
        query = self._query
        names = sum(1 + _has_whole(text, name) for name in query.names if name in text) / 2 / len(query.words)
        bonus = names * (weights.NAME_IN_QUESTION if query.is_sentence else weights.NAME_IN_KEYWORDS)
        if (query.names or len(query.words) > 1) and all(word in text for word in query.words):
            lines = [line for line in text.split("\n") if all(word in line for word in query.words)]
            as_typed = any(all(word in line for word in query.as_typed) for line in lines)
            as_words = any(set(query.as_typed) <= set(line.split()) for line in lines)
            bonus += bool(lines) + (as_typed + as_words + (query.phrase in text)) / 2
        return self._total * bonus

    def _later_first(self, scored: Sequence[Scored]) -> Iterator[Scored]:
        gain = weights.RECENCY_AT_END if self._query.is_about_end else weights.RECENCY
        by_age = sorted((each for each in scored if each.score > 0), key=lambda each: each.passage.at.order)
        for rank, each in enumerate(by_age):
            yield each._replace(score=each.score * (1 + gain * rank / len(by_age)))


def _has_whole(text: str, name: str) -> bool:
    name = re.escape(name)
    return re.search(rf"{name}(?<!\w{name})(?!\w)", text) is not None
