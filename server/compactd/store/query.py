"""A user's text as a search. It is never FTS syntax."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from compactd.text import head_and_tail

# These scripts put no space between words, or join particles to them, so each character is indexed alone.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff])")
_WORD = re.compile(r"[^\W_]+")
_MOST_TERMS, _TERM_CHARS = 32, 300
_HEAVIEST_TERM, _ANCHORS, _LINES_PER_ANCHOR = 12, 2, 12
_ACCENT = re.compile(r"[\u0300-\u036f]")
_HIT_CHARS = 1_200
_LONGEST_LINE = 4_000


def indexable(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \1 ", text)


class Query:
    def __init__(self, text: str) -> None:
        self.text = text.strip()[: _MOST_TERMS * _TERM_CHARS]
        self.terms = [term[:_TERM_CHARS] for term in dict.fromkeys(self.text.split())][:_MOST_TERMS]
        self._whole = _folded(self.text.strip("\"'`"))
        # Each term as typed and without its punctuation, with its weight: longer words are rarer.
        bare = [(term, term.strip("\"'`*()?,.:;") or term) for term in map(_folded, self.terms)]
        total = sum(min(len(word), _HEAVIEST_TERM) for _, word in bare) or 1
        self._weighted = [(term, word, min(len(word), _HEAVIEST_TERM) / total) for term, word in bare]

    def all_terms(self) -> str:
        return " AND ".join(self._phrases())

    def any_term(self) -> str:
        pairs = [f'"{a} {b}"' for term in self.terms for a, b in pairwise(_UNSPACED.findall(term))]
        # Short words are in most passages, and ranking them all would take most of the time.
        phrases = self._phrases()
        longer = [phrase for phrase in phrases if phrase.endswith("*") or " " in phrase]
        return " OR ".join((longer or phrases) + pairs[:_MOST_TERMS])

    def _phrases(self) -> list[str]:
        """Only letters and digits reach FTS. Prefixes match, unless so short that everything would."""
        words = filter(None, (_WORD.findall(indexable(term)) for term in self.terms))
        return [f'"{" ".join(phrase)}"' + "*" * (len(phrase[-1]) > 3) for phrase in words]

    def score(self, text: str) -> float:
        """How well the best line of `text` matches, then how well the whole does."""
        folded = _folded(text)
        present = sorted(
            ((weight, word) for _, word, weight in self._weighted if word in folded), reverse=True
        )
        anchors = [word for _, word in present[:_ANCHORS]]
        lines = {line for anchor in anchors for line in _lines_with(anchor, folded)}
        return max(map(self._line_score, lines), default=0) + sum(weight for weight, _ in present)

    def _line_score(self, line: str) -> float:
        words = line.split()
        found = (
            weight * (4 + (term in line) + (term in words))
            for term, word, weight in self._weighted
            if word in line
        )
        return sum(found) + (self._whole in line)

    def excerpt(self, text: str) -> str:
        """The best lines of `text`, whole, with as many of their neighbours as fit."""
        if len(text) <= _HIT_CHARS:
            return text.strip("\n")
        lines = text.split("\n")
        scores = [self._line_score(line) for line in _folded(text).split("\n")]
        best = sorted((n for n, score in enumerate(scores) if score), key=lambda n: -scores[n]) or [0]
        neighbours = [n + step for step in (1, -1, 2, -2, 3) for n in best[:3]]
        equals = [n for n in best if scores[n] == scores[best[0]]]
        chosen: dict[int, str] = {}
        room = _HIT_CHARS
        for n in (*equals, *neighbours, *best):
            if not 0 <= n < len(lines) or n in chosen:
                continue
            # Lines that match as well as the best may overdraw the room.
            if not chosen or len(lines[n]) <= room + _HIT_CHARS * (n in equals):
                chosen[n] = self._bounded(lines[n])
                room -= len(chosen[n]) + 1
        return "\n".join(
            chosen[n] if n - 1 in chosen or n == 0 else f"…\n{chosen[n]}" for n in sorted(chosen)
        ).strip("\n")

    def _bounded(self, line: str) -> str:
        if len(line) <= _LONGEST_LINE:
            return line
        place = max(line.lower().find(word) for _, word, _ in self._weighted)
        start = max(0, place - _LONGEST_LINE // 4)
        return "…" * (start > 0) + head_and_tail(line[start:], _LONGEST_LINE, head_share=0.9)


def _folded(text: str) -> str:
    """As the index compares words: with no case and no accents."""
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))


def _lines_with(word: str, text: str) -> Iterator[str]:
    end = 0
    for _ in range(_LINES_PER_ANCHOR):
        if (place := text.find(word, end)) < 0:
            return
        end = text.find("\n", place) + 1 or len(text) + 1
        yield text[text.rfind("\n", 0, place) + 1 : end - 1]
