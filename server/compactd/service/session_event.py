"""`sessionEvent`: a change of session ends a choice of spec that was made for one compaction."""

from compactd.api.lifecycle import SessionEventParams
from compactd.service.scope import Scope


async def session_event(scope: Scope, params: SessionEventParams) -> None:
    if params.event != "start":
        scope.process.one_shot.pop(scope.workspace, None)
