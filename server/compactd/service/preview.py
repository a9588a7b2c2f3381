"""`preview`: `compact`, less its last stage."""

import time

from compactd.api.compact import CompactParams, CompactResult
from compactd.archive.model import Artifact, Checkpoint
from compactd.errors import InputError, Warnings
from compactd.service.compact import attempt
from compactd.service.scope import Scope
from compactd.spec.resolve import resolve


async def preview(scope: Scope, params: CompactParams) -> CompactResult:
    return await attempt(scope, params, time.monotonic() + params.deadline_ms / 1000, None)


async def made_again(scope: Scope, checkpoint: Checkpoint) -> tuple[str, list[Artifact]]:
    """Its summary and artifacts, after `forget` has withdrawn them.

    No model is asked. If its spec is gone, the one in force serves.
    """
    name: str | None = checkpoint.spec
    try:
        spec = resolve(scope.workspace, name, None, Warnings()).spec
    except InputError:
        name, spec = None, resolve(scope.workspace, None, scope.one_shot, Warnings()).spec
    # A request with no new messages makes its parent again.
    again = CompactParams(
        session_id=checkpoint.session,
        parent=checkpoint.id,
        messages=[],
        keep_recent_tokens=0,
        skip_llm=True,
        spec=name,
        focus=checkpoint.focus,
    )
    result = await preview(scope, again)
    extracts = ((spec.extracts.get(report.name), report.data) for report in result.extracts)
    return result.summary, [
        Artifact(extract.persist, data)
        for extract, data in extracts
        if extract and extract.scope == "session" and data is not None
    ]
