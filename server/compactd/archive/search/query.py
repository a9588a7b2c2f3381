"""A user's text as a search. It is never FTS syntax."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from compactd.archive.search import words
from compactd.patterns import lazy_pattern

_MOST_WORDS, _WORD_CHARS, _MOST_TERMS = 48, 300, 48
# English function words, and those with which a question is put. In other languages, rarity does their work.
_STOP_WORDS = frozenset(
    "a about after again all also an and any are as at be been before being but by can could did do does "
    "doing done for from had has have he her here him his how i if in into is it its itself just many me "
    "much my no not of on once or our she should so some such than that the their them then there these they "
    "this those to until up us was we were what when where whether which while who whom whose why will with "
    "would yet you your".split()
)
_OF_THE_USER = frozenset("user users i me my".split())
_OF_THE_END = frozenset(
    "last latest final finally end now still yet current currently recent recently".split()
)
# In a question these say whose words are wanted, and are not among them.
_ABOUT_THE_TALK = frozenset(
    "user users agent assistant say said ask asked tell told mention mentioned want wanted wants".split()
)
_ENDING = lazy_pattern(r"(?:ations?|ions?|ings?|ments?|ie[sd]|e[sd]?|ly|y|s)$")
_POSSESSIVE = lazy_pattern(r"['’]s$")
_BRITISH, _AMERICAN = lazy_pattern(r"(?<=\w{3})(?:our|is(?=e|ing|ation))"), {"our": "or", "is": "iz"}
_PUNCTUATION = "\"'`*()[]{}<>?!,.:;“”‘’¿¡。，？！「」؟،؛"
_LOOKS_LIKE_CODE = lazy_pattern(
    r"\w[_./:=(\[@#\\-]\W{0,3}\w|[a-z][A-Z]|[a-zA-Z]\d|\d[a-zA-Z]|^[-./#$@]|^\W+$"
)
_SHORTEST_PREFIX = 4


class Term(NamedTuple):
    word: str
    # For FTS. It has only letters, digits and marks of the user's.
    expression: str
    # How much of one of the query's words it is.
    share: float
    # What the forms of the word begin with, if it is long enough for that to tell.
    stem: str
    # Finds the word, in any form, in folded text.
    pattern: re.Pattern[str]


class Query:
    def __init__(self, text: str) -> None:
        self.text = words.composed(text.strip()[: _MOST_WORDS * _WORD_CHARS])
        typed = [word[:_WORD_CHARS] for word in dict.fromkeys(self.text.split())][:_MOST_WORDS]
        bare = {word: word.strip(_PUNCTUATION) or word for word in typed}
        plain = {_POSSESSIVE.sub("", word.lower()) for word in bare.values()}
        is_asked = len(typed) > 2 and self.text.endswith(("?", "？", "؟"))
        self.is_sentence = is_asked or (len(typed) > 1 and not plain.isdisjoint(_STOP_WORDS))
        self.is_about_user = self.is_sentence and not plain.isdisjoint(_OF_THE_USER)
        self.is_about_end = self.is_sentence and not plain.isdisjoint(_OF_THE_END)
        self.is_one_word = len(typed) == 1 and not words.UNSPACED.search(self.text)
        idle = _STOP_WORDS | _ABOUT_THE_TALK if self.is_sentence else frozenset()
        meant = [word for word in typed if _POSSESSIVE.sub("", bare[word].lower()) not in idle] or typed

        # To be found in folded text: the whole, its words, and those that are names rather than prose.
        self.phrase = words.folded(self.text.strip("\"'`?“”"))
        self.words = [words.folded(bare[word]) for word in meant]
        self.as_typed = [words.folded(word) for word in meant]
        self.names = [words.folded(bare[word]) for word in meant if _LOOKS_LIKE_CODE.search(bare[word])]

        # `parts` are the terms that a passage has if it has every word. `whole` is a lone name as one term.
        self.parts: set[str] = set()
        self.whole = words.joined(self.words[0])
        shares: dict[str, float] = {}
        for word in meant:
            parts = _parts(_POSSESSIVE.sub("", bare[word]))
            self.parts.update(parts)
            for each in parts:
                shares[each] = max(
                    shares.get(each, 0), 1 if words.UNSPACED.match(each) else len(parts) ** -0.5
                )
            wholes = [words.joined(name).lower() for name in words.names_in(word)] if word.isascii() else []
            shares.update({whole: 1.0 for whole in wholes if whole not in parts and len(whole) > 1})
        self.terms = [_term(word, share) for word, share in shares.items()][:_MOST_TERMS]


def _parts(word: str) -> list[str]:
    def in_pairs(run: re.Match[str]) -> str:
        return f" {' '.join(words.pairs(run[0]) or run[0])} "

    spaced = words.UNSPACED.sub(in_pairs, words.without_humps(word))
    return list(dict.fromkeys(words.tokens(spaced.lower())))


def _term(word: str, share: float) -> Term:
    if words.UNSPACED.match(word):
        return Term(word, f'"{word}"', share, "", re.compile(re.escape(words.folded(word))))
    if words.JOINING.fullmatch(word):
        forms = words.without_joined_words(word)
        stem = forms[-1][: max(_SHORTEST_PREFIX, len(forms[-1]) - 2)]
        return Term(word, _any_of(forms), share, stem, re.compile(stem))
    # Code is mostly spelled the American way, whatever its authors write.
    spellings = dict.fromkeys([word, _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)])
    stems = [_stem(each) for each in spellings]
    starts = [re.escape(words.folded(stem or each)) for stem, each in zip(stems, spellings, strict=True)]
    # With the letters first, `re` can skip ahead to them.
    pattern = "|".join(rf"{start}(?<![^\W_]{start})" for start in starts)
    ending = "" if stems[0] else r"(?:s|.?ed|.?ing)?(?![^\W_])"
    return Term(word, _any_of(spellings), share, stems[0], re.compile(f"(?:{pattern}){ending}"))


def _any_of(spellings: Iterable[str]) -> str:
    return "(" + " OR ".join(f'"{each}"' for each in spellings) + ")"


def _stem(word: str) -> str:
    if len(word) < _SHORTEST_PREFIX or word.isdigit():
        return ""
    # SQLite stems English only. Most other languages change a word's last letter or two.
    stem = _ENDING.sub("", word) if word.isascii() else word[: max(_SHORTEST_PREFIX, len(word) - 2)]
    return stem if len(stem) >= _SHORTEST_PREFIX else word
