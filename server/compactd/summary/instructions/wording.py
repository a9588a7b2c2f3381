"""What the classifier sees of a sentence."""

import functools
import re
from itertools import pairwise
from pathlib import Path

import yaml

from compactd.patterns import lazy_pattern
from compactd.summary.instructions.sentences import unquoted

# Scripts that put no spaces between words, or, as Korean, join endings to them.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = lazy_pattern(f"[{_UNSPACED}]+")
_TOKEN = lazy_pattern(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]++|[\u0900-\u0963\u064b-\u0652]|'(?=\w))++")
# The same for ASCII, several times as quick to compile and to run.
_ASCII_TOKEN = lazy_pattern(r"(?:\w++|'(?=\w))++", re.ASCII)
_NAME = lazy_pattern(r"(?<![\w/.])[\w.~-]*(?:/|_|\w\.(?=[a-z]))[\w/.*-]*", re.ASCII)
_WORD = lazy_pattern(r"[^\W_]{3,}")
_COMMANDING = {"always", "never", "henceforth", "forbids"}
_STEM_LETTERS = 5
_USUAL_WORDS, _USUAL_FEATURES = 20, 24


def features(sentence: str) -> dict[str, float]:
    """The name of a kind of wording has a space. Single words count for less, the more there are."""
    text = unquoted(sentence)
    text = _NAME.sub(" _ ", text) if "/" in text or "_" in text or "." in text[:-1] else text
    words = _tokens(text)
    kinds = _kinds(words) | ({"question"} if text.rstrip(" )").endswith(("?", "？", "؟")) else set())
    opening = _kinds(words[:2])
    # "I don't see it" opens with the same word as "Don't touch it".
    opening -= _COMMANDING if words[:1] in (["i"], ["it"]) else set()
    if opening & _COMMANDING and not opening & {"narrates", "once"}:
        # In "Never add code that hides an error", the rest only says what the rule is about.
        kinds -= {"task", "fault", "narrates", "points"}
        opening -= {"task"}
    general = {"any sentence", *(f"is {kind}" for kind in kinds)}
    general.update(f"opens {kind}" for kind in opening)
    if len((text if text.isascii() else _RUN.sub("", text)).split()) > _USUAL_WORDS:
        general.add("is long")
    particular = {f"{one}+{other}" for one, other in pairwise(["^", *words, "$"])}
    for word in words:
        particular.update((word, f"{word[:4]}-", f"-{word[-3:]}", f"-{word[-2:]}") if word[3:] else (word,))
    return dict.fromkeys(particular, min(1, _USUAL_FEATURES / len(particular))) | dict.fromkeys(general, 1)


def cues(sentence: str) -> set[str]:
    """The kinds of wording in cues.yaml that it has."""
    return _kinds(_tokens(unquoted(sentence)))


def terms(text: str) -> set[str]:
    """What a text is about, roughly: the stems of its longer words, or pairs of characters."""
    text = text.casefold()
    runs = [] if text.isascii() else _RUN.findall(text)
    words = _WORD.findall(_RUN.sub(" ", text) if runs else text)
    pairs = (one + other for run in runs for one, other in pairwise(run))
    return {*(word.removesuffix("s")[:_STEM_LETTERS] for word in words), *pairs}


def _tokens(text: str) -> list[str]:
    text = text.casefold().replace("’", "'")
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)


def _kinds(words: list[str]) -> set[str]:
    spaced, by_start = f" {' '.join(words)} ", _cues()
    starts = {word[:3] for word in words}
    return {kind for start in starts for phrase, kind in by_start.get(start, ()) if phrase in spaced}


@functools.cache
def _cues() -> dict[str, list[tuple[str, str]]]:
    """Each phrase and its kind, by the phrase's first letters."""
    by_start: dict[str, list[tuple[str, str]]] = {}
    source = Path(__file__).with_name("cues.yaml").read_text(encoding="utf-8")
    for kind, listed in yaml.load(source, yaml.CSafeLoader).items():
        for phrase in listed.split(","):
            words = _tokens(phrase)
            spaced = f" {' '.join(words)}{'' if phrase.endswith('*') else ' '}"
            by_start.setdefault(words[0][:3], []).append((spaced, kind))
    return by_start
