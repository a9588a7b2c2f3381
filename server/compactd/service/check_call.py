"""`checkCall`: stopping an agent that has taken a stub for content."""

from compactd.api.lifecycle import CheckCallParams, CheckCallResult
from compactd.lifecycle.stub_guard import refusal
from compactd.service.scope import Scope


async def check_call(scope: Scope, params: CheckCallParams) -> CheckCallResult:
    return CheckCallResult(refusal=refusal(params.name, params.arguments, scope.settings.tools))
