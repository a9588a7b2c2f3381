"""A project's conversations, in any host, found without reading any of them whole."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from compactd.archive import checkpoints, log
from compactd.archive.database import Database
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.model import is_forgotten
from compactd.archive.passages import opening_of
from compactd.conversation.model import AssistantMessage, Message, Record, ToolResult
from compactd.errors import InputError, StoreError
from compactd.hosts.discovery import exists, kind_of_conversation, newest_first
from compactd.hosts.load import load_opening
from compactd.hosts.registry import HOSTS
from compactd.patterns import lazy_pattern
from compactd.text import local_time, one_line

_OPENING_CHARS, _OPENING_RECORDS = 100, 60
_MATCHES_NAMED = 10
_OWN_TOOL = lazy_pattern(r"compactd|\A(?:recall|pin|sessions|resume)\Z")


class EarlierConversation(NamedTuple):
    session_id: str
    updated: int
    # None if only the archive has it.
    path: Path | None
    format: str | None


class Described(NamedTuple):
    conversation: EarlierConversation
    # The start of the user's first message, redacted.
    opening: str
    has_work: bool

    @property
    def label(self) -> str:
        session_id, updated, _, format_name = self.conversation
        host = f"{HOSTS[format_name].title}, " if format_name in HOSTS else ""
        return f"{one_line(session_id)} ({host}{local_time(updated)})"

    def __str__(self) -> str:
        return f'{self.label}, which began "{self.opening}"' if self.opening else self.label


def project_conversations(
    database: Database, format_name: str | None = None
) -> Iterator[EarlierConversation]:
    """The latest first: those that the hosts have, and then those that only the archive knows."""
    found = (newest_first(folder, format_name) for folder in database.workspace.folders())
    in_hosts = (
        EarlierConversation(each.session_id, each.updated, each.path, each.format)
        for each in heapq.merge(*found, key=lambda each: -each.updated)
    )
    seen: set[object] = set()
    for source in (in_hosts, _archived(database, format_name)):
        for each in source:
            if each.session_id not in seen and (each.path is None or each.path not in seen):
                seen |= {each.session_id, each.path}
                yield each


def last_with_work(
    conversations: Iterable[EarlierConversation],
    callers: Collection[str | None],
    database: Database,
    sieve: Sieve,
) -> Described | None:
    others = (each for each in conversations if each.session_id not in callers)
    return next((told for each in others if (told := describe(each, database, sieve)).has_work), None)


def conversation_to_continue(
    prefix: str | None,
    callers: Collection[str | None],
    database: Database,
    sieve: Sieve,
    format_name: str | None = None,
) -> Described:
    kind = kind_of_conversation(format_name)
    conversations, root = project_conversations(database, format_name), database.workspace.root
    if not (prefix := (prefix or "").strip()):
        if last := last_with_work(conversations, callers, database, sieve):
            return last
        raise InputError(f"No earlier {kind} was found for {root}")
    by_id = {each.session_id: each for each in conversations}
    if not (session_id := with_prefix(prefix, by_id)):
        raise InputError(f"No {kind} with the id '{prefix}' was found for {root}")
    return describe(by_id[session_id], database, sieve)


def session_ids(database: Database) -> Iterator[str]:
    """The archive's come first, so that naming one of those in full opens no host's file."""
    for (session_id,) in _rows(database, "SELECT id FROM sessions UNION SELECT session FROM transcripts"):
        yield session_id
    yield from (each.session_id for each in project_conversations(database))


def with_prefix(prefix: str, ids: Iterable[str]) -> str | None:
    """The id that is `prefix`, or the only one that begins with it."""
    matches = []
    for each in ids:
        if each == prefix:
            return each
        matches += [each] * (each.startswith(prefix) and each not in matches)
    # The id of a sub-agent or of a branch is its conversation's, with more after it.
    matches = [each for each in matches if not any(each.startswith(f"{other}-") for other in matches)]
    if len(matches) > 1:
        more = f", and {len(matches) - _MATCHES_NAMED} more" * (len(matches) > _MATCHES_NAMED)
        listed = ", ".join(matches[:_MATCHES_NAMED])
        raise InputError(f"'{prefix}' begins the ids of {len(matches)} conversations: {listed}{more}")
    return next(iter(matches), None)


def describe(conversation: EarlierConversation, database: Database, sieve: Sieve) -> Described:
    is_whole = True
    if conversation.path is None:
        records = _archived_opening(database, conversation.session_id)
    else:
        try:
            transcript, is_whole = load_opening(conversation.path, conversation.format)
        except InputError:
            return Described(conversation, "", has_work=False)
        conversation = conversation._replace(format=transcript.format)
        records = sieve.records(transcript.format, transcript.records, [conversation.session_id])
    messages = [message for record in records for message in record.messages if not is_forgotten(message)]
    opening = opening_of(messages, _OPENING_CHARS).replace('"', "'")
    return Described(conversation, opening, bool(messages) and (not is_whole or _has_work(messages)))


def _has_work(messages: Sequence[Message]) -> bool:
    """A conversation that has only asked for an earlier one has none."""
    calls = [call for message in messages for call in message.calls]
    own = {call.id for call in calls if _OWN_TOOL.search(call.name) or "compactd " in call.command}
    if any(isinstance(each, ToolResult) and each.call_id not in own for each in messages):
        return True
    return not own and any(isinstance(each, AssistantMessage) and not each.calls for each in messages)


def _archived(database: Database, format_name: str | None) -> Iterator[EarlierConversation]:
    if format_name:
        return
    rows = _rows(database, "SELECT id, updated, transcript, head FROM sessions ORDER BY updated DESC")
    for session_id, updated, transcript, checkpoint in rows:
        path = Path(transcript) if transcript and exists(Path(transcript)) else None
        if path or checkpoint:
            yield EarlierConversation(session_id, updated, path, None)


def _archived_opening(database: Database, session_id: str) -> list[Record]:
    with database.reading() as db:
        first = db.execute("SELECT id FROM checkpoints WHERE session = ? ORDER BY rowid", (session_id,))
        entries = checkpoints.read(db, row[0]).entries if (row := first.fetchone()) else ()
        return [record for _, record in log.load(db, entries[:_OPENING_RECORDS])]


def _rows(database: Database, query: str) -> list[Any]:
    """The hosts' conversations are found even if the archive cannot be read. What uses one says so."""
    try:
        with database.reading() as db:
            return db.execute(query).fetchall()
    except StoreError:
        return []
