"""A request's transcript, and the archived branch that it says it follows."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import islice
from operator import is_not
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from compactd.api.compact import CompactParams
from compactd.api.params import ConversationParams
from compactd.archive.archive import Branch
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.history import History
from compactd.archive.model import Checkpoint, is_erased
from compactd.archive.originals import with_originals
from compactd.compaction.bookmarks import from_bookmark, skips_nothing_needed
from compactd.conversation.cut import choose_cut
from compactd.conversation.handoffs import handed_off, holds_note
from compactd.conversation.model import HostCompaction, Record, Transcript
from compactd.conversation.summaries import leading_summary, with_leading_summary
from compactd.hosts.bookmark import Bookmark
from compactd.hosts.gap import FileLines
from compactd.hosts.live_file import up_to_last_live, wait_for_entry
from compactd.hosts.load import LoadedFile, Loader
from compactd.settings.model import Settings
from compactd.text import well_formed
from compactd.tokens.counting import Meter
from compactd.tokens.sizing import calibrated_meter, history_tokens


class Conversation(Struct, frozen=True):
    transcript: Transcript
    session_id: str | None
    branch: Branch
    # The summary that the host says its context starts with.
    previous_summary: str
    meter: Meter
    # It comes from a file that begins where the conversation does, and so is the truth about its branch.
    is_whole: bool
    # The host's context may show what these records no longer hold.
    has_forgotten: bool = False
    # The lineage of the handoff that it has taken up.
    continued: Sequence[Checkpoint] = ()
    # The one from which its file was read, and that file's lines.
    bookmark: Bookmark | None = None
    lines: FileLines | None = None

    @property
    def records(self) -> list[Record]:
        return self.transcript.records

    @property
    def name(self) -> str:
        """The session under which its stubs are archived."""
        first = next((record for record in self.records if not record.is_preamble), None)
        return self.session_id or f"anonymous-{first.identity.digest if first else 0:x}"

    @property
    def host_first_kept(self) -> int:
        """The position of the first record that the host's own last compaction kept."""
        return self.transcript.compaction.first_kept if self.transcript.compaction else 0

    def showing(self, start: int, records: Sequence[Record]) -> "Conversation":
        """With these in place of the records from `start` on."""
        return replace(self, transcript=replace(self.transcript, records=[*self.records[:start], *records]))

    def cut(self, keep_tokens: int) -> int:
        floor = self.host_first_kept
        return floor + choose_cut(self.records[floor:], keep_tokens, lambda record: self.size([record]))

    def size(self, records: Sequence[Record]) -> int:
        return history_tokens((record for record in records if not record.is_preamble), self.meter)


def read_conversation(
    history: History, loader: Loader, params: ConversationParams, *, whole: bool = True
) -> Conversation:
    """Unless it is wanted `whole`, records that are archived and long out of the context may be skipped."""
    transcript, lines, bookmark = _loaded(history, loader, params, whole)
    tools, sieve = history.tools, history.sieve
    session_id = params.session_id or (transcript.session_id and well_formed(transcript.session_id))
    branch, previous = history.branch(session_id, params), (params.previous_summary or "").strip()
    sent = with_leading_summary(transcript.records, partial(_is_known_summary, branch, previous))
    # Everything that a host sends comes through here, and loses what is forgotten. What is skipped held none.
    sessions = {session_id or "", *(checkpoint.session for checkpoint in branch.lineage)}
    skipped = bookmark.position if bookmark else 0
    sieved = [*sent[:skipped], *history.sieve.records(transcript.format, sent[skipped:], sessions)]
    has_forgotten = any(map(is_not, sieved, sent)) or not all(each.summary for each in branch.lineage)
    if bookmark:
        read = replace(transcript, records=sent)
        # Something may have been forgotten since the bookmark was found.
        has_forgotten |= history.sieve is not sieve
        if has_forgotten or not skips_nothing_needed(bookmark, read, branch.lineage, _keeps_nothing(params)):
            return read_conversation(history, loader, params)
    records = sieved
    if not branch.fault:
        with history.if_readable():
            records = with_originals(history.database, transcript.format, sieved, tools, history.sieve)
    meter = calibrated_meter(records, Meter(branch.lineage[-1].margin) if branch.lineage else Meter())
    continued, opening = history.archive.continued(session_id, handed_off(records)), leading_summary(records)
    is_whole = bool(transcript.path) and not (
        params.parent or previous or (opening and not holds_note(opening))
    )
    transcript = replace(
        transcript, records=records, compaction=_sieved_compaction(history.sieve, transcript, sieved)
    )
    return Conversation(
        transcript,
        session_id,
        branch,
        history.sieve.summary(previous),
        meter,
        is_whole,
        has_forgotten,
        continued,
        bookmark,
        lines,
    )


def _loaded(history: History, loader: Loader, params: ConversationParams, whole: bool) -> LoadedFile:
    how, live = (params.format, history.warnings, history.tools), params.live_entry_ids
    if params.transcript_path is None:
        loaded = LoadedFile(loader.messages(params.messages or [], *how))
    else:
        path = history.workspace.folder / params.transcript_path
        if live:
            wait_for_entry(path, live[-1])
        resumed = None if whole else from_bookmark(history, loader, path, params.format)
        loaded = resumed or loader.file(path, *how)
    return loaded._replace(transcript=up_to_last_live(loaded.transcript, live)) if live else loaded


def source_file(folder: Path, params: ConversationParams) -> str | None:
    given = params.transcript_path or params.source_path
    return os.path.normpath(folder / given) if given and given.isprintable() else None


def keep_tokens(settings: Settings, params: ConversationParams) -> int:
    if params.keep_recent_tokens is not None:
        return params.keep_recent_tokens
    is_chosen = "keep_recent_tokens" in settings.model_fields_set
    keep = (None if is_chosen else params.usual_tail_tokens) or settings.keep_recent_tokens
    # The setting knows nothing of small windows, which it alone would fill.
    return min(keep, max(1, (params.context_window or 2**53) // 4))


def _keeps_nothing(params: ConversationParams) -> bool:
    if not isinstance(params, CompactParams) or params.keep_recent_tokens != 0:
        return False
    return not params.trim and params.keep_from_index is None and params.live_entry_ids is None


def _sieved_compaction(sieve: Sieve, transcript: Transcript, sieved: list[Record]) -> HostCompaction | None:
    """A summary that follows an erased message may say it in other words."""
    if not (compaction := transcript.compaction) or not sieve.rules:
        return compaction
    follows_erased = any(is_erased(record.identity.digest) for record in sieved[: compaction.position])
    return compaction._replace(summary="" if follows_erased else sieve.summary(compaction.summary))


def _is_known_summary(branch: Branch, previous: str, text: str, record: Record) -> bool:
    """At a conversation's beginning, any may be."""
    if not branch.lineage or text == previous:
        return True
    opening = {entry.digest for entry in islice(branch.lineage[0].entries, 10) if entry.is_preamble}
    return record.identity.digest in opening or any(
        text == each.summary.text for each in reversed(branch.lineage)
    )
