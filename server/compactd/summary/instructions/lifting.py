"""Which later sentences may take an instruction back, by their wording alone."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from compactd.patterns import lazy_pattern
from compactd.summary.instructions.candidates import Candidate
from compactd.summary.instructions.scoring import LiftSigns, lift_signs

# Any of these could turn a retraction round, delay it or narrow it.
_HEDGE = lazy_pattern(
    r"[?？]|\b(?:(?:don['’]?t|not|never) (?:forget|ignore|drop|disregard|scrap)|if|when|once|unless|until"
    r"|except|only|but|for|this|in|on|no olvides|si|cuando|salvo|solo|pero|para|wenn|falls|nur|außer|aber|für"
    r"|sauf|mais|pour|если|кроме|только|но|для|не забудь)\b|如果|除了|这次|别忘|不要忘|今回|場合",
    re.I,
)
# A term in more of the user's sentences than this is their everyday vocabulary.
_RARE_SHARE, _RARE_LEAST = 0.02, 4


class Lift(NamedTuple):
    instruction: Candidate
    by: Candidate
    # It says that it takes something back, without reserve, and only this instruction can be meant.
    is_plain: bool


def lifts(everything: Sequence[Candidate], chosen: Collection[str]) -> Iterator[Lift]:
    """`chosen` has the keys of the instructions."""
    typed = [
        (each, *_as_sets(each.signs or lift_signs(each.text)))
        for each in everything
        if each.key in chosen or not each.may_be_pasted
    ]
    uses = Counter(term for _, about, _ in typed for term in about)
    rare = max(_RARE_LEAST, _RARE_SHARE * len(typed))
    earlier: list[tuple[Candidate, set[str]]] = []
    for sentence, about, kinds in typed:
        if earlier and kinds:
            meant = [
                (instruction, len(shared) / len(its))
                for instruction, its in earlier
                if (shared := its & about)
                and (3 * len(shared) >= len(its) or any(uses[term] <= rare for term in shared))
            ]
            retracts = "retracts" in kinds
            if not meant and (retracts or ("undoes" in kinds and sentence.turn - earlier[-1][0].turn <= 1)):
                # "Forget that rule" names none, and must be seen all the same.
                yield Lift(earlier[-1][0], sentence, is_plain=False)
            for instruction, share in meant:
                is_plain = retracts and len(meant) == 1 and share >= 0.5 and not _HEDGE.search(sentence.text)
                yield Lift(instruction, sentence, is_plain)
        if sentence.key in chosen:
            earlier.append((sentence, about))


def may_lift(sentence: str, instruction: str) -> bool:
    """Whether the wording gives any sign of it."""
    about, kinds = _as_sets(lift_signs(sentence))
    return bool(about & _as_sets(lift_signs(instruction))[0] or kinds - {"relaxes"})


def _as_sets(signs: LiftSigns) -> tuple[set[str], set[str]]:
    return set(signs.terms.split()), set(signs.kinds)
