"""`start`: what a new conversation is told."""

import asyncio

from compactd.api.continuity import StartParams, StartResult
from compactd.continuity.start import start_text
from compactd.service.scope import Scope


async def start(scope: Scope, params: StartParams) -> StartResult:
    if scope.settings.start_text:
        with scope.history.if_readable():
            text = await asyncio.to_thread(
                start_text, scope.history.database, [params.session_id], scope.warnings, with_pins=params.pins
            )
            return StartResult(text=text)
    return StartResult(text="")
