"""Finding a project's former stores, and removing those that the archive has taken in."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from compactd.archive.connections import connect, current_copy, format_of
from compactd.errors import InputError, StoreError
from compactd.workspace import DATABASE_NAME, STATE_DIR, Workspace
from compactd.workspace.project import HOME_VARIABLE, archives_folder, chosen_home

# Docker's and Podman's.
CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
# SQLite's, which it would play back into the database beside them.
_JOURNALS = ("-journal", "-wal", "-shm")
# Where SQLite's header counts the commits.
_COUNTER = slice(24, 28)
# Closing any descriptor of a file drops the process's locks on it, so threads take turns with these files.
_TURN = threading.RLock()


class FormerStore(NamedTuple):
    path: Path
    # The workspace in whose tree it is, if it is in one.
    workspace: Workspace | None
    stamp: str


class FormerStores:
    def __init__(self, workspace: Workspace, notify: Callable[[str, str], None]) -> None:
        self._workspace, self._notify = workspace, notify
        # The stamps of those that cannot be used, which only a write tries again.
        self._unusable: set[str] = set()
        self._told: set[str] = set()

    def found(self) -> list[FormerStore]:
        """The oldest first. There is seldom any."""
        stores = []
        for path, workspace in self._places():
            # A link could lead to another project's.
            if os.path.isfile(path) and (not workspace or os.path.realpath(path) == str(path)):
                with suppress(OSError), _TURN, path.open("rb") as file:
                    stores.append((path.stat().st_mtime_ns, FormerStore(path, workspace, _stamp(path, file))))
        return [store for _, store in sorted(stores, key=lambda pair: pair[0])]

    def waiting(self, db: sqlite3.Connection) -> list[FormerStore]:
        """Those that are yet to be merged."""
        return [s for s in self.found() if s.stamp not in self._unusable and not _is_merged(db, s)]

    def merge_into(self, db: sqlite3.Connection, *, with_files: bool) -> list[FormerStore]:
        """Gives all that `db` now holds. One that cannot be used must not keep the archive from working."""
        if with_files:
            self._unusable.clear()
        for store in self.waiting(db):
            if not db.in_transaction:
                db.execute("BEGIN")
            db.execute("SAVEPOINT merging")
            try:
                self._merge(db, store, with_files)
            except (InputError, StoreError, sqlite3.DatabaseError) as error:
                # A lock or a full disk passes, and until then the archive is not whole.
                if getattr(error, "sqlite_errorname", "").startswith(
                    ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IO")
                ):
                    raise
                db.execute("ROLLBACK TO merging")
                self._unusable.add(store.stamp)
                fault = str(error).removeprefix(f"{store.path}: ")
                self._tell("store-not-moved", f"{store.path} is not used: {fault}")
            db.execute("RELEASE merging")
        return [store for store in self.found() if _is_merged(db, store)]

    def remove(self, merged: Sequence[FormerStore], *, even_the_last_copy: bool = False) -> None:
        """One that stays is tried again after the next write."""
        for store in merged:
            if even_the_last_copy or not _outlasts_the_archive(store):
                with suppress(OSError, InputError, StoreError, sqlite3.Error):
                    _remove(store)

    def _tell(self, code: str, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._notify(code, message)

    def _places(self) -> Iterator[tuple[Path, Workspace | None]]:
        workspace, checkout = self._workspace, self._workspace.project.checkout
        old_place = f"{STATE_DIR}/{DATABASE_NAME}"
        for root in dict.fromkeys([workspace.root, *(checkout.worktrees(old_place) if checkout else ())]):
            if os.path.lexists(path := root / old_place):
                yield path, Workspace.at(root)
        yield from ((archive / DATABASE_NAME, None) for archive in workspace.former_archives())

    def _merge(self, db: sqlite3.Connection, store: FormerStore, with_files: bool) -> None:
        from compactd.archive.moving import rows, side_files
        from compactd.workspace import trust

        journals = filter(os.path.lexists, (Path(f"{store.path}{ending}") for ending in _JOURNALS))
        if store.workspace and any(map(trust.is_tracked, (store.path, *journals))):
            raise StoreError(
                "git tracks it, so it may have come with the repository. If it is yours, run "
                f"`git rm -r --cached {STATE_DIR}`; if not, `git rm -r {STATE_DIR}`"
            )
        with _TURN, closing(connect(store.path)) as original:
            original.execute("BEGIN")
            source = current_copy(original, format_of(original, store.path))
        with closing(source):
            beside = side_files.FormerFiles(store, source)
            beside.adapt(source)
            rows.merge(db, source)
            if with_files:
                beside.copy_to(self._workspace, db)
        db.execute("INSERT INTO merged_stores VALUES (?)", (store.stamp,))
        if with_files and _outlasts_the_archive(store):
            home = archives_folder().parent
            self._tell(
                "store-copied",
                f"{store.path} was copied to {home}, which may be thrown away with this container. Move that "
                f"folder to a volume, and set {HOME_VARIABLE} to it. The old store then goes",
            )


def _stamp(path: Path, file: BinaryIO) -> str:
    status = os.fstat(file.fileno())
    return f"{status.st_mtime_ns} {status.st_size} {file.read(100)[_COUNTER].hex()} {path.as_uri()}"


def _is_merged(db: sqlite3.Connection, store: FormerStore) -> bool:
    return db.execute("SELECT 1 FROM merged_stores WHERE stamp = ?", (store.stamp,)).fetchone() is not None


def _outlasts_the_archive(store: FormerStore) -> bool:
    """Whether it is in a project that a container has mounted, while the archive is on no volume."""
    if not (any(map(os.path.exists, CONTAINER_MARKS)) or "KUBERNETES_SERVICE_HOST" in os.environ):
        return False
    try:
        container, project, archive = (os.stat(each).st_dev for each in ("/", store.path, archives_folder()))
    except OSError:
        return True
    is_on_a_volume = archive == project or (chosen_home() is not None and archive != container)
    return project != container and not is_on_a_volume


def _remove(store: FormerStore) -> None:
    from compactd.archive.moving import side_files

    if not os.access(store.path.parent, os.W_OK):
        return
    with _TURN, store.path.open("rb") as file, closing(connect(store.path)) as original:
        original.execute("BEGIN")
        with closing(current_copy(original, format_of(original, store.path))) as source:
            beside = side_files.FormerFiles(store, source)
        original.execute("COMMIT")
        original.execute("BEGIN IMMEDIATE")
        if _stamp(store.path, file) != store.stamp:
            return
        # The database goes last, since it leads to the rest.
        beside.remove()
        if os.name == "nt":
            # Windows removes no open file, which guards it as the lock did.
            original.close()
            file.close()
        store.path.unlink()
    beside.remove_folder()
