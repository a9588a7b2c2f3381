"""`recall` and `rollback`: the ways back to what left the context."""

import asyncio
from collections.abc import Sequence

from compactd.api.params import RecallParams, RollbackParams
from compactd.api.results import Hit, RecallResult, RollbackResult
from compactd.assemble.tokens import Meter
from compactd.errors import InputError, StoreError
from compactd.service.scope import Scope, uninterrupted
from compactd.store import pruned, search
from compactd.store.archive import segment_ids
from compactd.store.artifacts import write_artifacts
from compactd.store.model import Artifact, Checkpoint, Session
from compactd.store.passages import Passage
from compactd.store.query import Query
from compactd.transcript.identity import REF

_SEARCH_TOKENS = 5_000
_PAGE_TOKENS = 8_000
_MOST_HITS = 50


async def recall(scope: Scope, params: RecallParams) -> RecallResult:
    return await asyncio.to_thread(_recall, scope, params)


async def rollback(scope: Scope, params: RollbackParams) -> RollbackResult:
    async with scope.memory(params.session_id).lock:
        return await uninterrupted(lambda: _rollback(scope, params))


def _recall(scope: Scope, params: RecallParams) -> RecallResult:
    subject = (params.ref or params.query or "").strip()
    if not subject:
        raise InputError(f"{'query' if params.ref is None else 'ref'}: it is empty")
    # A fork names its parent before it has stored anything. After a rollback, `latest` is still this branch.
    tip = params.parent if params.has_parent else _session(scope, params.session_id).latest
    segments = list(segment_ids(_lineage(scope, tip, "parent") if tip else []))
    stubs = None if params.stubs is None else [ref[0] for stub in params.stubs if (ref := REF.search(stub))]
    try:
        segments += pruned.shown_segments(scope.archive.database, params.session_id, stubs, subject)
    except StoreError as error:
        scope.warnings.add("store-unreadable", str(error))
    whole = search.read(scope.archive, segments, subject) if REF.fullmatch(subject) else []
    if whole:
        return _page(whole, params.offset)
    if params.ref is not None:
        raise InputError(f"ref: '{subject}' is not in the archive of session '{params.session_id}'")
    query, limit = Query(subject), min(params.limit, _MOST_HITS)
    found = search.search(scope.archive, segments, query, params.offset + limit)
    hits, room = list[Hit](), _SEARCH_TOKENS
    for passage in found[params.offset : params.offset + limit]:
        hit = _hit(passage, query.excerpt(passage.text))
        if (room := room - Meter()(hit.text)) < 0 and hits:
            break
        hits.append(hit)
    end = params.offset + len(hits)
    return RecallResult(hits=hits, next_offset=end if end < len(found) else None)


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


def _rollback(scope: Scope, params: RollbackParams) -> RollbackResult:
    archive, known = scope.archive, _session(scope, params.session_id)
    if not (wanted := params.checkpoint or known.latest):
        raise InputError(f"sessionId: session '{params.session_id}' has no compaction to roll back")
    *earlier, checkpoint = _lineage(scope, wanted, "checkpoint")
    ancestors = archive.lineage(known.latest, scope.warnings) if known.latest else []
    if checkpoint.session != params.session_id and checkpoint not in ancestors:
        raise InputError(f"checkpoint: '{wanted}' is not of session '{params.session_id}'")
    records = archive.segment(checkpoint.segment).records
    target = checkpoint if params.undo else next(reversed(earlier), None)
    restored = archive.artifacts(target.id) if target else []
    # Files that only later compactions wrote are emptied. Their data stays in those checkpoints.
    later = {known.head, checkpoint.id} - {None}
    emptied = {
        a.path: Artifact(a.path, type(a.data)()) for key in later if key for a in archive.artifacts(key)
    }
    try:
        archive.move_head(params.session_id, target.id if target else None)
        write_artifacts(archive.database, (emptied | {a.path: a for a in restored}).values(), scope.warnings)
    except StoreError as error:
        scope.warnings.add(
            "store-unwritable", f"{error}; the messages are given, but nothing else is restored"
        )
    return RollbackResult(
        messages=[r.raw if params.unpruned or r.stubbed is None else r.stubbed for r in records],
        checkpoint=checkpoint.id,
        parent=checkpoint.parent,
        summary=target.summary if target else "",
    )


def _session(scope: Scope, session_id: str) -> Session:
    session = scope.archive.session(session_id, scope.warnings)
    if session is None:
        _raise_if_unreadable(scope)
        raise InputError(
            f"sessionId: nothing of session '{session_id}' is archived in {scope.workspace.root}"
        )
    return session


def _lineage(scope: Scope, checkpoint_id: str, field: str) -> list[Checkpoint]:
    lineage = scope.archive.lineage(checkpoint_id, scope.warnings)
    if not lineage:
        _raise_if_unreadable(scope)
        raise InputError(f"{field}: no checkpoint is called '{checkpoint_id}'")
    return lineage


def _raise_if_unreadable(scope: Scope) -> None:
    for code, message in scope.warnings:
        if code == "store-unreadable":
            raise StoreError(message)
