"""Reading a message in full, and the messages around it."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from compactd.archive import log
from compactd.archive.entries import Entry
from compactd.archive.model import INHERITED, Logged, is_forgotten
from compactd.archive.passages import source_of
from compactd.archive.search.library import Library
from compactd.archive.search.shelves import Shelf
from compactd.conversation.images import EmbeddedImage, images_in
from compactd.conversation.model import Call, HostMessage, Message, SummaryMessage, ToolResult, UserMessage


class Whole(NamedTuple):
    ref: str
    role: str
    source: str
    session: str
    turn: int | None
    timestamp: int
    messages: Sequence[Message]
    # Only of the message that is wanted.
    images: Sequence[EmbeddedImage] = ()


def holder(db: sqlite3.Connection, shelves: Sequence[Shelf], ref: int) -> tuple[Shelf, Entry, str] | None:
    """The first shelf with the message, its record, and what it is called now."""
    for number in (ref, *log.formerly(db, ref)):
        for shelf in shelves:
            if entry := next((each for each in shelf.entries(db) if each.owns(number)), None):
                return shelf, entry, entry.ref_of(number - entry.ref)
    return None


def read(library: Library, ref: int, around: int) -> tuple[list[Whole], Whole, list[Whole]] | None:
    """The messages before it, the message, and those after it. None if no shelf has it."""
    if not (found := holder(library.db, library.shelves, ref)):
        return None
    shelf, entry, name = found
    wholes = _wholes(library, shelf, entry.ref)
    at = next(n for n, (refs, _) in enumerate(wholes) if name in refs)
    before, after = [whole for _, whole in wholes[:at]], [whole for _, whole in wholes[at + 1 :]]
    earlier, later = _neighbours(library.shelves, shelf)
    while len(before) < around and earlier:
        before[:0] = [whole for _, whole in _wholes(library, earlier.pop(), None)]
    while len(after) < around and later:
        after += [whole for _, whole in _wholes(library, later.pop(0), None)]
    return before[max(0, len(before) - around) :], wholes[at][1], after[:around]


def _neighbours(shelves: Sequence[Shelf], shelf: Shelf) -> tuple[list[Shelf], list[Shelf]]:
    """Along its branch. Where that forks, the latest branch is followed."""
    if shelf.is_reading:
        own = [each for each in shelves if each.is_reading and each.session == shelf.session]
        return own[: own.index(shelf)], own[own.index(shelf) + 1 :]
    by_id = {each.id: each for each in shelves}
    following = {each.after: each for each in shelves if not each.is_pruned}
    earlier, later = [shelf], [shelf]
    while not shelf.is_pruned and (each := by_id.pop(earlier[0].after or "", None)):
        earlier.insert(0, each)
    while each := following.pop(later[-1].id, None):
        later.append(each)
    return earlier[:-1], later[1:]


def _wholes(library: Library, shelf: Shelf, wanted: int | None) -> list[tuple[set[str], Whole]]:
    """Each with the refs that name it. What only repeats or is forgotten is left out, unless it is wanted."""
    segment = log.load(library.db, shelf.entries(library.db))
    turn, timestamp, calls, wholes = library.turns_before(shelf), None, dict[str, Call](), []
    for logged in segment:
        entry = logged.entry
        for refs, messages in _parts(logged):
            if turn is not None:
                turn += sum(isinstance(m, UserMessage) and not is_forgotten(m) for m in messages)
            calls.update((call.id, call) for message in messages for call in message.calls)
            last = messages[-1]
            timestamp = last.timestamp or timestamp
            is_repeat = entry.format != INHERITED and (entry.is_preamble or isinstance(last, SummaryMessage))
            says_something = len(messages) > 1 or bool(last.text or last.calls)
            if entry.ref == wanted or (says_something and not is_repeat and not is_forgotten(last)):
                source = source_of(calls.get(last.call_id)) if isinstance(last, ToolResult) else ""
                when = timestamp or shelf.created
                whole = Whole(min(refs), last.role, source, shelf.session, turn, when, messages)
                if entry.ref == wanted and last.images:
                    whole = whole._replace(images=images_in(logged.record.raw, getattr(last, "call_id", "")))
                wholes.append((refs, whole))
    return wholes


def _parts(logged: Logged) -> list[tuple[set[str], Sequence[Message]]]:
    """If today's reader divides the record otherwise, each of its refs names all of it."""
    entry, record = logged
    if len(record.messages) == entry.span:
        return [({entry.ref_of(part)}, [message]) for part, message in enumerate(record.messages)]
    return [({entry.ref_of(part) for part in range(entry.span)}, record.messages or [HostMessage()])]
