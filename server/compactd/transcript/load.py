"""From a host's messages or file to a transcript."""

import threading
from collections.abc import Sequence
from pathlib import Path

from compactd.errors import InputError, Warnings
from compactd.memo import Memo
from compactd.text import Json
from compactd.transcript.cut import cut_points
from compactd.transcript.entries import read_entries
from compactd.transcript.identity import Identity, identify
from compactd.transcript.model import Message, Record, Transcript
from compactd.transcript.readers import READERS, Reader

_Converted = list[tuple[Json, list[Message], Identity]]


class Loader:
    """A host asks about the same history after every turn, with a little more at its end.

    So a loader remembers the last conversation that it read, and reads only what is new.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lines: dict[bytes, Json] = {}
        self._converted: Memo[tuple[str, str | None], _Converted] = Memo(1)

    def file(self, path: Path, format_name: str | None, warnings: Warnings) -> Transcript:
        with self._lock:
            entries = read_entries(path, warnings, self._lines)
        if not entries:
            raise InputError(f"{path}: holds no JSON records. Known formats: {', '.join(READERS)}")
        transcript = self._load(entries, _reader(entries, format_name, str(path)), warnings)
        # A file's indexes count its messages, not its lines.
        for position, record in enumerate(transcript.records):
            record.index = position
        transcript.end_index, transcript.path = len(transcript.records), str(path)
        return transcript

    def messages(self, messages: list[Json], format_name: str | None, warnings: Warnings) -> Transcript:
        return self._load(messages, _reader(messages, format_name, "messages"), warnings)

    def _load(self, entries: list[Json], reader: Reader, warnings: Warnings) -> Transcript:
        transcript = reader.select(entries, warnings)
        records, conversation = transcript.records, (reader.name, transcript.session_id)
        reused = _reuse(self._converted.get(conversation) or [], records)
        _convert(reader, records, reused)
        for record in records[reused:]:
            record.identity = identify(record.raw, record.entry_id)
        self._converted[conversation] = [(record.raw, record.messages, record.identity) for record in records]
        if records and not any(record.messages for record in records):
            warnings.add(
                "unread-messages", f"No message could be read as '{reader.name}'; is the format right?"
            )
        return transcript


def load_file(path: Path, format_name: str | None, warnings: Warnings) -> Transcript:
    return Loader().file(path, format_name, warnings)


def load_messages(messages: list[Json], format_name: str | None, warnings: Warnings) -> Transcript:
    return Loader().messages(messages, format_name, warnings)


def converted(format_name: str, raws: Sequence[Json]) -> list[Record]:
    """Archived records, read again."""
    records = [Record(raw, []) for raw in raws]
    _convert(READERS[format_name], records)
    return records


def _reader(entries: list[Json], format_name: str | None, origin: str) -> Reader:
    objects = [entry for entry in entries if isinstance(entry, dict)]
    if format_name is not None:
        if format_name not in READERS:
            raise InputError(f"format: '{format_name}' is unknown. Known formats: {', '.join(READERS)}")
        return READERS[format_name]
    for reader in READERS.values():
        if not entries or reader.recognises(objects):
            return reader
    raise InputError(f"{origin}: not a transcript in a known format. Known formats: {', '.join(READERS)}")


def _reuse(converted: _Converted, records: list[Record]) -> int:
    """Fill in the leading records that are as they were, and give the position at which to go on."""
    same = 0
    for record, (raw, messages, identity) in zip(records, converted, strict=False):
        if record.raw is not raw and record.raw != raw:
            break
        record.messages, record.identity = messages, identity
        same += 1
    return next(cut_points(records[:same]), 0)


def _convert(reader: Reader, records: list[Record], start: int = 0) -> None:
    converted = reader.convert([record.raw for record in records[start:]])
    for record, messages in zip(records[start:], converted, strict=True):
        record.messages = messages
