"""Excerpts of what was said and done, and how they read together."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from msgspec import Struct

from compactd.summary.facts.model import Said
from compactd.summary.facts.passages import Passage, passages_of
from compactd.summary.facts.prose import LEAD_SEPARATOR
from compactd.summary.fitting.view import indented
from compactd.text import Json


class Excerpt(Struct):
    """A line of the story. Only words have a speaker."""

    position: int
    turn: int
    ref: str
    passage: Passage
    weight: float
    speaker: str = ""
    # It is worth a line even if its words are plain.
    is_answer: bool = False

    def entry(self, rank: int) -> dict[str, Json]:
        passage = self.passage
        optional = {
            "speaker": self.speaker,
            "lead": passage.lead,
            "number": passage.number,
            "isItem": passage.is_item,
            "followsItem": passage.follows_item,
            "precedesItem": passage.precedes_item,
        }
        entry = {"turn": self.turn, "text": passage.text, "ref": self.ref, "rank": rank}
        return entry | {key: value for key, value in optional.items() if value}


def excerpts(said: Said, speaker: str, weight: float) -> list[Excerpt]:
    passages = passages_of(said.text) if said.passages is None else said.passages
    return [
        Excerpt(said.position, said.turn, said.ref, each, weight * each.worth, speaker) for each in passages
    ]


def joined(entries: Sequence[Json]) -> str:
    """Passages of one speaker as running text. Each heading is given once, with its parts below it."""
    lines, heading = [], ""
    for lead, under in groupby(entries, key=lambda entry: entry.get("lead", "")):
        text = _with_gaps_marked(list(under))
        outer, _, inner = lead.partition(LEAD_SEPARATOR)
        if outer and outer == heading:
            lines.append(f"  {inner}: {text}" if inner else f"  {text}")
        else:
            lines.append(f"{lead}: {text}" if lead else text)
        heading = outer
    return indented("\n".join(lines))


def _with_gaps_marked(entries: Sequence[Json]) -> str:
    """Unmarked, an "it" would point at the wrong thing, and part of a list would pass for all of it."""
    first, last = entries[0], entries[-1]
    text = "… " * (first.get("followsItem", False) and not first["text"][0].isdigit()) + first["text"]
    for before, entry in pairwise(entries):
        if (entry["ref"], entry.get("number", 0)) != (before["ref"], before.get("number", 0) + 1):
            text = _trailing_off(text)
        is_ended = text.endswith((".", "!", "?", ":", "。", "…"))
        text += (" " if is_ended else "; " if entry.get("isItem") else ". ") + entry["text"]
    # What a last colon introduced was left out.
    return _trailing_off(text) if last.get("precedesItem") or text.endswith(":") else text


def _trailing_off(text: str) -> str:
    return text if text.endswith("…") else f"{text.removesuffix(':')} …"
