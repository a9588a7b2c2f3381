"""The SQLite file: its format, and connections that never harm one they do not understand."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from compactd.errors import StoreError
from compactd.store.files import make_state_dir, naming
from compactd.workspace import DATABASE_FILE, Workspace

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"cmpd")
_BUSY_SECONDS = 5.0
_PAGE_BYTES = 16_384

# Derived from the segments on the first search, and safe to empty.
INDEX_TABLES = (
    "CREATE TABLE indexed (segment TEXT PRIMARY KEY)",
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, segment TEXT NOT NULL, ref TEXT NOT NULL, role TEXT NOT NULL,
        source TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE INDEX passages_by_ref ON passages (ref)",
    "CREATE INDEX passages_by_segment ON passages (segment)",
    "CREATE VIRTUAL TABLE words USING fts5 (text, content='', tokenize='unicode61 remove_diacritics 2')",
)
_TABLES = (
    "CREATE TABLE segments (id TEXT PRIMARY KEY, content BLOB NOT NULL)",
    """CREATE TABLE checkpoints (
        id TEXT PRIMARY KEY, session TEXT NOT NULL, parent TEXT, segment TEXT NOT NULL,
        content TEXT NOT NULL, artifacts BLOB NOT NULL)""",
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, head TEXT, latest TEXT, transcript TEXT, updated INTEGER NOT NULL)""",
    """CREATE TABLE pruned (
        ref TEXT NOT NULL, session TEXT NOT NULL, segment TEXT NOT NULL, shown INTEGER NOT NULL,
        PRIMARY KEY (ref, session, segment))""",
    "CREATE TABLE written_files (mark TEXT PRIMARY KEY)",
    *INDEX_TABLES,
)


class Database:
    """Each use opens its own connection, so threads share nothing and a deleted store is noticed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @property
    def path(self) -> Path:
        return self.workspace.writable_path(DATABASE_FILE)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A store that does not exist yet reads as an empty one, and is not created."""
        with _faults():
            if (path := self.path).exists():
                with closing(_connect(path)) as connection:
                    connection.execute("BEGIN")
                    if _has_tables(connection):
                        yield connection
                        return
            with closing(scratch(_TABLES)) as connection:
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which holds the write lock from its start."""
        with _faults():
            make_state_dir(self.workspace)
            if not (path := self.path).exists():
                # Only when new: closing any descriptor of a file drops the process's locks on it.
                os.close(os.open(path, os.O_CREAT, 0o600))
            with closing(_connect(path)) as connection:
                # It has an effect only on a new file. Segments are large, and are written a page at a time.
                connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
                connection.execute("BEGIN IMMEDIATE")
                if not _has_tables(connection):
                    for statement in _TABLES:
                        connection.execute(statement)
                    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                yield connection
                connection.execute("COMMIT")

    def shrink(self) -> None:
        with _faults(), closing(_connect(self.path)) as connection:
            connection.execute("VACUUM")


def _connect(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise StoreError(f"{DATABASE_FILE}: not a regular file")
    uri = f"{path.as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    # The file may have come with a cloned repository.
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def scratch(tables: tuple[str, ...]) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    for statement in tables:
        connection.execute(statement)
    return connection


@contextmanager
def _faults() -> Iterator[None]:
    try:
        with naming(DATABASE_FILE):
            yield
    except sqlite3.Error as error:
        raise StoreError(f"{DATABASE_FILE}: {error}") from error


def _has_tables(connection: sqlite3.Connection) -> bool:
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise StoreError(f"{DATABASE_FILE}: format {version} is from a newer compactd; upgrade to use it")
    if application != _APPLICATION_ID and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise StoreError(f"{DATABASE_FILE}: another program's database; move it away")
    return bool(application == _APPLICATION_ID)
