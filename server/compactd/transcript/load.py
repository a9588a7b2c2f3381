"""From a host's messages or file to a transcript."""

from collections.abc import Sequence
from pathlib import Path

from compactd.errors import InputError, Warnings
from compactd.memo import Memo
from compactd.text import Json
from compactd.transcript.cut import cut_points
from compactd.transcript.entries import read_entries
from compactd.transcript.identity import content_key, identify
from compactd.transcript.markers import SUMMARY_TITLE, is_own_summary
from compactd.transcript.model import Message, Record, Role, Transcript
from compactd.transcript.readers import READERS, Reader

_Converted = list[tuple[Json, list[Message], int]]
# A host asks about the same history after every turn, with a little more at its end.
_last_converted: Memo[tuple[str, str | None], _Converted] = Memo(1)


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
    records, conversation = transcript.records, (reader.name, transcript.session_id)
    reused = _reuse(_last_converted.get(conversation) or [], records)
    _convert(reader, records, reused)
    for record in records[reused:]:
        identify(record, content_key(record))
    _last_converted[conversation] = [(record.raw, record.messages, record.key) for record in records]
    if records and not any(record.messages for record in records):
        warnings.add("unread-messages", f"No message could be read as '{reader.name}'; is the format right?")
    return transcript


def _reuse(converted: _Converted, records: list[Record]) -> int:
    """Fill in the leading records that are as they were, and give the position at which to go on."""
    same = 0
    for record, (raw, messages, key) in zip(records, converted, strict=False):
        if record.raw is not raw and record.raw != raw:
            break
        record.messages, record.key = messages, key
        same += 1
    return next(cut_points(records[:same]), 0)


def _convert(reader: Reader, records: list[Record], start: int = 0) -> None:
    converted = reader.convert([record.raw for record in records[start:]])
    for record, messages in zip(records[start:], converted, strict=True):
        record.messages = messages
    # Hosts with no role for a summary send it as the first thing that the user or the assistant says.
    spoken = (m for record in records for m in record.messages if m.role not in (Role.SYSTEM, Role.INJECTED))
    first = next(spoken, None)
    if first and first.role is not Role.TOOL and not first.calls and _reads_as_summary(first.text):
        first.role = Role.SUMMARY


def _reads_as_summary(text: str) -> bool:
    return text.lstrip().startswith(SUMMARY_TITLE) or is_own_summary(text)
