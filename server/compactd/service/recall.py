"""`recall`: searching and reading what left the context."""

import asyncio

from compactd.api.archive import RecallParams, RecallResult
from compactd.api.hits import for_a_tool, page_text
from compactd.archive.search import hits
from compactd.archive.search.indexing import searching
from compactd.archive.search.library import Library
from compactd.conversation.refs import REF
from compactd.errors import InputError
from compactd.service.scope import Scope


async def recall(scope: Scope, params: RecallParams) -> RecallResult:
    subject = (params.ref or params.query or "").strip()
    if not subject:
        raise InputError(f"{'query' if params.ref is None else 'ref'}: it is empty")
    ref = subject if REF.fullmatch(subject) else None

    def work(library: Library) -> RecallResult:
        page = hits.page(library, subject, params)
        scope.history.archive.report_damage(hits.records_of(library.db, page.hits))
        return page

    result = await asyncio.to_thread(searching, scope.history, params, ref, scope.report_from_thread, work)
    result.text = page_text(result, for_a_tool(params.scope), names_sessions=params.scope == "project")
    return result
