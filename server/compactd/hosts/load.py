"""From a host's messages or file to a transcript."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from compactd.conversation.cut import cut_points
from compactd.conversation.handoffs import with_notes_apart
from compactd.conversation.identity import identify
from compactd.conversation.loose import as_mapping
from compactd.conversation.model import AssistantMessage, Record, Role, Transcript
from compactd.conversation.tools.kinds import NO_KINDS, ToolKinds
from compactd.errors import InputError, Warnings
from compactd.hosts.bookmark import Bookmark, answers_earlier_call
from compactd.hosts.gap import FileLines
from compactd.hosts.reading.base import Context, Reader
from compactd.hosts.reading.blind_spots import NO_BLIND_SPOTS, BlindSpots, blind_spots, warn_of_blind_spots
from compactd.hosts.reading.entries import opening_lines, read_entries
from compactd.hosts.reading.foreign import foreign_format
from compactd.hosts.reading.lines import Lines
from compactd.hosts.reading.reasoning import set_reasoning_apart
from compactd.hosts.reading.side_files import SideFiles
from compactd.hosts.registry import HOSTS
from compactd.text import Json

_OPENING_BYTES, _OPENING_ENTRIES = 100_000, 20


class LoadedFile(NamedTuple):
    transcript: Transcript
    # None if its records are not the lines of one file.
    lines: FileLines | None = None
    # The one from which it was read.
    bookmark: Bookmark | None = None


class Loader:
    """A host asks about the same history after every turn, with a little more at its end.

    So a loader remembers the last conversation that it read whole, and reads only what is new. Any other can
    go on from a bookmark. `tools` is the setting of that name.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lines, self._side_files = Lines(), SideFiles()
        self._last: tuple[object, list[Record]] = (None, [])
        self.last_path: Path | None = None

    def file(
        self, path: Path, format_name: str | None, warnings: Warnings, tools: ToolKinds = NO_KINDS
    ) -> LoadedFile:
        reader, loaded = self._selected(path, self._parsed(path, warnings), format_name, warnings, tools)
        self._read(loaded.transcript, reader, tools, warnings)
        self.last_path = path
        return _numbered(loaded, path)

    def file_from(
        self, bookmark: Bookmark, path: Path, format_name: str | None, warnings: Warnings, tools: ToolKinds
    ) -> LoadedFile | None:
        """With the records before the bookmark skipped. None if that could change the result."""
        gap, position = bookmark.gap, bookmark.position
        if not (parsed := gap.lines_around(path, warnings) if gap else self._parsed(path, warnings)):
            return None
        reader, (transcript, lines, _) = self._selected(path, parsed, format_name, warnings, tools)
        if (start := bookmark.find_in(transcript.records)) is None:
            return None
        if gap:
            if not lines or lines.name_the_gap(start + len(bookmark.digests) - position, reader):
                return None
            lines = lines._replace(indexes=[*[0] * position, *lines.indexes[start:]])
        records = transcript.records = [*bookmark.skipped(), *transcript.records[start:]]
        if compaction := transcript.compaction:
            first_kept, place = (each + position - start for each in compaction[1:])
            transcript.compaction = compaction._replace(first_kept=first_kept, position=place)
        _read_from(0, reader, [records[each] for each in bookmark.landmarks], tools)
        _read_from(position, reader, records, tools)
        if answers_earlier_call(records[position:]):
            return None
        _finish(transcript, blind_spots(records[position:], reader, bookmark.blind_spots), warnings)
        return _numbered(LoadedFile(transcript, lines, bookmark), path)

    def messages(
        self, messages: list[Json], format_name: str | None, warnings: Warnings, tools: ToolKinds = NO_KINDS
    ) -> Transcript:
        reader = _reader(messages, format_name, "messages", warnings)
        transcript = reader.select(messages, warnings)
        self._read(transcript, reader, tools, warnings)
        self.last_path = None
        return transcript

    def _parsed(self, path: Path, warnings: Warnings) -> FileLines:
        with self._lock:
            entries = _stored(path) or read_entries(path, warnings, self._lines)
            return FileLines(entries, self._lines.places_of(entries))

    def _selected(
        self, path: Path, lines: FileLines, format_name: str | None, warnings: Warnings, tools: ToolKinds
    ) -> tuple[Reader, LoadedFile]:
        """Its records have no messages yet."""
        if not (entries := _unwrapped(lines.entries)):
            raise InputError(f"{path}: holds no JSON records. Known formats: {', '.join(HOSTS)}")
        reader = _reader(entries, format_name, str(path), warnings)
        entries = reader.with_history(path, entries, warnings)
        transcript, settled = reader.select(entries, warnings), lines.gap.agents if lines.gap else ()
        with self._lock:
            agents = self._side_files.add_to(transcript, reader, entries, path, tools, warnings, settled)
        lines = lines._replace(agents=agents, indexes=[record.index for record in transcript.records])
        return reader, LoadedFile(transcript, lines if entries is lines.entries else None)

    def _read(self, transcript: Transcript, reader: Reader, tools: ToolKinds, warnings: Warnings) -> None:
        records, conversation = transcript.records, (transcript.format, transcript.session_id, *tools.items())
        remembered, last = self._last
        _read_from(_reuse(last if remembered == conversation else [], records), reader, records, tools)
        self._last = conversation, records
        _finish(transcript, blind_spots(records, reader, NO_BLIND_SPOTS), warnings)


def load_file(path: Path, format_name: str | None, warnings: Warnings) -> Transcript:
    return Loader().file(path, format_name, warnings).transcript


def load_opening(path: Path, format_name: str | None) -> tuple[Transcript, bool]:
    """Enough of a conversation to tell how it began, and whether that is all of it."""
    entries, size = list[Json](), 0
    for line in opening_lines(path):
        with suppress(ValueError):
            # A line of a file that is one indented object may be a value too.
            entries += filter(None, [as_mapping(orjson.loads(line))])
        if (size := size + len(line)) > _OPENING_BYTES and len(entries) > _OPENING_ENTRIES:
            return load_messages(entries, format_name, Warnings()), False
    return load_file(path, format_name, Warnings()), True


def load_messages(messages: list[Json], format_name: str | None, warnings: Warnings) -> Transcript:
    return Loader().messages(messages, format_name, warnings)


def converted(
    format_name: str, raws: Sequence[Json], tools: ToolKinds = NO_KINDS, directory: str = ""
) -> list[Record]:
    """Archived records, read again. `directory` is the last that the messages before them gave."""
    records = [Record(raw, []) for raw in raws]
    _convert(HOSTS[format_name].reader, records, Context(tools, directory))
    return records


def _stored(path: Path) -> list[Json] | None:
    hosts = () if os.path.lexists(path) else HOSTS.values()
    return next(filter(None, (host.reader.stored(path) for host in hosts)), None)


def _unwrapped(entries: list[Json]) -> list[Json]:
    """The messages of a saved request, or of a host's export."""
    document = as_mapping(entries[0]) if len(entries) == 1 else {}
    messages = document.get("messages", document.get("input"))
    if not isinstance(messages, list) or foreign_format([document]):
        return entries
    hosts = HOSTS.values() if "messages" in document else ()
    return next(filter(None, (host.reader.exported(document) for host in hosts)), messages)


def _reader(entries: list[Json], format_name: str | None, origin: str, warnings: Warnings) -> Reader:
    objects, known = [entry for entry in entries if isinstance(entry, dict)], ", ".join(HOSTS)
    if format_name is not None and format_name not in HOSTS:
        raise InputError(f"format: '{format_name}' is unknown. Known formats: {known}")
    if foreign := foreign_format(objects):
        problem = f"{origin}: this looks like the format of {foreign}, which compactd does not read"
        if format_name is None:
            raise InputError(f"{problem}. Known formats: {known}")
        warnings.add("not-understood", f"{problem}. As '{format_name}', tool output may pass for the user's")
    if format_name is not None:
        return HOSTS[format_name].reader
    for host in HOSTS.values():
        if not entries or host.reader.recognises(objects):
            return host.reader
    for host in HOSTS.values():
        if host.reader.accepts(objects):
            return host.reader
    raise InputError(f"{origin}: not a transcript in a known format. Known formats: {known}")


def _finish(transcript: Transcript, spots: BlindSpots, warnings: Warnings) -> None:
    compaction = transcript.compaction
    if compaction and all(record.unseen for record in transcript.records[: compaction.first_kept]):
        # A header is nothing that the host's compaction dropped.
        transcript.compaction = compaction._replace(first_kept=0)
    warn_of_blind_spots(transcript, spots, warnings)


def _numbered(loaded: LoadedFile, path: Path) -> LoadedFile:
    """A file's indexes count the host's messages, not its lines."""
    transcript, count = loaded.transcript, 0
    for record in transcript.records:
        record.index = count
        count += not record.unseen
    transcript.end_index, transcript.path = count, str(path)
    return loaded


def _read_from(position: int, reader: Reader, records: list[Record], tools: ToolKinds) -> None:
    earlier = (m.directory for record in reversed(records[:position]) for m in reversed(record.messages))
    context = Context(tools, next(filter(None, earlier), ""), is_start=_is_start(records, position))
    _convert(reader, records[position:], context)
    for record in records[position:]:
        record.identity = identify(record.raw, record.entry_id)


def _is_start(records: list[Record], position: int) -> bool:
    said = (message for record in records[:position] for message in record.messages)
    return all(message.role in (Role.SYSTEM, Role.INJECTED) for message in said)


def _reuse(converted: list[Record], records: list[Record]) -> int:
    """Fill in the leading records that are as they were, and give the position at which to go on."""
    same = 0
    for record, known in zip(records, converted, strict=False):
        if record.raw is not known.raw and record.raw != known.raw:
            break
        record.messages, record.identity = known.messages, known.identity
        same += 1
    return next(cut_points(records[:same]), 0)


def _convert(reader: Reader, records: list[Record], context: Context) -> None:
    is_opening = context.is_start
    for record, messages in zip(records, reader.convert([r.raw for r in records], context), strict=True):
        record.messages = with_notes_apart(messages, is_opening)
        is_opening = is_opening and all(message.role in (Role.SYSTEM, Role.INJECTED) for message in messages)
        for message in messages:
            if isinstance(message, AssistantMessage):
                set_reasoning_apart(message)
