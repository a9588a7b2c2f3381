"""Which of the archived records a forgetting changes, and the rule that it leaves. Nothing is written."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from compactd.archive import checkpoints, log
from compactd.archive.forgetting import rules
from compactd.archive.forgetting.editing import emptied
from compactd.archive.forgetting.rules import ForgetRule, signs_of
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.inventory import Inventory
from compactd.archive.model import INHERITED, Logged, Signs, is_erased, is_forgotten
from compactd.archive.passages import full_text
from compactd.conversation.model import Record, Role
from compactd.text import Json

# Gives the records of a session's transcript file, which has messages that are not archived yet.
ReadTranscript = Callable[[str], Sequence[Record]]


class Selection(Struct):
    rule: ForgetRule
    # By ref: the records that hold something to forget, and what those that stay in the log become.
    matches: dict[int, Logged] = {}
    replacements: dict[int, Json] = {}
    # The records that are forgotten as a whole, rather than for a text in them.
    erased: set[int] = set()
    # The sessions that go, and for each session that holds some of their records too, how many.
    sessions: set[str] = set()
    heirs: dict[str, int] = {}


def of_text(db: sqlite3.Connection, inventory: Inventory, text: str) -> Selection:
    selection = Selection(rules.for_text(text))
    sieve = Sieve({0: selection.rule})
    for entry, record in inventory.records(db):
        if (raw := sieve.raw(record)) is not record.raw:
            selection.matches[entry.ref], selection.replacements[entry.ref] = Logged(entry, record), raw
    return selection


def of_message(db: sqlite3.Connection, inventory: Inventory, ref: int) -> Selection | None:
    """The message, in every session that has a copy of it. None if there is no such ref."""
    everything = list(inventory.records(db))
    owners = (
        (logged, number - logged.entry.ref)
        for number in (ref, *log.formerly(db, ref))
        for logged in everything
        if logged.entry.owns(number)
    )
    if not (owner := next(owners, None)):
        return None
    (entry, record), part = owner
    chosen = record.messages[part : part + 1] if len(record.messages) == entry.span else record.messages
    if all(map(is_forgotten, chosen)):
        return Selection(ForgetRule())
    gone = "\n".join(map(full_text, chosen))
    others = [message for message in record.messages if not any(message is each for each in chosen)]
    kept = "\n".join([*map(full_text, others), *(str(call.arguments) for m in others for call in m.calls)])
    signs = signs_of(record)
    selection = Selection(ForgetRule(anywhere=[*signs.of_equals], quotes=rules.quotes_of([gone])))
    for copy in everything:
        if copy.entry.name == entry.name and set(signs_of(copy.record).of_equals) & set(signs.of_equals):
            # One record may hold several messages, such as the results of parallel calls.
            _erase(selection, copy, emptied(copy.record.raw, lambda text: text in kept and text not in gone))
    _erase_later_summaries(selection, inventory, everything)
    return selection


def of_session(db: sqlite3.Connection, inventory: Inventory, session: str, read: ReadTranscript) -> Selection:
    """What another session holds too is that session's as well, and stays."""
    selection = Selection(ForgetRule(session=session), sessions={session})
    others = {other: refs for other, refs in inventory.refs.items() if other != session}
    staying = set[int]().union(*others.values())
    own = {entry.ref for entry in inventory.own_entries(session) if not entry.is_preamble}
    selection.heirs = {other: len(refs & own) for other, refs in others.items() if refs & own}
    for logged in inventory.records(db, [session]):
        if logged.entry.ref not in staying:
            _erase(selection, logged, None)
    _add_signs(selection, db, inventory, session, read, lambda signs: True)
    return selection


def of_age(
    db: sqlite3.Connection, inventory: Inventory, before: int, now: int, read: ReadTranscript
) -> Selection:
    """A record with no time of its own is as old as the last compaction that archived it."""
    selection, everything = Selection(ForgetRule(before=min(before, now))), list(inventory.records(db))
    archived_at, spoken = inventory.archived_at(), set[int]()
    for entry, record in everything:
        spoken.update([entry.ref] * bool(record.messages and not entry.is_preamble))
        if (record.timestamp or archived_at[entry.ref]) < before:
            _erase(selection, Logged(entry, record), emptied(record.raw))
    selection.sessions = {
        s for s, refs in inventory.refs.items() if refs and refs & spoken <= selection.erased
    }
    staying = set[int]().union(*(refs for s, refs in inventory.refs.items() if s not in selection.sessions))
    for ref in selection.erased - staying:
        del selection.replacements[ref]
    for session, refs in inventory.refs.items():
        if not refs.isdisjoint(selection.erased):
            is_whole = session in selection.sessions

            def is_old(signs: Signs, is_whole: bool = is_whole) -> bool:
                return signs.timestamp < before if signs.timestamp else is_whole

            _add_signs(selection, db, inventory, session, read, is_old)
    _erase_later_summaries(selection, inventory, everything)
    return selection


def of_rule(db: sqlite3.Connection, inventory: Inventory, rule: ForgetRule) -> Selection:
    """What another store's rule would have taken out, had the records come after it."""
    selection = Selection(rule)
    for session in inventory.updated:
        for format_name, run in groupby(inventory.records(db, [session]), key=lambda each: each.entry.format):
            before, sieve = list(run), Sieve({0: rule})
            if format_name == INHERITED:
                after = [log.inherited_record(sieve.summary(record.raw)) for _, record in before]
            else:
                after = sieve.records(format_name, [record for _, record in before], [session])
            for logged, record in zip(before, after, strict=True):
                ref = logged.entry.ref
                if is_erased(record.identity.digest) and not is_erased(logged.entry.digest):
                    _erase(selection, logged, record.raw)
                elif record.raw != logged.record.raw and ref not in selection.erased:
                    selection.matches[ref], selection.replacements[ref] = logged, record.raw
    return selection


def _erase(selection: Selection, logged: Logged, replacement: Json) -> None:
    """A record that goes with its session needs no replacement."""
    ref = logged.entry.ref
    selection.erased.add(ref)
    if replacement is not None:
        selection.replacements[ref] = replacement
    if not all(map(is_forgotten, logged.record.messages)):
        selection.matches[ref] = logged


def _erase_later_summaries(selection: Selection, inventory: Inventory, everything: Sequence[Logged]) -> None:
    summaries = {entry.ref: record for entry, record in everything if record.has(Role.SUMMARY)}
    for line in inventory.lines():
        has_begun = False
        for entry in line:
            has_begun = has_begun or entry.ref in selection.matches
            if has_begun and entry.ref in summaries:
                selection.replacements[entry.ref] = emptied(summaries[entry.ref].raw)


def _add_signs(
    selection: Selection,
    db: sqlite3.Connection,
    inventory: Inventory,
    session: str,
    read: ReadTranscript,
    is_meant: Callable[[Signs], bool],
) -> None:
    """Of the session's archived records, and of those that its context still holds."""
    by_fate: defaultdict[bool, list[Signs]] = defaultdict(list)
    for entry, record in inventory.records(db, [session]):
        if not entry.is_preamble:
            by_fate[entry.ref in selection.erased].append(signs_of(record))
    live = [signs for signs in _live_signs(db, inventory, session, read) if is_meant(signs)]
    staying = {signs.digest for signs in by_fate[False]}
    gone = [*by_fate[True], *(signs for signs in live if signs.digest not in staying)]
    own = [*gone, *(by_fate[False] if session in selection.sessions else ())]
    selection.rule.by_session[session] = _distinct(h for signs in own for h in (signs.digest, signs.name))
    selection.rule.in_copies += _distinct(hashed for signs in gone for hashed in signs.of_equals)


def _live_signs(
    db: sqlite3.Connection, inventory: Inventory, session: str, read: ReadTranscript
) -> Iterator[Signs]:
    for checkpoint in inventory.own_checkpoints[session]:
        yield from checkpoints.read_undo(db, checkpoint.id).kept
    yield from (signs_of(record) for record in read(session) if not record.is_preamble)


def _distinct(hashes: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(hashes))
