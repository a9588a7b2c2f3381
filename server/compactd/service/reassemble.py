"""`reassemble`: the pins and artifacts that a context lacks."""

import asyncio

from compactd.api.lifecycle import ReassembleResult
from compactd.api.params import LineageParams
from compactd.compaction.remainder import lacking
from compactd.service.scope import Scope
from compactd.spec.resolve import resolve


async def reassemble(scope: Scope, params: LineageParams) -> ReassembleResult:
    def work() -> str:
        resolved = resolve(scope.workspace, None, None, scope.warnings)
        branch = scope.history.branch(params.session_id, params)
        pins = [] if branch.fault else scope.history.pins(params.session_id, branch.lineage)
        if not branch.lineage and not scope.settings.start_text:
            pins = [pin for pin in pins if pin.scope != "project"]
        return lacking(scope.history, params.session_id, resolved, branch.lineage, pins)

    return ReassembleResult(text=await asyncio.to_thread(work))
