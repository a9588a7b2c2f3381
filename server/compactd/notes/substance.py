"""Whether a handover note is about the text that it was made from.

Real notes repeat the transcript's names and phrases, in any language. Vague ones have few phrases at all, and
invented ones have many that the transcript lacks.
"""

from enum import Enum, auto
from itertools import pairwise

from compactd.patterns import lazy_pattern
from compactd.summary.instructions.wording import terms
from compactd.text import Json, strings

# A word's first letters, or one character of a script without spaces.
_STEM = lazy_pattern(r"([\u3040-\u9fff])|([^\W_\u3040-\u9fff]{3,5})[^\W_\u3040-\u9fff]*")
_COMMON = frozenset("the and for that this with was were are has have been not from will user agent".split())
# Enough shared phrases: this many, or one in so many of the transcript's, or of the tokens asked for.
_ENOUGH, _OF_TRANSCRIPT, _OF_TOKENS = 15, 25, 40
# Real notes share about one phrase in three with their transcript, and one in twenty with another.
_INVENTED_ONE_IN, _NEVER_INVENTED = 12, 40
# With fewer than these, in the note or the transcript, the shares mean nothing.
_LEAST_TERMS, _LEAST_PHRASES, _LEAST_SHOWN = 12, 30, 500


class Substance(Enum):
    FULL = auto()
    THIN = auto()
    INVENTED = auto()


def substance(note: Json, transcript: str, previous: Json, tokens: int) -> Substance:
    """`tokens` is the length that was asked for."""
    text, earlier = "\n".join(strings(note)), "\n".join(strings(previous))
    own, shown, known = _phrases(text), _phrases(transcript), _phrases(earlier)
    shared = len(own & (shown | known))
    news = shown - known
    is_enough = len(own & news) >= min(_ENOUGH, len(news) / _OF_TRANSCRIPT, tokens // _OF_TOKENS)
    if shared < _NEVER_INVENTED:
        words = {term for term in terms(text) if not term.isdigit()}
        has_other_words = len(words) >= _LEAST_TERMS and 3 * len(words & terms(transcript + earlier)) < len(
            words
        )
        has_other_phrases = len(own) >= _LEAST_PHRASES and _INVENTED_ONE_IN * shared < len(own)
        if has_other_words or (has_other_phrases and (len(shown) >= _LEAST_SHOWN or not is_enough)):
            return Substance.INVENTED
    return Substance.FULL if is_enough else Substance.THIN


def _phrases(text: str) -> set[tuple[str, str]]:
    stems = (character or stem for character, stem in _STEM.findall(text.casefold()))
    return set(pairwise(stem for stem in stems if stem not in _COMMON))
