"""`context`: what fills a context, and what the last compaction took out of it."""

import asyncio

from compactd.api.lifecycle import ContextResult
from compactd.api.params import ContextParams
from compactd.compaction.breakdown import breakdown
from compactd.compaction.size import with_edits_in_force
from compactd.service.scope import Scope


async def context(scope: Scope, params: ContextParams) -> ContextResult:
    def work() -> ContextResult:
        conversation, protected = scope.conversation(params, whole=True), scope.settings.protected_tools
        # A host's file may hold the originals of what its context shows as stubs.
        if params.reapply or conversation.transcript.path:
            conversation = with_edits_in_force(scope.history, conversation, protected)
        return breakdown(scope.history, params, conversation)

    return await asyncio.to_thread(work)
