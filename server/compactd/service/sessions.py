"""`sessions`: the conversations that the store holds."""

import asyncio

from compactd.api.archive import SessionReport, SessionsParams, SessionsResult
from compactd.archive.database import Database
from compactd.archive.listing import listing
from compactd.archive.search.indexing import on_store_or_copy, read_conversations
from compactd.continuity import reports
from compactd.service.scope import Scope


async def sessions(scope: Scope, params: SessionsParams) -> SessionsResult:
    def work(database: Database) -> list[SessionReport]:
        if params.discover:
            read_conversations(scope.history, database, scope.report_from_thread)
        return listing(database)

    def anywhere() -> list[SessionReport]:
        scope.history.catch_up()
        return on_store_or_copy(scope.history, work)

    listed = await asyncio.to_thread(anywhere)
    return SessionsResult(sessions=listed, text=reports.conversations(listed, params.session_id))
