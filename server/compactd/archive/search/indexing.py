"""What a `recall` may look at, read and indexed."""

from collections.abc import Callable
from typing import TypeVar

from compactd.api.archive import RecallParams
from compactd.archive import checkpoints
from compactd.archive.database import Database
from compactd.archive.history import History
from compactd.archive.model import Checkpoint
from compactd.archive.search import index, shelves, whole_messages
from compactd.archive.search.library import Library
from compactd.archive.search.shelves import Shelf
from compactd.conversation.refs import REF, ref_number
from compactd.errors import InputError, Report, StoreError

_T = TypeVar("_T")
_Shelves = Callable[[Database], list[Shelf]]

# Another process may drop the index between its being built and its being read.
_ATTEMPTS = 3


def searching(
    history: History, params: RecallParams, ref: str | None, progress: Report, work: Callable[[Library], _T]
) -> _T:
    find = (
        _of_project(history, progress)
        if params.scope == "project"
        else _of_branch(history, params, ref, progress)
    )

    def search(database: Database) -> _T:
        wanted = find(database)
        if params.ref is not None:
            _check_ref(database, wanted, params, ref)
        return _with_library(history, database, wanted, progress, work)

    return on_store_or_copy(history, search)


def on_store_or_copy(history: History, work: Callable[[Database], _T]) -> _T:
    """A search writes its index. Where the store cannot be written, as in a sandbox, a copy in memory is."""
    if not history.archive.has_unwritten and not history.archive.has_current_copy:
        try:
            return work(history.database)
        except StoreError:
            history.catch_up()
    copy = history.archive.copy()
    if copy.fault:
        history.warnings.add("store-unreadable", str(copy.fault))
    return work(copy)


def _check_ref(database: Database, wanted: list[Shelf], params: RecallParams, ref: str | None) -> None:
    """Before anything is indexed."""
    with database.reading() as db:
        is_held = ref and whole_messages.holder(db, wanted, ref_number(ref))
    if not is_held:
        whose = "this project" if params.scope == "project" else f"session '{params.session_id}'"
        raise InputError(f"ref: '{params.ref}' is not in the archive of {whose}")


def _with_library(
    history: History, database: Database, wanted: list[Shelf], progress: Report, work: Callable[[Library], _T]
) -> _T:
    def report(percentage: int) -> None:
        if percentage < 100:
            progress("Indexing the conversations", 50 + percentage // 2)

    for _ in range(_ATTEMPTS):
        with database.reading() as db:
            known = index.indexed(db, wanted)
            if not (missing := [shelf for shelf in wanted if shelf.segment not in known]):
                return work(Library(db, wanted, known))
        index.extend(database, missing, history.sieve.generation, report)
    raise StoreError("Other processes keep changing the search index; try again")


def read_conversations(
    history: History, database: Database, progress: Report, session: str | None = None
) -> None:
    # A search of one branch starts without what finds the hosts' files.
    from compactd.archive.transcripts import read_new

    read_new(history, database, progress, session)


def _of_project(history: History, progress: Report) -> _Shelves:
    def find(database: Database) -> list[Shelf]:
        read_conversations(history, database, progress)
        with database.reading() as db:
            # What waits in memory is in no table.
            waiting = shelves.of_lineage(history.archive.waiting_checkpoints())
            return shelves.of_project(db) + waiting

    history.catch_up()
    return find


def _of_branch(history: History, params: RecallParams, ref: str | None, progress: Report) -> _Shelves:
    session = params.session_id or ""
    stubs = params.stubs and [found[0] for stub in params.stubs if (found := REF.search(stub))]
    lineage: list[Checkpoint] = []
    unknown = None
    # A fork names its parent before it has stored anything.
    if params.has_parent:
        history.catch_up()
        lineage = history.branch_at(params.parent, "parent").lineage if params.parent else []
    else:
        try:
            lineage = history.latest_branch(session).lineage
        except InputError as error:
            unknown = error

    def find(database: Database) -> list[Shelf]:
        if unknown:
            read_conversations(history, database, progress, session)
        with database.reading() as db:
            handoff = None if params.has_parent else checkpoints.handoff_if_last(db, session)
            own = shelves.of_readings(db, session) if unknown else shelves.of_stubs(db, session, stubs, ref)
        archived = history.archive.up_to(handoff).lineage if handoff else lineage
        both = {each.id: each for each in (*history.archive.continued(session), *archived)}
        if unknown and not (own or both):
            raise unknown
        return shelves.of_lineage([*both.values()]) + own

    return find
