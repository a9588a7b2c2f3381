"""`dialogue`: the latest messages as one text, for a host that keeps none."""

import asyncio

from compactd.api.lifecycle import DialogueParams, DialogueResult
from compactd.compaction.trim import as_dialogue
from compactd.service.scope import Scope
from compactd.text import well_formed


async def dialogue(scope: Scope, params: DialogueParams) -> DialogueResult:
    def work() -> DialogueResult:
        conversation = scope.conversation(params, whole=True)
        text, is_whole, user_bytes = as_dialogue(scope.history.archive, conversation, params.max_tokens)
        return DialogueResult(
            text=well_formed(text), tokens=conversation.meter(text), is_whole=is_whole, user_bytes=user_bytes
        )

    return await asyncio.to_thread(work)
