"""A model's choice of instructions, as it is stored: how it differs from the classifier's."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from compactd.conversation.loose import as_int, as_mapping
from compactd.summary.instructions.candidates import Candidate
from compactd.summary.instructions.classifier import CLEAR, LIKELY
from compactd.summary.instructions.lifting import may_lift
from compactd.text import Json, strings

# Its name among a checkpoint's notes. No extract can have it.
CHOICE = "(instructions)"
# A sentence that the classifier all but rules out.
_UNLIKELY = 0.15
_FEW = 3


class Choice(Struct, frozen=True):
    """Sentences are named by their keys."""

    # The model has seen the user's sentences up to this turn.
    turn: int = 0
    chosen: frozenset[str] = frozenset()
    passed_over: frozenset[str] = frozenset()
    # The turn in which each was lifted. It holds again if it is said later.
    lifted: Mapping[str, int] = {}

    @classmethod
    def of(cls, stored: Json) -> "Choice":
        fields = as_mapping(stored)
        return cls(
            as_int(fields.get("turn")) or 0,
            frozenset(strings(fields.get("chosen"))),
            frozenset(strings(fields.get("passedOver"))),
            as_mapping(fields.get("lifted")),
        )

    @property
    def stored(self) -> Json:
        return {
            "turn": self.turn,
            "chosen": sorted(self.chosen),
            "passedOver": sorted(self.passed_over),
            "lifted": dict(self.lifted),
        }

    def holds(self, sentence: Candidate) -> bool:
        if sentence.turn <= self.lifted.get(sentence.key, -1):
            return False
        return sentence.key in self.chosen or (
            sentence.score >= LIKELY and sentence.key not in self.passed_over
        )

    def after(
        self,
        offered: Sequence[Candidate],
        picked: Collection[Candidate],
        lifts: Collection[tuple[Candidate, Candidate]],
        standing: int,
    ) -> "Choice":
        """With a model's answer on the `offered` sentences, as far as it can be believed.

        Each lift is an instruction and the later sentence that ends it. `standing` instructions came before.
        """
        unlikely = [each for each in offered if each.score < _UNLIKELY]
        if sum(each in picked for each in unlikely) > max(_FEW, len(unlikely) / 3) or (
            len(picked) == len(offered) > 1 and unlikely
        ):
            # It takes anything for an instruction.
            return self
        named = {*picked, *(instruction for instruction, _ in lifts)}
        clear = [each for each in offered if each.score >= CLEAR]
        # Only a model that finds half of the clear ones is believed about those that it leaves out.
        is_careful = bool(named) and 2 * sum(each in named for each in clear) >= len(clear)
        doubted = {each.key for each in offered if is_careful and LIKELY <= each.score < CLEAR}
        chosen, lifted = {each.key for each in picked}, dict(self.lifted)
        is_sweeping = len(lifts) > max(_FEW - 1, (standing + len(picked)) / 2)
        for instruction, by in lifts:
            # The reader may meet the instruction among the old messages, and so must learn of its end.
            chosen.add(by.key)
            if may_lift(by.text, instruction.text) and not is_sweeping:
                lifted[instruction.key] = by.turn
        return Choice(self.turn, self.chosen | chosen, (self.passed_over | doubted) - chosen, lifted)
