"""A project's SQLite file. Whatever former stores hold is read as part of it, and moved in by a write."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from compactd.archive.connections import (
    NO_TABLES,
    bring_up_to_date,
    connect,
    current_copy,
    format_of,
)
from compactd.archive.migrations import FORMAT_VERSION
from compactd.archive.moving.former import FormerStores
from compactd.errors import StoreError, Warnings
from compactd.workspace import DATABASE_FILE, Workspace
from compactd.workspace.writing import naming

_PAGE_BYTES = 4_096


class Database:
    """Each use opens its own connection, so threads share nothing and a deleted store is noticed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._notices = Warnings()
        self.former = FormerStores(workspace, self.notify)
        # The store as the next write will leave it, and the stamp of what that was made from.
        self._copy: tuple[object, sqlite3.Connection] | None = None
        self._copy_lock = threading.RLock()

    @property
    def path(self) -> Path:
        return self.workspace.path(DATABASE_FILE)

    def notify(self, code: str, message: str) -> None:
        """Of something that the user should know, and that stops nothing."""
        self._notices.add(code, message)

    def take_notices(self) -> Warnings:
        notices, self._notices = self._notices, Warnings()
        return notices

    def exists(self) -> bool:
        return os.path.exists(self.path) or bool(self.former.found())

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """It writes nothing. A missing store reads as an empty one."""
        path = self.path
        with _faults(path), closing(connect(path) if path.exists() else sqlite3.connect(":memory:")) as db:
            db.execute("BEGIN")
            version = format_of(db, path)
            if version == FORMAT_VERSION and not self.former.waiting(db):
                yield db
                return
            with self._copy_lock:
                stamp = self.stamp()
                if not (made := self._copy) or made[0] != stamp:
                    with (copy := current_copy(db, version)):
                        self.former.merge_into(copy, with_files=False)
                    made = self._copy = stamp, copy
                yield made[1]

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which holds the write lock from its start. A migration or a move is part of it."""
        with _faults(self.path):
            self.workspace.project.make_archive()
            if not (path := self.path).exists():
                # Only when new: closing any descriptor of a file drops the process's locks on it.
                os.close(os.open(path, os.O_CREAT, 0o600))
            with closing(connect(path)) as db:
                db.execute("BEGIN IMMEDIATE")
                bring_up_to_date(db, version := format_of(db, path))
                merged = self.former.merge_into(db, with_files=True)
                self._copy = None
                yield db
                db.execute("COMMIT")
        self.former.remove(merged)
        if NO_TABLES < version < FORMAT_VERSION:
            # The store is whole without it, only larger.
            with suppress(StoreError):
                self.shrink()

    def shrink(self) -> None:
        """Rewrite the file without its free pages, and so without what was deleted."""
        with _faults(self.path), closing(connect(self.path)) as db:
            db.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
            db.execute("VACUUM")

    def stamp(self) -> object:
        """It changes when what `reading` gives does."""
        own = None
        with suppress(OSError):
            status = self.path.stat()
            own = status.st_mtime_ns, status.st_size
        return own, [store.stamp for store in self.former.found()]


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        with naming(str(path)):
            yield
    except sqlite3.Error as error:
        raise StoreError(f"{path}: {error}") from error


class Copy(Database):
    """The store as it is now, in memory, for a search that cannot write its index to the real one."""

    def __init__(self, original: Database) -> None:
        super().__init__(original.workspace)
        self.made_at = original.stamp()
        # Why it is empty, if it is.
        self.fault: StoreError | None = None
        self._lock = threading.RLock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        self._db.execute("PRAGMA trusted_schema = OFF")
        try:
            with original.reading() as db:
                db.execute("SELECT 1 FROM sessions")
                db.backup(self._db)
        except StoreError as error:
            self.fault = error
            bring_up_to_date(self._db, NO_TABLES)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _faults(self.path):
            yield self._db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _faults(self.path), self._db:
            self._db.execute("BEGIN")
            yield self._db
