"""`stats`: past compactions, and the archive's size."""

import asyncio

from compactd.api.archive import StatsParams, StatsResult, StoreSize, Trend
from compactd.archive import sessions
from compactd.archive import stats as stats_file
from compactd.archive.history import History
from compactd.service.scope import Scope


async def stats(scope: Scope, params: StatsParams) -> StatsResult:
    return await asyncio.to_thread(_stats, scope.history, params.session_id)


def _stats(history: History, session_id: str | None) -> StatsResult:
    lines = stats_file.read_lines(history.workspace, history.warnings)
    lines = [line for line in lines if session_id in (None, line.get("sessionId"))]
    done = [line for line in lines if not line.get("shadow")]
    compactions = [line for line in done if line.get("strategy") != "prune"]
    store = StoreSize()
    with history.if_readable():
        store = StoreSize(**sessions.size(history.database)._asdict())
    return StatsResult(
        compactions=compactions,
        trims=[line for line in done if line.get("strategy") == "prune"],
        trends={
            name: Trend(tokens=sizes, growing=stats_file.is_growing(sizes))
            for name, sizes in stats_file.artifact_sizes(compactions).items()
        },
        decisions=[line for line in lines if line.get("shadow")],
        store=store,
    )
