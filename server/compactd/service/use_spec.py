"""`useSpec`: choosing the spec, for good or for one compaction."""

from compactd.api.lifecycle import UseSpecParams, UseSpecResult
from compactd.archive import specs
from compactd.errors import InputError
from compactd.service.scope import Scope
from compactd.spec.locations import available_names
from compactd.spec.resolve import load_named, resolve
from compactd.workspace import WORKFLOW_FILE


async def use_spec(scope: Scope, params: UseSpecParams) -> UseSpecResult:
    """It does not wait, so that a `compact` sent straight after it sees the choice."""
    workspace, overrides = scope.workspace, scope.process.one_shot
    chosen = None
    if params.name is not None:
        try:
            chosen = load_named(workspace, params.name.strip(), scope.warnings)
        except InputError as error:
            raise InputError(f"name: {error}") from error
        if params.once:
            overrides[workspace] = chosen.name
        else:
            if chosen.path is None:
                specs.copy_bundled(workspace, chosen.name)
            specs.set_active(workspace, chosen.name)
            overrides.pop(workspace, None)
    active = resolve(workspace, None, overrides.get(workspace), scope.warnings)
    if chosen and active.name != chosen.name:
        scope.warnings.add("spec-overridden", f"{WORKFLOW_FILE} names '{active.name}', which comes first")
    return UseSpecResult(active=active.name, available=available_names(workspace))
