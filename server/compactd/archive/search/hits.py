"""A page of hits: a search's best passages, or one message in full."""

import sqlite3
from collections.abc import Sequence

from compactd.api.archive import Hit, Image, RecallParams, RecallResult
from compactd.api.base import milliseconds
from compactd.archive import log
from compactd.archive.model import Logged
from compactd.archive.passages import pieces, shown_text, source_of
from compactd.archive.search import whole_messages
from compactd.archive.search.excerpts import excerpt
from compactd.archive.search.index import Sort
from compactd.archive.search.library import Library
from compactd.archive.search.query import Query
from compactd.archive.search.ranking import RankedMessage, matches
from compactd.archive.search.scoring import Scorer
from compactd.conversation.model import Record
from compactd.conversation.refs import REF, ref_number
from compactd.text import head_and_tail, rough_tokens

# Of the hits' texts, by `rough_tokens`, and so a little under the limits that the manual gives.
_SEARCH_TOKENS = 2_400
_PAGE_TOKENS = 7_500
_MOST_HITS, _USUAL_HITS, _FEW_HITS = 50, 25, 5
_MOST_AROUND, _NEIGHBOUR_CHARS = 20, 1_500


def page(library: Library, subject: str, params: RecallParams) -> RecallResult:
    """A query that is a ref is read as that ref."""
    around = min(params.around, _MOST_AROUND)
    if not (found := REF.fullmatch(subject) and whole_messages.read(library, ref_number(subject), around)):
        return _search(library, Query(subject), params)
    result = _read(subject, *found, params.offset)
    if params.images and not params.offset:
        result.images = [Image(**image._asdict()) for image in found[1].images]
    return result


def records_of(db: sqlite3.Connection, hits: Sequence[Hit]) -> list[Logged]:
    """As they are stored, and unread."""
    owner = "SELECT max(ref) FROM messages WHERE ref <= ?"
    refs = {db.execute(owner, (ref_number(hit.ref),)).fetchone()[0] for hit in hits} - {None}
    entries = log.entries_at(db, refs)
    return [Logged(entries[ref], Record(raw, [])) for ref, raw in log.raws_at(db, refs).items()]


def _search(library: Library, query: Query, params: RecallParams) -> RecallResult:
    limit = min(params.limit or _USUAL_HITS, _MOST_HITS)
    since = None if params.since is None else milliseconds(params.since)
    ranked, scorer = matches(library, query, _sorts(params.role), since, params.offset)
    # Few hits may each be longer.
    scale = 2 if min(limit, len(ranked)) <= _FEW_HITS else 1
    hits, room = list[Hit](), _SEARCH_TOKENS
    for match in ranked[params.offset : params.offset + limit]:
        hit = _hit(match, scorer, scale)
        if (room := room - rough_tokens(hit.text) - 1) < 0:
            if not hits:
                hits.append(_shortened(hit, _SEARCH_TOKENS))
            break
        hits.append(hit)
    end = params.offset + len(hits)
    return RecallResult(hits=hits, next_offset=end if end < len(ranked) else None)


def _size(text: str) -> int:
    """With the margin that each line is shown behind."""
    return rough_tokens(text) + text.count("\n") + 1


def _sorts(role: str | None) -> set[Sort]:
    if role is None:
        return set(Sort) - {Sort.SYSTEM}
    return {Sort.ASSISTANT, Sort.CALL} if role == "assistant" else {Sort[role.upper()]}


def _hit(match: RankedMessage, scorer: Scorer, scale: float) -> Hit:
    best = match.passages[0]
    return Hit(
        ref=best.ref,
        role=best.role,
        text=excerpt(match, scorer, scale),
        source=source_of(best.call) if best.sort is Sort.TOOL and best.call else None,
        session_id=best.at.shelf.session,
        turn=best.at.turn,
        timestamp=best.at.timestamp,
        repeats=len(match.repeats) or None,
    )


def _shortened(hit: Hit, tokens: int) -> Hit:
    chars = len(hit.text) * (tokens - 200) // _size(hit.text)
    return hit.model_copy(update={"text": head_and_tail(hit.text, chars, hit.ref)})


def _read(
    ref: str,
    before: Sequence[whole_messages.Whole],
    whole: whole_messages.Whole,
    after: Sequence[whole_messages.Whole],
    offset: int,
) -> RecallResult:
    """The first page of a long message comes with its neighbours."""
    pages = _pages(shown_text(*whole.messages), offset + 2)
    hits = [_whole_hit(whole._replace(ref=ref), text) for text in pages[offset : offset + 1]]
    if not offset and (before or after):
        chars = min(_NEIGHBOUR_CHARS, 2 * _PAGE_TOKENS // len([*before, *after]))
        earlier, later = (
            [_whole_hit(each, head_and_tail(shown_text(*each.messages), chars, each.ref)) for each in side]
            for side in (before, after)
        )
        hits = [*earlier, *hits, *later]
    return RecallResult(hits=hits, next_offset=offset + 1 if len(pages) > offset + 1 else None)


def _pages(text: str, most: int) -> list[str]:
    pages, room = [""], _PAGE_TOKENS
    for start, end in pieces(text):
        size = _size(text[start:end])
        if size > room and pages[-1]:
            if len(pages) == most:
                break
            pages, room = [*pages, ""], _PAGE_TOKENS
        pages[-1] += text[start:end]
        room -= size
    return pages


def _whole_hit(whole: whole_messages.Whole, text: str) -> Hit:
    return Hit(
        ref=whole.ref,
        role=whole.role,
        text=text,
        source=whole.source or None,
        session_id=whole.session,
        turn=whole.turn,
        timestamp=whole.timestamp,
    )
