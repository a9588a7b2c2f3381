"""How much a sentence reads like a standing instruction. scripts/instructions/train.py makes the weights."""

import functools
import math
from pathlib import Path

import orjson

from compactd.patterns import lazy_pattern
from compactd.summary.instructions.sentences import unquoted
from compactd.summary.instructions.wording import cues, features

WEIGHTS = Path(__file__).with_name("weights.json")
# From this score on a sentence is shown; and from this one, even if a model passed it over.
LIKELY, CLEAR = 0.55, 0.75
_JOINT = lazy_pattern(
    r"(?:[,;:]| [-–—]) (?:(?:and|but|y|pero|und|aber|et|mais|и|но) )?| (?:and|but) |[，；、—]"
)
_RULE_KINDS = {"always", "never", "henceforth", "forbids", "forbidden", "custom", "consent", "aside"}
# Each further try is one more chance to be wrong, so a part of a sentence has to be surer than the whole.
_MOST_TAILS, _TAIL_POWER = 3, 2


def score(sentence: str) -> float:
    """From 0 to 1. A rule may be tacked on to a request: "Fix the bug, but leave the tests alone"."""
    own = unquoted(sentence)
    starts = [] if own.endswith(("?", "？")) else [joint.end() for joint in _JOINT.finditer(own)]
    tails = (own[start:] for start in starts[-_MOST_TAILS:])
    marked = (tail for tail in tails if cues(tail) & _RULE_KINDS)
    return max([_chance(sentence), *(_chance(tail) ** _TAIL_POWER for tail in marked)])


def _chance(sentence: str) -> float:
    weights = _weights()
    total = sum(weights.get(feature, 0) * value for feature, value in features(sentence).items())
    return 1 / (1 + math.exp(-total / 100))


@functools.cache
def _weights() -> dict[str, int]:
    """In hundredths."""
    weights: dict[str, int] = orjson.loads(WEIGHTS.read_bytes())
    return weights
