"""A workspace's checkpoints and their messages, as one process sees them.

A session's head moves by compare-and-swap: a commit says which head it was built on, and raises `Conflict` if
another process has moved it since. The compaction is then simply made again.

A commit that cannot be written waits in memory, where it serves like a stored one, and is tried again with
its session's next. If the head has moved by then, it is stranded: that next compaction takes in its messages.
The same happens if something has been forgotten since the commit was worked out.
"""

import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compactd.archive import checkpoints, choices, log
from compactd.archive.commits import Commit, Conflict, follows, write
from compactd.archive.connections import empty_store
from compactd.archive.database import Copy, Database
from compactd.archive.entries import Entry
from compactd.archive.forgetting import rules
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.model import INHERITED, Checkpoint, Logged, Segment, Session, Undo
from compactd.conversation.tools.kinds import NO_KINDS, ToolKinds
from compactd.errors import StoreError
from compactd.memo import Memo
from compactd.workspace import Workspace

_REMEMBERED_CHECKPOINTS = 2_000


class Outcome(NamedTuple):
    is_new: bool
    # Why it waits in memory. None once it is stored.
    fault: StoreError | None = None


class Branch(Struct, frozen=True):
    """A checkpoint and its ancestors, oldest first."""

    lineage: list[Checkpoint] = []
    # Its session, if it was asked for by session and that exists.
    session: Session | None = None
    # The first checkpoint that was looked for and not found.
    missing: str | None = None
    stranded: Segment = ()
    # With a fault, the rest is what this process remembers.
    fault: StoreError | None = None


class Archive:
    def __init__(self, workspace: Workspace) -> None:
        self.database = Database(workspace)
        self._lock = threading.RLock()
        # By session, oldest first.
        self._waiting: dict[str, list[Commit]] = {}
        self._stranded: dict[str, Segment] = {}
        # What was last read or written, which also serves while the store cannot be read.
        self._checkpoints: Memo[str, Checkpoint] = Memo(_REMEMBERED_CHECKPOINTS)
        self._sessions: dict[str, Session | None] = {}
        self._sieve = Sieve({})
        self._copy: Copy | None = None
        self._caches: dict[type, Any] = {}

    def sieve(self) -> Sieve:
        """What is forgotten by now. If that has changed, what this object remembers is dropped or sieved."""
        with self._lock, suppress(StoreError), self.database.reading() as db:
            if rules.generation(db) != self._sieve.generation:
                self._begin_generation(Sieve(rules.read_all(db)))
        return self._sieve

    def caches(self, sieve: Sieve) -> dict[type, Any]:
        """For what is worked out from messages. A request that a `forget` has overtaken shares none."""
        with self._lock:
            return self._caches if sieve is self._sieve else {}

    def of_session(self, session_id: str, *, latest: bool = False) -> Branch:
        """Up to the checkpoint in force, or with `latest` to the one made last."""
        with self._lock:
            try:
                with self.database.reading() as db:
                    self._sessions[session_id] = checkpoints.session(db, session_id)
                    self._strand_if_overtaken(session_id)
                    return self._session_branch(db, session_id, latest)
            except StoreError as error:
                return replace(self._session_branch(None, session_id, latest), fault=error)

    def up_to(self, checkpoint_id: str) -> Branch:
        with self._lock:
            try:
                with self.database.reading() as db:
                    return self._branch(db, checkpoint_id)
            except StoreError as error:
                return replace(self._branch(None, checkpoint_id), fault=error)

    def continued(self, session_id: str | None, notes: Sequence[str] = ()) -> list[Checkpoint]:
        """The lineage of the handoff that a session took up: the first of `notes` that is another's, or the
        one that `resume` gave it.
        """
        given = None
        with suppress(StoreError), self.database.reading() as db:
            given = choices.continued(db, session_id)
        lineages = (self.up_to(handoff).lineage for handoff in (*notes, given) if handoff)
        return next((each for each in lineages if each and each[-1].session != session_id), [])

    def dropped_instructions(self, sessions: Collection[str]) -> frozenset[str]:
        with suppress(StoreError), self.database.reading() as db:
            return choices.dropped_instructions(db, sessions)
        return frozenset()

    def numbered(self, wanted: Sequence[Entry], *, offline: bool = False) -> list[Entry]:
        """See `log.numbered`. If the store is `offline` or fails, the commit finds out whether they hold."""
        unwritten = [entry for entry, _ in self._unwritten().values()]
        if not offline:
            try:
                with self.database.reading() as db:
                    return log.numbered(db, wanted, unwritten)
            except StoreError:
                pass
        with closing(empty_store()) as db:
            return log.numbered(db, wanted, unwritten)

    def load(
        self, entries: Sequence[Entry], tools: ToolKinds = NO_KINDS, directory: str = ""
    ) -> list[Logged]:
        raws = {ref: record.raw for ref, (_, record) in self._unwritten().items()}
        if stored := {entry.ref for entry in entries} - raws.keys():
            with self.database.reading() as db:
                raws |= log.raws_at(db, stored)
        segment = log.restored(entries, raws, tools, directory)
        self.report_damage(segment)
        return segment

    def report_damage(self, segment: Segment) -> None:
        if damaged := [each.entry.ref_of(0) for each in segment if log.is_damaged(*each)]:
            message = (
                f"{self.database.path} has been altered or damaged, so these messages are not as they were"
            )
            self.database.notify("store-damaged", f"{message}: {', '.join(damaged[:10])}")

    def undo_of(self, checkpoint_id: str) -> Undo:
        if commit := self._waiting_commits().get(checkpoint_id):
            return commit.undo
        with self.database.reading() as db:
            return checkpoints.read_undo(db, checkpoint_id)

    @property
    def has_unwritten(self) -> bool:
        return bool(self._waiting)

    @property
    def has_current_copy(self) -> bool:
        """Whether a copy was needed, and nobody has been able to write to the store since."""
        return bool(self._copy and not self._copy.fault and self._copy.made_at == self.database.stamp())

    def waiting_checkpoints(self) -> list[Checkpoint]:
        return [commit.checkpoint for commit in self._waiting_commits().values()]

    def copy(self) -> Copy:
        """The store in memory, with the records that wait."""
        with self._lock:
            if not self._copy or not self.has_current_copy:
                self._copy = Copy(self.database)
            with self._copy.writing() as db, suppress(log.RefTaken):
                log.append(db, list(self._unwritten().values()))
            return self._copy

    def commit(self, commit: Commit) -> Outcome:
        """Raises `Conflict`."""
        session_id = commit.checkpoint.session
        with self._lock:
            was_waiting = commit.checkpoint.id in self._waiting_commits()
            commits = [*self._waiting.get(session_id, ()), commit]
            try:
                with self.database.writing() as db:
                    are_new = [write(db, each) for each in commits]
                    session = checkpoints.session(db, session_id)
            except Conflict:
                self._strand(session_id)
                raise
            except StoreError as error:
                self._waiting[session_id] = commits
                outcome = Outcome(not was_waiting, error)
            else:
                self._waiting.pop(session_id, None)
                self._sessions[session_id] = session
                outcome = Outcome(are_new[-1] and not was_waiting)
            self._checkpoints[commit.checkpoint.id] = commit.checkpoint
            self._stranded.pop(session_id, None)
            return outcome

    def write_waiting(self) -> None:
        with self._lock:
            for session_id, commits in list(self._waiting.items()):
                try:
                    with self.database.writing() as db:
                        for commit in commits:
                            write(db, commit)
                except Conflict:
                    self._strand(session_id)
                self._waiting.pop(session_id, None)

    def move_head(self, session_id: str, head: str | None) -> None:
        with self._lock:
            try:
                with self.database.writing() as db:
                    for commit in self._waiting.get(session_id, ()):
                        write(db, commit)
                    checkpoints.touch_session(db, session_id, None)
                    db.execute("UPDATE sessions SET head = ? WHERE id = ?", (head, session_id))
            except Conflict as error:
                raise StoreError(f"Another process has just compacted the session '{session_id}'") from error
            self._waiting.pop(session_id, None)

    def _begin_generation(self, sieve: Sieve) -> None:
        new = [rule for number, rule in sieve.rules.items() if number not in self._sieve.rules]
        self._sieve, self._sessions, self._copy, self._caches = sieve, {}, None, {}
        self._checkpoints.clear()
        for session_id in list(self._waiting):
            self._strand(session_id)
        # No rule can name a record that only this process has, so whole sessions and dates are applied here.
        before = max((rule.before for rule in new), default=0)
        self._stranded = {
            session_id: [
                each
                for each in _sieved(Sieve(sieve.rules), session_id, segment)
                if not _is_older(each, before)
            ]
            for session_id, segment in self._stranded.items()
            if all(rule.session != session_id for rule in new)
        }

    def _session_branch(self, db: sqlite3.Connection | None, session_id: str, latest: bool) -> Branch:
        session = self._sessions.get(session_id)
        for commit in self._waiting.get(session_id, ()):
            if commit.moves_head:
                session = Session(commit.checkpoint.id, commit.checkpoint.id)
        tip = session and (session.latest if latest else session.head)
        branch = self._branch(db, tip) if tip else Branch()
        return replace(branch, session=session, stranded=self._stranded.get(session_id, ()))

    def _branch(self, db: sqlite3.Connection | None, tip: str) -> Branch:
        """With no `db`, from memory."""
        waiting = self._waiting_commits()
        found: dict[str, Checkpoint] = {}
        stored: set[str] | None = None
        wanted: str | None = tip
        while wanted and wanted not in found:
            checkpoint = waiting[wanted].checkpoint if wanted in waiting else self._checkpoints.get(wanted)
            if db and wanted not in waiting:
                stored = checkpoints.ancestry(db, wanted) if stored is None else stored
                if wanted not in stored:
                    break
                self._checkpoints[wanted] = checkpoint = checkpoint or checkpoints.read(db, wanted)
            if not checkpoint:
                break
            found[wanted], wanted = checkpoint, checkpoint.parent
        return Branch([*reversed(found.values())], missing=None if wanted in found else wanted)

    def _strand_if_overtaken(self, session_id: str) -> None:
        first = next(iter(self._waiting.get(session_id, ())), None)
        if first and not follows(first, self._sessions[session_id]):
            self._strand(session_id)

    def _strand(self, session_id: str) -> None:
        if lineage := {commit.checkpoint.id: commit for commit in self._waiting.pop(session_id, ())}:
            segment: list[Logged] = []
            commit: Commit | None = next(reversed(lineage.values()))
            while commit:
                segment[:0] = commit.segment
                commit = lineage.get(commit.checkpoint.parent or "")
            self._stranded[session_id] = segment

    def _waiting_commits(self) -> dict[str, Commit]:
        with self._lock:
            return {commit.checkpoint.id: commit for commits in self._waiting.values() for commit in commits}

    def _unwritten(self) -> dict[int, Logged]:
        return {
            logged.entry.ref: logged
            for commit in self._waiting_commits().values()
            for logged in commit.segment
        }


def _sieved(sieve: Sieve, session_id: str, segment: Segment) -> Iterator[Logged]:
    """`sieve` must be a new one: these were sieved before, and so are not what their digests say."""
    for format_name, run in groupby(segment, key=lambda logged: logged.entry.format):
        entries, records = zip(*run, strict=True)
        if format_name == INHERITED:
            sieved = [log.inherited_record(sieve.summary(record.raw)) for record in records]
        else:
            sieved = sieve.records(format_name, list(records), [session_id])
        yield from map(Logged, entries, sieved)


def _is_older(logged: Logged, time: int) -> bool:
    return (logged.record.timestamp or time) < time
