"""`recall`: searching and reading what left the context."""

import asyncio
from collections.abc import Sequence

from compactd.api.hits import page_text
from compactd.api.params import RecallParams
from compactd.api.results import Hit, RecallResult
from compactd.assemble.tokens import Meter
from compactd.errors import InputError, StoreError
from compactd.service.branches import branch_at, latest_branch
from compactd.service.scope import Scope
from compactd.store import pruned, search
from compactd.store.passages import Passage
from compactd.store.query import Query
from compactd.transcript.refs import REF

_SEARCH_TOKENS = 5_000
_PAGE_TOKENS = 8_000
_MOST_HITS = 50


async def recall(scope: Scope, params: RecallParams) -> RecallResult:
    result = await asyncio.to_thread(_recall, scope, params)
    result.text = page_text(result)
    return result


def _recall(scope: Scope, params: RecallParams) -> RecallResult:
    if params.session_id is None:
        raise InputError("sessionId: it is missing")
    subject = (params.ref or params.query or "").strip()
    if not subject:
        raise InputError(f"{'query' if params.ref is None else 'ref'}: it is empty")
    # A fork names its parent before it has stored anything.
    if params.has_parent:
        lineage = branch_at(scope, params.parent, "parent").lineage if params.parent else []
    else:
        lineage = latest_branch(scope, params.session_id).lineage
    segments = [checkpoint.entries for checkpoint in lineage]
    stubs = (
        None if params.stubs is None else [found[0] for stub in params.stubs if (found := REF.search(stub))]
    )
    ref = subject if REF.fullmatch(subject) else None
    try:
        segments += pruned.shown_by(scope.archive.database, params.session_id, stubs, ref)
    except StoreError as error:
        scope.warnings.add("store-unreadable", str(error))
    whole = search.read(scope.archive, segments, ref) if ref else []
    if whole:
        return _page(whole, params.offset)
    if params.ref is not None:
        raise InputError(f"ref: '{subject}' is not in the archive of session '{params.session_id}'")
    query, limit = Query(subject), min(params.limit, _MOST_HITS)
    passages = search.search(scope.archive, segments, query, params.offset + limit)
    hits, room = list[Hit](), _SEARCH_TOKENS
    for passage in passages[params.offset : params.offset + limit]:
        hit = _hit(passage, query.excerpt(passage.text))
        if (room := room - Meter()(hit.text)) < 0 and hits:
            break
        hits.append(hit)
    end = params.offset + len(hits)
    return RecallResult(hits=hits, next_offset=end if end < len(passages) else None)


def _page(passages: Sequence[Passage], offset: int) -> RecallResult:
    page, room, texts = 0, _PAGE_TOKENS, list[str]()
    for passage in passages:
        size = Meter()(passage.text)
        if size > room and room < _PAGE_TOKENS:
            page, room = page + 1, _PAGE_TOKENS
        if page > offset:
            break
        room -= size
        texts += [passage.text] * (page == offset)
    hits = [_hit(passages[0], "".join(texts))] if texts else []
    return RecallResult(hits=hits, next_offset=offset + 1 if page > offset else None)


def _hit(passage: Passage, text: str) -> Hit:
    return Hit(ref=passage.ref, role=passage.role, text=text, source=passage.source or None)
