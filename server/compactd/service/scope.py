"""What the process remembers between requests, and what one request has to work with."""

import asyncio
import contextvars
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from compactd.api.params import ConversationParams, Options, Params
from compactd.archive.archive import Archive
from compactd.archive.history import History
from compactd.compaction.memory import SessionMemory
from compactd.errors import Report, Warnings
from compactd.hosts.load import Loader
from compactd.lifecycle.breaker import Breaker
from compactd.memo import Memo
from compactd.settings.model import Settings, load_settings
from compactd.text import Json
from compactd.workspace import Workspace

# `recall` starts without these.
if TYPE_CHECKING:
    from compactd.compaction.conversation import Conversation
    from compactd.notes.model import Model
    from compactd.spec.resolve import ResolvedSpec

_T = TypeVar("_T")


class ConnectedClient(Protocol):
    def notify(self, method: str, params: Json) -> None: ...

    async def ask(self, method: str, params: Json) -> Json:
        """Raises `HostError`. Cancelling it cancels the request."""


class Process:
    def __init__(self, root: Path, options: Options, host: ConnectedClient | None) -> None:
        self.root, self.options, self.host = root, options, host
        self.archives: Memo[Workspace, Archive] = Memo(64)
        self.sessions: Memo[tuple[Workspace, str], SessionMemory] = Memo(1024)
        self.loader = Loader()
        self.one_shot: dict[Workspace, str] = {}
        self.breaker = Breaker()


class Scope:
    def __init__(self, process: Process, params: Params, report: Report | None) -> None:
        self.process, self.warnings = process, Warnings()
        self.workspace = Workspace.at(process.root / params.cwd if params.cwd else process.root)
        # Read now, so that requests see overrides in the order in which they were sent.
        self.one_shot = process.one_shot.get(self.workspace)
        self.report = report or (lambda message, percentage: None)
        self._loop, self._noticed = asyncio.get_running_loop(), Warnings()
        trusted = self.workspace if process.options.project_settings else None
        self._settings = load_settings(trusted, process.options.settings | params.settings, self._noticed)
        for code, message in self._noticed:
            if code == "invalid-settings":
                self.warnings.add(code, message)
        self.redact_patterns = self._settings.redact
        archive = process.archives.setdefault(self.workspace, Archive(self.workspace))
        self.history = History(archive, self._settings.tools, self.warnings)

    @property
    def settings(self) -> Settings:
        """Only a method that uses them warns of those that a project may not make."""
        for warning in self._noticed:
            self.warnings.add(*warning)
        return self._settings

    def report_from_thread(self, message: str, percentage: int) -> None:
        self._loop.call_soon_threadsafe(self.report, message, percentage)

    def memory(self, session_id: str | None) -> SessionMemory:
        if session_id is None:
            return SessionMemory()
        return self.process.sessions.setdefault((self.workspace, session_id), SessionMemory())

    def conversation(self, params: ConversationParams, *, whole: bool = False) -> "Conversation":
        from compactd.compaction.conversation import read_conversation

        return read_conversation(self.history, self.process.loader, params, whole=whole)

    def spec(self, name: str | None = None) -> "ResolvedSpec":
        from compactd.spec.resolve import resolve

        return resolve(self.workspace, name, self.one_shot, self.warnings)

    def model(self, params: ConversationParams) -> "Model | None":
        from compactd.notes.model_choice import select_model

        options, host = self.process.options, self.process.host
        return select_model(params, options, self.settings.model, host.ask if host else None, self.warnings)


async def uninterrupted(write: Callable[[], _T]) -> _T:
    """Once writing has begun it is too late to cancel, and the client is told what was written."""
    writing = asyncio.get_running_loop().run_in_executor(None, contextvars.copy_context().run, write)
    while not writing.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([writing])
    return writing.result()
