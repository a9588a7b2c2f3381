"""The instructions that are in force."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from compactd.patterns import lazy_pattern
from compactd.summary.instructions.candidates import Candidate, UserTurn, candidates
from compactd.summary.instructions.choice import Choice
from compactd.summary.instructions.lifting import lifts
from compactd.text import Json

_GAP = "\0"
_GAPS = lazy_pattern(r"(?:(?:^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+)?\0\s*)+", re.M)


class Instruction(NamedTuple):
    id: str
    turn: int
    text: str
    ref: str
    # The lightest go first when room is short. Up to 1 it is the classifier's score; a model's choice adds 1.
    weight: float
    # Who said it, where the conversation names its users.
    speaker: str = ""


def in_force(
    said: Iterable[UserTurn], choice: Json = None, dropped: Collection[str] = frozenset()
) -> list[Instruction]:
    """Oldest first. `choice` is a model's, as it was stored, and `dropped` has ids that the user dropped."""
    said = list(said)
    everything, speakers = candidates(said), {message.turn: message.speaker for message in said}
    weights = weighed(everything, Choice.of(choice), dropped)
    return [
        Instruction(each.id, each.turn, each.text, each.ref, round(weights[each.key], 2), speakers[each.turn])
        for each in everything
        if each.key in weights
    ]


def weighed(
    everything: Sequence[Candidate], choice: Choice, dropped: Collection[str] = ()
) -> dict[str, float]:
    """The weight of each instruction in force, by its key."""
    weights = {
        each.key: each.score + (each.key in choice.chosen) for each in everything if choice.holds(each)
    }
    ended = set()
    for instruction, by, is_plain in list(lifts(everything, set(weights))):
        if instruction.id not in dropped:
            # An instruction must never be shown without the sentence that may have ended it.
            weights[by.key] = max(weights.get(by.key, 0), weights[instruction.key] + 0.01)
            ended |= {instruction.key} if is_plain else set()
    ended.update(each.key for each in everything if each.key in weights and each.id in dropped)
    return {key: weight for key, weight in weights.items() if key not in ended}


def as_data(instructions: Iterable[Instruction]) -> Json:
    return [
        {key: value for key, value in each._asdict().items() if value or key != "speaker"}
        for each in instructions
    ]


def without(message: str, instructions: Iterable[Instruction]) -> str:
    """The rest of a message, with an ellipsis wherever one of the instructions stood."""
    rest = message
    for each in instructions:
        if each.text in rest:
            rest = re.sub(rf"(?<![^\s。！？]){re.escape(each.text)}(?:(?<=\W)|(?=\s*$|\s*\n))", _GAP, rest)
    if rest == message:
        return message
    return _GAPS.sub("… ", rest).strip() if _GAPS.sub("", rest).strip() else ""
