"""The one score that decides what goes first when a summary is shrunk."""

import re

from compactd.patterns import lazy_pattern

_WORD = lazy_pattern(r"[^\W\d]\w{4,40}")
_MOST_TERMS = 16
_COMPARED_CHARS = 400
_RELEVANCE_WEIGHT = 0.5


class Importance:
    def __init__(self, request: str) -> None:
        # Longer words are rarer, and need no list of stop words in each language.
        words = set(_WORD.findall(request[:4000].lower()))
        terms = sorted(words, key=lambda word: (-len(word), word))[:_MOST_TERMS]
        self._find_terms = re.compile("|".join(terms) or "(?!)").findall

    def __call__(self, position: int, count: int, text: str) -> float:
        """Recency, from 0 to 1, plus up to 0.5 for sharing words with the current request."""
        shared = len(set(self._find_terms(text[:_COMPARED_CHARS].lower())))
        return (position + 1) / count + _RELEVANCE_WEIGHT * shared / (shared + 1)
