"""Forgetting one subject, from the selection to the shrunken file."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from sqlite3 import Connection
from typing import NamedTuple

from compactd.archive import pins
from compactd.archive.database import Database
from compactd.archive.forgetting import rules, selection
from compactd.archive.forgetting.erasure import Erasure
from compactd.archive.forgetting.selection import Selection
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.forgetting.written_files import WrittenFiles, sweep
from compactd.archive.inventory import Inventory
from compactd.archive.model import FORGOTTEN
from compactd.archive.sharing import persisted_paths
from compactd.archive.transcripts import reader_in
from compactd.conversation.model import Record
from compactd.conversation.refs import REF, ref_number
from compactd.errors import InputError, Warnings, did_you_mean
from compactd.workspace import Workspace


class Subject(NamedTuple):
    """One of these."""

    text: str | None = None
    ref: str | None = None
    session: str | None = None
    before: int | None = None


class _Unknown(Exception):
    """Inside a transaction, an `InputError` would be taken for a fault of the store."""


def forget(
    subject: Subject, database: Database, warnings: Warnings, *, confirm: bool
) -> tuple[Erasure, Inventory]:
    """What there was to erase, and what the store held."""
    workspaces = database.workspace.with_siblings()
    named = persisted_paths(database.workspace)
    opened: AbstractContextManager[Connection] = database.writing() if confirm else database.reading()
    try:
        with opened as db:
            inventory = Inventory(db)
            chosen = _selected(db, inventory, subject, database.workspace)
            erasure = Erasure(db, inventory, chosen, WrittenFiles(workspaces, db, named, warnings))
            if confirm:
                erasure.carry_out()
                erasure.leave_rule()
    except _Unknown as error:
        raise InputError(str(error)) from error
    if confirm:
        # Even if nothing matched: an earlier attempt may have been killed just before this.
        database.shrink()
        with database.writing() as db:
            # A compaction that gave up waiting for the lock meanwhile has written its artifacts without it.
            sweep(workspaces, db, named, Sieve({0: erasure.selection.rule}))
            copies = database.former.merge_into(db, with_files=True)
        database.former.remove(copies, even_the_last_copy=True)
        for store in database.former.found():
            warnings.add("not-forgotten", f"{store.path} is an old store, which may still hold it; delete it")
    return erasure, inventory


def allow(database: Database, text: str, *, confirm: bool) -> int:
    """Lift the rules that erase exactly this text, and say how many there were."""
    with database.reading() as db:
        found = [n for n, rule in rules.read_all(db).items() if _is_about(rule, text)]
    if confirm and found:
        with database.writing() as db:
            rules.lift(db, found)
    return len(found)


def _is_about(rule: rules.ForgetRule, text: str) -> bool:
    left = Sieve({0: rules.ForgetRule(texts=rule.texts[:1])}).text(text)
    return left != text and not any(character.isalnum() for character in left.replace(FORGOTTEN, "", 1))


def _selected(db: Connection, inventory: Inventory, subject: Subject, workspace: Workspace) -> Selection:
    read_transcript = reader_in(workspace)

    def read(session: str) -> Sequence[Record]:
        return read_transcript(session, inventory.transcripts.get(session))

    if subject.text is not None:
        return selection.of_text(db, inventory, subject.text)
    if subject.ref is not None:
        found = REF.fullmatch(subject.ref) and selection.of_message(db, inventory, ref_number(subject.ref))
        if not found:
            raise _Unknown(f"ref: '{subject.ref}' is not in the archive")
        return found
    if subject.before is not None:
        return selection.of_age(db, inventory, subject.before, time.time_ns() // 1_000_000, read)
    assert subject.session is not None
    known = {*inventory.updated, *(pin.session for pin in pins.read_all(db))}
    known.update(rule.session for rule in rules.read_all(db).values())
    if subject.session not in known and not read(subject.session):
        hint = did_you_mean(subject.session, inventory.updated)
        raise _Unknown(f"sessionId: nothing of session '{subject.session}' is archived.{hint}")
    return selection.of_session(db, inventory, subject.session, read)
