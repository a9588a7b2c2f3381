"""Passages, read back from the log."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from compactd.archive import log
from compactd.archive.model import Logged
from compactd.archive.passages import searched_text
from compactd.archive.search.index import Sort
from compactd.archive.search.library import Located
from compactd.conversation.model import Call, ToolResult


class ReadPassage(NamedTuple):
    at: Located
    ref: str
    role: str
    sort: Sort
    # Redacted, as is the whole section that it is from.
    text: str
    section: str
    # The call that it is part of, or answers.
    call: Call | None
    # For a call: its result's ref, and the result.
    answer: tuple[str, ToolResult] | None


def read_back(db: sqlite3.Connection, located: Sequence[Located]) -> list[ReadPassage]:
    needed = {ref for each in located for ref in (each.place.record, each.place.partner)}
    entries, raws = log.entries_at(db, needed), log.raws_at(db, needed)
    pairs: dict[tuple[int, ...], list[Logged]] = {}
    wholes: dict[tuple[int, ...], ReadPassage | None] = {}
    passages = []
    for each in located:
        place = each.place
        # A call comes before its result.
        pair = (place.record, place.partner) if place.section else (place.partner, place.record)
        if pair not in pairs:
            pairs[pair] = log.restored([entries[ref] for ref in dict.fromkeys(pair)], raws)
        if (key := place[:3]) not in wholes:
            wholes[key] = _whole(each, pairs[pair])
        if whole := wholes[key]:
            passages.append(whole._replace(at=each, text=whole.section[place.start : place.end]))
    return passages


def _whole(at: Located, pair: Sequence[Logged]) -> ReadPassage | None:
    place = at.place
    entry, record = pair[0] if place.section else pair[-1]
    if place.part >= len(record.messages) or place.section > len(record.messages[place.part].calls):
        return None
    message, call, answer = record.messages[place.part], None, None
    said = [(each.ref_of(part), m) for each, held in pair for part, m in enumerate(held.messages)]
    if place.section:
        call = message.calls[place.section - 1]
        answers = ((ref, m) for ref, m in said if isinstance(m, ToolResult) and m.call_id == call.id)
        answer = next(answers, None)
    elif isinstance(message, ToolResult):
        call = next((each for _, m in said for each in m.calls if each.id == message.call_id), None)
    text, _ = searched_text(message, place.section, may_have_secrets=place.has_secrets)
    sort = Sort.CALL if place.section else Sort[message.role.name]
    return ReadPassage(at, entry.ref_of(place.part), message.role, sort, "", text, call, answer)
