"""`reassemble`: the artifacts that a context lacks."""

import asyncio

from compactd.api.params import LineageParams
from compactd.api.results import ReassembleResult
from compactd.assemble.summary import Layout
from compactd.assemble.tokens import Meter
from compactd.importance import Importance
from compactd.service.artifacts import Material, matches_of, sources_of
from compactd.service.assembly import Brief, default_budget, fitted, laid_out
from compactd.service.conversation import find_branch
from compactd.service.lineage_facts import facts_of
from compactd.service.scope import Scope
from compactd.spec.resolve import ResolvedSpec, resolve
from compactd.store.model import Checkpoint


async def reassemble(scope: Scope, params: LineageParams) -> ReassembleResult:
    memory = scope.memory(params.session_id)

    def work() -> str:
        resolved = resolve(scope.workspace, None, None, scope.warnings)
        lineage = find_branch(scope, params.session_id, params).lineage
        # Other sessions keep adding to shared files. Following them would cost this one its prompt cache.
        basis = resolved, lineage[-1].id if lineage else None
        if memory.reassembled[0] != basis or not memory.reassembled[1]:
            memory.reassembled = basis, _lacking(scope, resolved, lineage)
        return memory.reassembled[1]

    return ReassembleResult(text=await asyncio.to_thread(work))


def _lacking(scope: Scope, resolved: ResolvedSpec, lineage: list[Checkpoint]) -> str:
    spec, last = resolved.spec, lineage[-1] if lineage else None
    if last:
        present = set(last.shown)
    else:
        # Before any compaction the context has the whole conversation, and lacks only what others shared.
        shared = {extract.persist for extract in spec.extracts.values() if extract.scope == "project"}
        present = {name for name, extract in spec.extracts.items() if extract.persist not in shared}
        present |= {source.source for source in sources_of(spec)} - shared
    if present.issuperset([*spec.extracts, *(source.source for source in sources_of(spec))]):
        return ""
    values = last.notes if last else {}
    material = Material(
        scope,
        facts_of(scope, lineage, matches_of(spec)),
        Meter(last.margin) if last else Meter(),
        Importance(""),
        notes={name: value.value for name, value in values.items()},
        stale=[name for name, value in values.items() if value.records_read < sum(c.length for c in lineage)],
        request_is_past=True,
    )
    artifacts = {name: material.artifact(name, e) for name, e in spec.extracts.items() if name not in present}
    sections = laid_out(spec, artifacts, material, without=present)
    brief = Brief(resolved, spec.reassemble.budget or default_budget())
    return fitted(Layout(sections), brief, material).text() if sections else ""
