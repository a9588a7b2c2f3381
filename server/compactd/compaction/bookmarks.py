"""When a file is read from its bookmark, and when it gets a new one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from compactd.archive import resuming
from compactd.archive.entries import Entries
from compactd.archive.history import History
from compactd.archive.model import Checkpoint, own_start
from compactd.conversation.model import RECENT_RECORDS, Record, Transcript
from compactd.hosts.bookmark import Bookmark, bookmark_at
from compactd.hosts.load import LoadedFile, Loader


def from_bookmark(history: History, loader: Loader, path: Path, format_name: str | None) -> LoadedFile | None:
    """None if it has none that holds, or if the loader remembers the file, which is quicker still."""
    if loader.last_path == path:
        return None
    history.catch_up()
    if not (found := history.last_progress([_key(history, str(path))])):
        return None
    try:
        bookmark = msgspec.json.decode(found[1], type=Bookmark)
    except ValueError:
        return None
    return loader.file_from(bookmark, path, format_name, history.warnings, history.tools)


def skips_nothing_needed(
    bookmark: Bookmark, transcript: Transcript, lineage: Sequence[Checkpoint], keeps_nothing: bool
) -> bool:
    """Whether what it skips is in the lineage, and is well out of the context."""
    archived = len(bookmark.digests)
    if not _holds(lineage, transcript.records[:archived]):
        return False
    if transcript.compaction:
        return bookmark.position + RECENT_RECORDS <= transcript.compaction.first_kept
    # A tail may reach back any distance. And with nothing new, the last compaction is made again.
    return keeps_nothing and any(not each.is_preamble for each in transcript.records[archived:])


def move_bookmark(history: History, loaded: LoadedFile, cut: int, lineage: Sequence[Checkpoint]) -> None:
    """For the commit that ends the lineage."""
    transcript, lines, last = loaded
    if not transcript.path or not _holds(lineage, transcript.records[:cut]):
        return
    if bookmark := bookmark_at(transcript, cut, last, lines):
        # A landmark may hold half a surrogate pair.
        with suppress(ValueError):
            history.progress[_key(history, transcript.path)] = msgspec.json.encode(bookmark)


def _holds(lineage: Sequence[Checkpoint], records: Sequence[Record]) -> bool:
    """Exactly these, as they are, since its last handoff."""
    archived = Entries.hashes(each.entries for each in lineage[own_start(lineage) :]).digests
    return [*archived] == [record.identity.digest for record in records if not record.is_preamble]


def _key(history: History, path: str) -> str:
    return resuming.key_of("bookmark", path, str(history.tools), history.sieve.generation)
