"""Reading the project's conversations from their hosts' files, whether or not they were ever compacted."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from pathlib import Path

from compactd.archive import choices, log, readings
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.history import History
from compactd.archive.model import Logged, is_erased, is_forgotten
from compactd.archive.readings import NewReading, TranscriptFile
from compactd.conversation.cut import cut_points
from compactd.conversation.handoffs import handed_off
from compactd.conversation.model import Record, UserMessage
from compactd.errors import InputError, Report, Warnings
from compactd.hosts.discovery import Found, conversations
from compactd.hosts.load import Loader, load_file
from compactd.hosts.registry import HOSTS
from compactd.workspace import Workspace


def found_in(workspace: Workspace) -> list[Found]:
    found = (each for folder in workspace.folders() for each in conversations(folder))
    return list({str(each.path): each for each in found}.values())


def read_new(history: History, database: Database, progress: Report, session_id: str | None = None) -> None:
    """Of every conversation, or of one. A file that has not changed is not opened."""
    with database.reading() as db:
        sources, names = readings.sources(db), readings.sessions_by_transcript(db)
    changed = [
        found
        for found in found_in(history.workspace)
        if session_id in (None, found.session_id)
        and (str(found.path) not in sources or sources[str(found.path)].stamp != found.stamp)
    ]
    # A conversation that is under way changes before nearly every search, which is not worth a word.
    is_news = any(str(found.path) not in sources for found in changed)
    for done, found in enumerate(reversed(changed)):
        if is_news:
            progress(f"Reading conversation {done + 1} of {len(changed)}", 1 + 49 * done // len(changed))
        # It may have been compacted under another name.
        name = names.get(str(found.path), found.session_id)
        if name.startswith(f"{found.session_id}-branch-"):
            # That is a client's name for a branch that the user has left.
            name = found.session_id
        source = TranscriptFile(name, found.stamp, found.updated)
        _read(history, database, found, source)


def _read(history: History, database: Database, found: Found, source: TranscriptFile) -> None:
    try:
        records = Loader().file(found.path, found.format, Warnings(), history.tools).transcript.records
    except InputError as error:
        history.warnings.add("unreadable-conversation", f"{error}; it is not searched")
        records = []
    if (notes := handed_off(records)) and (continued := history.archive.continued(source.session, notes)):
        choices.continue_from(database, source.session, continued[-1].id)
    records = [
        record
        for record in history.sieve.records(found.format, records, [source.session])
        if not record.is_preamble
        and not is_erased(record.identity.digest)
        and (record.timestamp or found.updated) >= history.sieve.before
    ]
    line = list(_logged(records, found.format))
    readings.bring_up_to_date(
        database, str(found.path), source, line, lambda known: _runs(line, known), history.sieve.generation
    )


def _logged(records: Sequence[Record], format_name: str) -> Iterator[Logged]:
    """As a compaction would log them, so that the two share their rows and refs."""
    seen: Counter[int] = Counter()
    for record in records:
        yield Logged(log.unnumbered(record, format_name, seen[record.identity.digest]), record)
        seen[record.identity.digest] += 1


def _runs(line: Sequence[Logged], is_known: Callable[[Entry, Record], bool]) -> Iterator[NewReading]:
    """The stretches that the store lacks. None parts a result from its call."""
    records = [record for _, record in line]
    said = (sum(isinstance(m, UserMessage) and not is_forgotten(m) for m in r.messages) for r in records)
    turns, points = list(accumulate(said, initial=0)), list(cut_points(records))
    for known, positions in groupby(range(len(line)), key=lambda position: is_known(*line[position])):
        if known:
            continue
        first, *later = positions
        start, end = next((point for point in points if point <= first), 0), max([first, *later]) + 1
        # A last record that the host still changes is replaced more cheaply if it is apart.
        is_growing = (
            HOSTS[line[-1].entry.format].reader.edits_last_record and points and start < points[0] < end
        )
        cuts = [start, points[0], end] if is_growing else [start, end]
        yield from (NewReading(line[a:b], turns[a]) for a, b in pairwise(cuts))


def reader_in(workspace: Workspace) -> Callable[[str, str | None], Sequence[Record]]:
    """Gives a session's records from its host's file, whose path may be known. With no file, none."""
    paths = functools.cache(lambda: {each.session_id: each.path for each in found_in(workspace)})

    def read(session: str, known: str | None) -> Sequence[Record]:
        path = known or paths().get(session)
        try:
            return load_file(Path(path), None, Warnings()).records if path else []
        except InputError:
            return []

    return read
