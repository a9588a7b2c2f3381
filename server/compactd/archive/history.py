"""The archive as one request reads it: less what is forgotten, and with a fault as a warning."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from compactd.api.params import LineageParams
from compactd.api.results import Pin
from compactd.archive import pins, resuming
from compactd.archive.archive import Archive, Branch
from compactd.archive.entries import Entry
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.model import Checkpoint, Logged
from compactd.conversation.tools.kinds import ToolKinds
from compactd.errors import InputError, StoreError, Warnings

_T = TypeVar("_T")


class History:
    def __init__(self, archive: Archive, tools: ToolKinds, warnings: Warnings) -> None:
        self.archive, self.database, self.workspace = archive, archive.database, archive.database.workspace
        self.tools, self.warnings = tools, warnings
        self.sieve = Sieve({})
        # What a commit is to store for `resuming`, by key.
        self.progress: dict[str, bytes] = {}

    def catch_up(self) -> None:
        """Take note of what any process has forgotten. Whatever reads the archive calls this first."""
        self.sieve, self.progress = self.archive.sieve(), {}

    def cache(self, kind: type[_T]) -> _T:
        """The process's one object of that class, which is replaced whenever something is forgotten."""
        cache: _T = self.archive.caches(self.sieve).setdefault(kind, kind())
        return cache

    @contextmanager
    def if_readable(self) -> Iterator[None]:
        """A store that cannot be read ends the block, with a warning."""
        try:
            yield
        except StoreError as error:
            self.warnings.add("store-unreadable", str(error))

    def load(self, entries: Sequence[Entry], directory: str = "") -> list[Logged] | None:
        """None if they cannot be read."""
        with self.if_readable():
            return self.archive.load(entries, self.tools, directory)
        return None

    def last_progress(self, keys: Sequence[str]) -> tuple[str, bytes] | None:
        """The last of the keys that has been stored or is about to be, and its content."""
        found = {key: self.progress[key] for key in keys if key in self.progress}
        found.update(filter(None, [resuming.last_found(self.database, keys)]))
        return next(((key, found[key]) for key in reversed(keys) if key in found), None)

    def branch(self, session_id: str | None, params: LineageParams) -> Branch:
        """The one that a request says it follows, as far as it is found."""
        self.catch_up()
        if params.has_parent:
            branch = self.archive.up_to(params.parent) if params.parent else Branch()
        else:
            branch = self.archive.of_session(session_id) if session_id else Branch()
        if branch.fault:
            self.warnings.add("store-unreadable", str(branch.fault))
        if branch.missing:
            self.warnings.add(
                "unknown-parent",
                f"The checkpoint {branch.missing} is not in this store; rebuilt from what the request holds",
            )
        return branch

    def latest_branch(self, session_id: str) -> Branch:
        """Up to the session's newest checkpoint, even if that has been rolled back. It must exist."""
        self.catch_up()
        branch = self.archive.of_session(session_id, latest=True)
        unknown = f"sessionId: nothing of session '{session_id}' is archived in {self.workspace.root}"
        return self._found(branch, branch.session is not None, unknown)

    def branch_at(self, checkpoint_id: str, param: str) -> Branch:
        """It must exist."""
        self.catch_up()
        branch = self.archive.up_to(checkpoint_id)
        unknown = f"{param}: no checkpoint is called '{checkpoint_id}'"
        return self._found(branch, bool(branch.lineage), unknown)

    def pins(self, session_id: str | None, lineage: Sequence[Checkpoint]) -> list[Pin]:
        """Those in force, oldest first."""
        with self.if_readable():
            return [
                Pin(
                    id=each.id,
                    text=each.shown,
                    scope="project" if each.session is None else "session",
                    by_agent=each.by_agent,
                )
                for each in pins.stored(self.database)
                if each.holds_for(session_id, lineage)
            ]
        return []

    def _found(self, branch: Branch, exists: bool, complaint: str) -> Branch:
        if not exists:
            raise branch.fault or InputError(complaint)
        if branch.fault:
            self.warnings.add("store-unreadable", str(branch.fault))
        return branch
