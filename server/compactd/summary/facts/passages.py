"""The passages of what was said that are worth quoting. They are found once, and kept with the facts.

The English words here only tilt the choice. Passages in any language are ranked by what they add.
"""

import re
from typing import NamedTuple

from compactd.patterns import lazy_pattern
from compactd.summary.facts.prose import Paragraph, paragraphs

_PLEASANTRY = (
    r"(?:perfect|great|good|excellent|nice|ok|okay|done|sure|right|ah+|aha|hmm+|got it|found it|sorry|thanks"
    r"|I see|I found the|now I (?:can )?(?:see|understand|have)"
    r"|you['’]re (?:absolutely )?right)\b[^`\d]{0,28}$"
    r"|here(?:['’]s| is| are) [^`\d]{0,50}$|based on my [^`\d]{0,50}$"
    r"|(?:now I|I now|I) have (?:all|everything|enough|a (?:\w+ )?(?:understanding|picture)|the full)"
)
# What the assistant was about to do, and how things stood for a moment.
_PASSING = (
    r"|(?!.*\b(?:because|since|so that|instead)\b)"
    r"(?:(?:(?:now|next|first|also|then|so|but|finally|actually),? )*"
    r"(?:let me|let['’]s|I['’]ll|I will|I['’]m (?:\w+ )?\w+ing\b|(?:I )?(?:also )?need to|I should)"
    r"|(?:now|next),? (?:\w*\d|step|for|on|add|run|update|fix|commit|create|check|verify|write|test)\b"
    r"|(?=.{0,70}$).*\b(?:pass(?:es|ed)?|green|clean(?:ly)?|succe\w+|running|uncommitted|ready)\b)"
)
_IS_PLEASANTRY = lazy_pattern(_PLEASANTRY, re.I)
_IS_PASSING = lazy_pattern(_PLEASANTRY + _PASSING, re.I)

_WORD = lazy_pattern(r"[a-z']+")
_GUESSES = frozenset(
    "might maybe perhaps probably suspect wonder likely seems potential bet wait hmm actually".split()
)
_EXPLAINS = frozenset(
    "because cause caused causes causing since instead rather turns issue problem bug fix reason decided "
    "chose reverted longer doesn't isn't can't cannot only must never recommend recommendation skipped "
    "rejected deferred unrelated default".split()
)
_OFFERS = ("if you want", "if you'd like", "let me know", "say the word", "want me", "would you like")
_INSTRUCTS = ("try ", "now try", "you can", "you could", "can you", "to test", "please")
_LATEST_CODE_CHARS, _SCRAP_CHARS = 650, 40
_SHAPE_WEIGHTS = {"prose": 1.0, "item": 0.9, "code": 0.5}


class Passage(NamedTuple):
    text: str
    worth: float = 1
    lead: str = ""
    # Its place among the passages of its message, and whether its list or lead has more on either side.
    number: int = 0
    is_item: bool = False
    follows_item: bool = False
    precedes_item: bool = False


def passages_of(said: str, *, is_past: bool = True) -> tuple[Passage, ...]:
    """Of words that are past, a question has been answered, and "the tests pass" may no longer hold."""
    found = (
        paragraphs(said, _IS_PASSING.match)
        if is_past
        else paragraphs(said, _IS_PLEASANTRY.match, _LATEST_CODE_CHARS)
    )
    if not found and not is_past and len(said) < 200:
        found = [Paragraph(" ".join(said.split()), "", "prose", 1)]
    items = [(each.lead, each.number) for each in found if each.shape == "item"]
    first, last, passages = dict(items[::-1]), dict(items), []
    for paragraph in found:
        text, lead, shape, number, follows, precedes = paragraph
        if worth := _worth(paragraph, is_past):
            is_item = shape != "prose"
            follows |= is_item and first.get(lead, number) < number
            precedes |= last.get(lead, number) > number
            passages.append(Passage(text, worth, lead, number, is_item, follows, precedes))
    return tuple(passages)


def _worth(passage: Paragraph, is_past: bool) -> float:
    text, shape = passage.text.lower().replace("’", "'"), _SHAPE_WEIGHTS[passage.shape]
    if text.endswith(("?", "？")) or text.startswith(_OFFERS):
        return 0 if is_past else 4 * shape
    if is_past and (text.startswith(_INSTRUCTS) or text.endswith(":")):
        return 0.4 * shape
    words = _WORD.findall(text)
    if (
        is_past
        and passage.number > 1
        and len(text) < _SCRAP_CHARS
        and passage.shape == "prose"
        and text.isascii()
    ):
        shape /= 2
    return shape * (0.6 if not _GUESSES.isdisjoint(words) else 1 if _EXPLAINS.isdisjoint(words) else 1.5)
