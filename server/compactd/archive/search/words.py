"""How text is divided into the words of the index. SQLite then folds and stems them."""

import unicodedata
from itertools import pairwise

from compactd.patterns import lazy_pattern

# Marks count as letters, or words in Indian scripts would fall apart at each vowel.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

# These scripts put no space between words, or join particles to them.
UNSPACED = lazy_pattern(
    r"[\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+"
)
# A capital that begins a word inside a name. With the letter first, `re` can skip ahead to it.
_HUMP = lazy_pattern(r"[A-Z](?:(?<=[a-z].)|(?<=\d.)(?=[a-z])|(?<=[A-Z]{3})(?=[a-z]{2}))")
_NAME = lazy_pattern(r"[A-Za-z0-9]++(?:[_.-]++[A-Za-z0-9]++)*+")
_ACCENT = lazy_pattern(r"[\u0300-\u036f]")
# Arabic and Hebrew are mostly written without these vowel marks, and Arabic often without the hamza.
_OPTIONAL_MARKS = dict.fromkeys([*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653), 0x670])
_PLAIN_SPELLING = _OPTIONAL_MARKS | str.maketrans("أإآٱىة", "اااايه")
# They also join "and", "the", "in" and the like to the front of a word.
JOINING = lazy_pattern(r"[\u05d0-\u05ea\u0621-\u064a]{4,}")
_JOINED_WORDS = lazy_pattern(r"[وف]?(?:[بك]?ال|لل|[بكل])?|ו?ש?[בכלמ]?ה?")
# Longer ones are hashes and encoded data, whose parts mean nothing.
_LONGEST_NAME = 60


def indexable(text: str) -> str:
    """With each name both whole and in parts, so that `retry_count` and `retryCount` find each other."""
    names = set(names_in(text))
    parts = " ".join(without_humps(name) for name in names if not name.islower() and _HUMP.search(name))
    wholes = " ".join(joined(name) for name in names if not name.isalnum())
    if not text.isascii():
        text = UNSPACED.sub(lambda run: f" {' '.join([*run[0], *pairs(run[0])])} ", composed(text))
        text = JOINING.sub(lambda word: " ".join(without_joined_words(word[0])), text)
    return f"{text} {parts} {wholes}"


def pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def without_joined_words(word: str) -> list[str]:
    """The word, and what it may be without each beginning that could be a word of its own."""
    return [word[n:] for n in range(min(5, len(word) - 2)) if _JOINED_WORDS.fullmatch(word, 0, n)]


def names_in(text: str) -> list[str]:
    return [name for name in _NAME.findall(text) if len(name) <= _LONGEST_NAME]


def without_humps(name: str) -> str:
    return _HUMP.sub(lambda found: f" {found[0]}", name)


def joined(name: str) -> str:
    return name.replace("_", "").replace(".", "").replace("-", "")


def tokens(text: str) -> list[str]:
    """As the tokenizer divides it."""
    spaced = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text)
    return spaced.split()


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_PLAIN_SPELLING)


def folded(text: str) -> str:
    """As the index compares words: with no case and no accents."""
    if text.isascii():
        return text.lower()
    return composed(_ACCENT.sub("", unicodedata.normalize("NFD", text.lower())))
