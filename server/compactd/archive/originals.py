"""Putting the originals back behind a request's stubs, so that a trim changes no identity and no summary."""

from msgspec.structs import replace

from compactd.archive import pruned
from compactd.archive.database import Database
from compactd.archive.entries import Entry
from compactd.archive.forgetting.editing import edited
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.model import is_erased
from compactd.conversation.cut import cut_points
from compactd.conversation.identity import identify
from compactd.conversation.markers import marked_refs, refs_marked_in
from compactd.conversation.model import Record, Role, ToolResult
from compactd.conversation.tools.kinds import ToolKinds
from compactd.hosts.load import converted
from compactd.text import Json


def with_originals(
    database: Database, format_name: str, records: list[Record], tools: ToolKinds, sieve: Sieve
) -> list[Record]:
    """Raises `StoreError`."""
    marked: dict[int, list[str]] = {}
    for position, record in enumerate(records):
        for message in record.messages if record.pruned is None else ():
            if (refs := refs_marked_in(message)) and not record.is_preamble:
                marked.setdefault(position, []).extend(refs)
    logged = pruned.originals(database, {ref for refs in marked.values() for ref in refs}) if marked else {}
    found: dict[int, tuple[Entry, Json]] = {}
    for position, refs in marked.items():
        for entry, raw in (logged[ref] for ref in refs if ref in logged):
            if entry.format == format_name and _is_original(entry, raw, records[position]):
                found[position] = entry, raw
                break
    if not found:
        return records
    # A reader needs a record's neighbours, and the folder that the conversation is in.
    start = next((point for point in cut_points(records) if point <= min(found)), 0)
    earlier = (m.directory for record in reversed(records[:start]) for m in reversed(record.messages))
    raws = [found[n][1] if n in found else records[n].raw for n in range(start, max(found) + 1)]
    again = converted(format_name, raws, tools, next(filter(None, earlier), ""))
    restored = list(records)
    for position, (entry, raw) in found.items():
        sent = records[position]
        restored[position] = replace(
            sent,
            raw=raw,
            messages=again[position - start].messages,
            # What was forgotten of it is no edit by the host.
            identity=identify(raw, sent.entry_id)._replace(digest=entry.digest),
            pruned=sent.messages,
            stubbed=None if is_erased(entry.digest) else edited(sent.raw, sieve.summary),
        )
    return restored


def _is_original(entry: Entry, raw: Json, sent: Record) -> bool:
    """A message that only quotes a stub is another message."""
    if _call_ids(sent) and entry.name == sent.identity.name:
        return True
    (original,) = converted(entry.format, [raw])
    if _call_ids(sent) or _call_ids(original):
        return _call_ids(sent) == _call_ids(original)
    # It has lost an attachment, and nothing that was typed.
    typed, kept = ("".join(m.text for m in r.messages if m.role is Role.USER) for r in (original, sent))
    roles = [[message.role for message in record.messages] for record in (original, sent)]
    is_same = {line for line in kept.split("\n") if not marked_refs(line)} <= {"", *typed.split("\n")}
    return roles[0] == roles[1] and is_same and original.timestamp in (None, sent.timestamp)


def _call_ids(record: Record) -> set[tuple[Role, str]]:
    messages = [message for message in record.messages if not message.unseen]
    answered = {(m.role, m.call_id) for m in messages if isinstance(m, ToolResult)}
    return answered | {(message.role, call.id) for message in messages for call in message.calls}
