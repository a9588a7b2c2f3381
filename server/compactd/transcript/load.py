"""From a host's messages or file to a transcript."""

from collections.abc import Sequence
from pathlib import Path

from compactd.errors import InputError, Warnings
from compactd.text import Json
from compactd.transcript.entries import read_entries
from compactd.transcript.identity import content_key, identify
from compactd.transcript.markers import SUMMARY_TITLE, is_own_summary
from compactd.transcript.model import Record, Role, Transcript
from compactd.transcript.readers import READERS, Reader


def load_file(path: Path, format_name: str | None, warnings: Warnings) -> Transcript:
    entries = read_entries(path, warnings)
    if not entries:
        raise InputError(f"{path}: holds no JSON records. Known formats: {', '.join(READERS)}")
    transcript = _load(entries, _reader(entries, format_name, str(path)), warnings)
    # A file's indexes count its messages, not its lines.
    for position, record in enumerate(transcript.records):
        record.index = position
    transcript.end_index, transcript.path = len(transcript.records), str(path)
    return transcript


def load_messages(messages: list[Json], format_name: str | None, warnings: Warnings) -> Transcript:
    return _load(messages, _reader(messages, format_name, "messages"), warnings)


def restore(format_name: str, raws: Sequence[Json], keys: Sequence[int]) -> list[Record]:
    """Archived messages as records, with the keys that they were archived under."""
    records = [Record(raw, []) for raw in raws]
    _convert(READERS[format_name], records)
    for record, key in zip(records, keys, strict=True):
        identify(record, key)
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


def _load(entries: list[Json], reader: Reader, warnings: Warnings) -> Transcript:
    transcript = reader.select(entries, warnings)
    _convert(reader, transcript.records)
    for record in transcript.records:
        identify(record, content_key(record))
    if transcript.records and not any(record.messages for record in transcript.records):
        warnings.add("unread-messages", f"No message could be read as '{reader.name}'; is the format right?")
    return transcript


def _convert(reader: Reader, records: list[Record]) -> None:
    for record, messages in zip(records, reader.convert([record.raw for record in records]), strict=True):
        record.messages = messages
    # Hosts with no role for a summary send it as the first thing that the user or the assistant says.
    spoken = (m for record in records for m in record.messages if m.role not in (Role.SYSTEM, Role.INJECTED))
    first = next(spoken, None)
    if first and first.role is not Role.TOOL and not first.calls and _reads_as_summary(first.text):
        first.role = Role.SUMMARY


def _reads_as_summary(text: str) -> bool:
    return text.lstrip().startswith(SUMMARY_TITLE) or is_own_summary(text)
