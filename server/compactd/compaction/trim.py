"""A trim with its refs, and archiving what it takes out. `prune` and `compact` share it."""

import functools
import time
from collections.abc import Callable, Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.params import TrimParams
from compactd.archive import log, pruned, stats
from compactd.archive.archive import Archive
from compactd.archive.entries import Entry
from compactd.archive.history import History
from compactd.archive.model import Logged
from compactd.compaction import redacted
from compactd.compaction.conversation import Conversation, source_file
from compactd.compaction.lineage import Coverage
from compactd.compaction.memory import SessionMemory
from compactd.compaction.size import ContextSize
from compactd.conversation.markers import refs_marked_in
from compactd.conversation.model import Record, UserMessage
from compactd.errors import StoreError
from compactd.lifecycle.allowances import Place, Policy, exchanges
from compactd.lifecycle.dialogue import Dialogue, dialogue, reach
from compactd.lifecycle.trimming import Trimmed, trim


class Trimming(Struct, frozen=True):
    conversation: Conversation
    coverage: Coverage
    # Where `trimmed.records` start in the conversation; and their entries, if any trim is new.
    start: int
    entries: Sequence[Entry]
    trimmed: Trimmed


def trimming_of(archive: Archive, measured: ContextSize, policy: Policy, cut: int | None = None) -> Trimming:
    """Of the whole context, or of what follows a new summary's `cut`."""
    conversation, coverage = measured.conversation, measured.coverage
    start = coverage.first_live if cut is None else cut
    records, format_name = conversation.records[start:], conversation.transcript.format
    numbered = _entries(archive, format_name, records)
    # What is forgotten changes the stubs that are in force, and so the history that thinking was signed for.
    has_new_start = cut is not None or (conversation.has_forgotten and bool(policy.in_force))
    trimmed = trim(
        records,
        policy,
        _namer(numbered),
        redacted.text,
        has_new_start=has_new_start,
    )
    entries = numbered() if trimmed.new else ()
    return Trimming(conversation, coverage, start, entries, trimmed)


def store(
    history: History, params: TrimParams, session_id: str, trimming: Trimming, memory: SessionMemory
) -> bool:
    """Whether the originals are archived."""
    conversation, coverage, trimmed = trimming.conversation, trimming.coverage, trimming.trimmed
    if not trimmed.new:
        return True
    records = trimmed.records
    # A search tells what a result was of by its call, and what came of a call by its result.
    pairs = {
        place: (each.asked[0], each.answered[0])
        for each in exchanges(records, ())
        for place in (each.asked, each.answered)
    }
    turns = _turns_before(conversation.records[coverage.first_live :])
    originals = {}
    for place in trimmed.new:
        pair, (ref, chars) = pairs.get(place, place[:1]), trimmed.trims[place].allowance
        segment = [Logged(trimming.entries[n], records[n]) for n in dict.fromkeys(pair)]
        turn = turns[max(0, trimming.start + pair[0] - coverage.first_live)]
        originals[ref] = pruned.Original(segment, turn, chars)
    shown = {ref for record in records for message in record.shown for ref in refs_marked_in(message)}
    shown.update(each.allowance.ref for each in trimmed.trims.values())
    try:
        pruned.save_originals(
            history.database,
            session_id,
            source_file(history.workspace.folder, params),
            originals,
            coverage.lineage[-1].id if coverage.lineage else None,
            shown - originals.keys(),
            history.sieve.generation,
        )
    except StoreError as error:
        history.warnings.add("store-unwritable", f"{error}; nothing is trimmed that cannot be archived")
        return False
    memory.trimmed_at = conversation.records[-1].identity
    return True


def count_trim(
    history: History, params: TrimParams, session_id: str, stubs: int, before: int, after: int
) -> None:
    line = {
        "timestamp": time.time_ns() // 1_000_000,
        "sessionId": session_id,
        "strategy": "prune",
        "tokensBefore": before,
        "tokensAfter": after,
        "stubs": stubs,
        "contextWindow": params.context_window,
    }
    stats.append_line(history.workspace, line, history.warnings)


def _turns_before(records: Sequence[Record]) -> list[int]:
    """For each record, how many of the user's messages come before it."""
    return list(accumulate((sum(isinstance(m, UserMessage) for m in r.messages) for r in records), initial=0))


def as_dialogue(archive: Archive, conversation: Conversation, tokens: int) -> Dialogue:
    """Its end as one text, for a host that keeps no messages."""
    start = reach(conversation.records, tokens)
    # What a context shows of a record may be a stub, or something that has since been forgotten.
    records = [replace(record, pruned=None) for record in conversation.records[start:]]
    ref_of = _namer(_entries(archive, conversation.transcript.format, records))
    return dialogue(records, not start, tokens, conversation.meter, ref_of, redacted.text)


def _entries(archive: Archive, format_name: str, records: Sequence[Record]) -> Callable[[], list[Entry]]:
    """They are numbered only if a stub is made."""
    return functools.cache(lambda: archive.numbered([log.unnumbered(r, format_name) for r in records]))


def _namer(entries: Callable[[], list[Entry]]) -> Callable[[Place], str]:
    return lambda place: entries()[place[0]].ref_of(place[1])
