"""What lies beside a former store's database: artifacts, the stats and previews."""

import json
import shutil
import sqlite3
from contextlib import suppress
from pathlib import PurePosixPath

from compactd import limits
from compactd.archive import artifacts, checkpoints, ownership, stats
from compactd.archive.forgetting import rules
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.forgetting.written_files import sweep
from compactd.archive.model import Artifact, Undo, digest
from compactd.archive.moving.former import FormerStore
from compactd.archive.sharing import specs_of
from compactd.errors import InputError, StoreError
from compactd.summary.merging import merged
from compactd.text import Json
from compactd.workspace import ARCHIVE, STATE_DIR, STATS_NAME, Workspace, in_archive, trust
from compactd.workspace.writing import TEMPORARY_FILES, write_atomically


class FormerFiles:
    """The user's own files in the state folder stay, as do those that a spec's `persist` names."""

    def __init__(self, store: FormerStore, source: sqlite3.Connection) -> None:
        self._store, self._folder = store, store.path.parent
        self._stats = self._folder / STATS_NAME
        self._lines = stats.lines_in(self._stats) if self._is_local(STATS_NAME) else []
        self._undo: dict[str, Undo] = {}
        for (checkpoint_id,) in source.execute("SELECT id FROM checkpoints").fetchall():
            with suppress(StoreError):
                self._undo[checkpoint_id] = checkpoints.read_undo(source, checkpoint_id)
        self._marks = {mark for (mark,) in source.execute("SELECT mark FROM written_files")}
        self._written = {each.path for undo in self._undo.values() for each in undo.artifacts}
        self._written |= stats.artifact_paths(self._lines)
        # The file names of the artifacts that are in the archive from now on.
        self._names = self._by_default(store.workspace) if store.workspace else self._all_json()

    def adapt(self, source: sqlite3.Connection) -> None:
        """Make the copy fit to be merged."""
        if self._store.workspace:
            # A stranger's could claim the user's files. The true ones are made again by `_vouch_for_files`.
            source.execute("DROP TABLE written_files")
            source.execute("CREATE TABLE written_files (mark TEXT)")
        # So that a rollback restores those artifacts to the archive, and not to the tree.
        moved = {f"{STATE_DIR}/{name}": f"{ARCHIVE}/{name}" for name in self._names}
        for checkpoint_id, undo in self._undo.items():
            renamed = [each._replace(path=moved.get(each.path, each.path)) for each in undo.artifacts]
            checkpoints.rewrite_undo(source, checkpoint_id, undo._replace(artifacts=renamed))

    def copy_to(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        """A checkpoint holds its own artifacts, so only those that many sessions have added to are copied."""
        owned = [
            Artifact(PurePosixPath(each.path).name, each.data)
            for undo in self._undo.values()
            for each in undo.artifacts
        ]
        for name in filter(self._is_local, self._names):
            if (data := self._data(name)) is not None and Artifact(name, data) not in owned:
                path = f"{ARCHIVE}/{name}"
                both = merged(artifacts.read_stored(workspace, path), data)
                write_atomically(workspace.path(path), artifacts.file_content(both), 0o600)
        stats.add_earlier(workspace, self._lines)
        if tree := self._store.workspace:
            self._vouch_for_files(tree, db)
        if forgotten := rules.read_all(db):
            sweep([workspace, *filter(None, [tree])], db, set(), Sieve(forgotten))

    def remove(self) -> None:
        shutil.rmtree(self._folder / "previews", ignore_errors=True)
        readable = [name for name in self._names if self._data(name) is not None]
        leftovers = [path.name for path in self._folder.glob(TEMPORARY_FILES)]
        for name in filter(self._is_local, (*readable, *leftovers, STATS_NAME)):
            (self._folder / name).unlink()

    def remove_folder(self) -> None:
        note = ".gitignore" if self._store.workspace else "folders.txt"
        if [path.name for path in self._folder.iterdir()] == [note] and self._is_local(note):
            content = (self._folder / note).read_bytes()
            (self._folder / note).unlink()
            try:
                self._folder.rmdir()
            except OSError:
                # An old server has just begun another store.
                write_atomically(self._folder / note, content)

    def _by_default(self, tree: Workspace) -> set[str]:
        specs = [resolved.spec for resolved in specs_of(tree)]
        named = {extract.persist for spec in specs for extract in spec.extracts.values()}
        named |= {source.source for spec in specs for source in spec.sources}
        paths = map(PurePosixPath, (self._written - named) | set(filter(in_archive, named)))
        names = {path.name for path in paths if str(path.parent) in (STATE_DIR, ARCHIVE)}
        return {name for name in names if name.endswith(".json") and f"{STATE_DIR}/{name}" not in named}

    def _all_json(self) -> set[str]:
        return {path.name for path in self._folder.glob("*.json")}

    def _is_local(self, name: str) -> bool:
        """Whether it is a plain file that did not come through git."""
        path = self._folder / name
        is_plain = path.is_file() and not path.is_symlink()
        return is_plain and not (self._store.workspace and trust.is_tracked(path))

    def _data(self, name: str) -> Json:
        try:
            return json.loads(limits.read_text(self._folder / name, limits.SOURCE_BYTES))
        except (InputError, ValueError, RecursionError):
            return None

    def _vouch_for_files(self, tree: Workspace, db: sqlite3.Connection) -> None:
        """The old marks of the files that compactd wrote held the database's inode."""
        inode = self._store.path.stat().st_ino
        for path in self._written | ownership.noted_paths(db):
            with suppress(InputError):
                content = limits.read_bounded(tree.writable_path(path), limits.SOURCE_BYTES)
                for each in (content, b""):
                    if digest(f"{inode} {path} ".encode() + each) in self._marks:
                        ownership.note(db, tree, path, each)
