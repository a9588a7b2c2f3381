"""`cleanOrphans`: artifacts that no spec names. A conversation goes only by `forget`."""

from compactd.api.archive import CleanOrphansParams, CleanOrphansResult
from compactd.archive.cleaning import clean
from compactd.service.scope import Scope, uninterrupted


async def clean_orphans(scope: Scope, params: CleanOrphansParams) -> CleanOrphansResult:
    return await uninterrupted(
        lambda: clean(scope.workspace, scope.one_shot, scope.warnings, confirm=params.confirm)
    )
