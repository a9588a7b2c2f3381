"""Asking a model which of the user's sentences are standing instructions. It answers with numbers only."""

from collections.abc import Mapping, Sequence
from string import Template

from msgspec import Struct
from msgspec.structs import replace

from compactd.conversation.loose import as_list, as_mapping
from compactd.notes.excerpt import TAGS
from compactd.notes.reply import numbers
from compactd.notes.templates import prompt_text
from compactd.spec.format import Schema, object_schema
from compactd.summary.instructions.candidates import Candidate
from compactd.summary.instructions.choice import Choice
from compactd.summary.instructions.standing import weighed
from compactd.text import Json, one_line, without_tags
from compactd.tokens.counting import count

_NUMBER: Schema = {"type": "integer"}
BALLOT_FIELDS: dict[str, Schema] = {
    "_instructions": {"type": "array", "items": _NUMBER},
    "_lifted": {"type": "array", "items": object_schema({"instruction": _NUMBER, "by": _NUMBER})},
}
# Of the room, for the instructions that already stand.
_STANDING_SHARE = 3
_LINE_TOKENS = 8


class Ballot(Struct, frozen=True):
    """The sentences of one request. They are numbered from 1, those that stand first."""

    standing: Sequence[Candidate]
    offered: Sequence[Candidate]

    @property
    def text(self) -> str:
        lines, turn = ["Chosen earlier:"] if self.standing else [], None
        for number, sentence in enumerate([*self.standing, *self.offered], 1):
            if number > len(self.standing) and sentence.turn != turn:
                turn = sentence.turn
                lines.append("New:" if number == len(self.standing) + 1 else "")
            lines.append(f"{number}{'?' * sentence.may_be_pasted} {one_line(sentence.text)}")
        return Template(prompt_text("sentences")).substitute(sentences=without_tags("\n".join(lines), TAGS))

    def counted(self, reply: Mapping[str, Json], choice: Choice) -> Choice | None:
        """None if the reply has no answer."""
        if not isinstance(reply.get("_instructions"), list):
            return None
        listed = dict(enumerate([*self.standing, *self.offered], 1))
        new = range(len(self.standing) + 1, len(listed) + 1)
        picked = {listed[number] for number in numbers(reply["_instructions"]) if number in new}
        pairs = (as_mapping(pair) for pair in as_list(reply.get("_lifted")))
        numbered = (numbers([pair.get("instruction"), pair.get("by")]) for pair in pairs)
        lifts = {
            (listed[pair[0]], listed[pair[1]])
            for pair in numbered
            if len(pair) == 2 and 0 < pair[0] < pair[1] and pair[1] in new
        }
        return choice.after(self.offered, picked, lifts, len(self.standing))


class Sentences:
    """All of the user's, and how far the model has got with them."""

    def __init__(self, everything: Sequence[Candidate], choice: Choice) -> None:
        self.choice, self._everything = choice, everything
        self.waiting = [sentence for sentence in everything if sentence.turn > choice.turn]

    def ballot(self, room: int) -> Ballot | None:
        """As many of those that wait as fit in `room` o200k tokens."""
        if not self.waiting:
            return None
        room -= count(Ballot((), ()).text)
        seen = self._everything[: len(self._everything) - len(self.waiting)]
        weights = weighed(seen, self.choice)
        standing = _fitting([each for each in reversed(seen) if each.key in weights], room // _STANDING_SHARE)
        offered = _fitting(self.waiting, room - sum(map(_size, standing)))
        return Ballot(standing[::-1], offered) if offered else None

    def take(self, ballot: Ballot, reply: Mapping[str, Json]) -> bool:
        """Whether the reply had an answer."""
        if not (choice := ballot.counted(reply, self.choice)):
            return False
        self.waiting = self.waiting[len(ballot.offered) :]
        # A message may be spread over two ballots.
        turn = self.waiting[0].turn - 1 if self.waiting else ballot.offered[-1].turn
        self.choice = replace(choice, turn=turn)
        return True


def _fitting(sentences: Sequence[Candidate], room: int) -> list[Candidate]:
    fitting = []
    for sentence in sentences:
        if (room := room - _size(sentence)) < 0:
            break
        fitting.append(sentence)
    return fitting


def _size(sentence: Candidate) -> int:
    return count(without_tags(sentence.text, TAGS)) + _LINE_TOKENS
