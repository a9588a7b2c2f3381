"""Finding and removing the artifacts that no spec names."""

from pathlib import PurePosixPath

from compactd.api.archive import CleanOrphansResult
from compactd.archive import artifacts, stats
from compactd.errors import InputError, StoreError, Warnings
from compactd.spec.locations import bundled_file, spec_files
from compactd.spec.model import Spec
from compactd.spec.resolve import bundled_spec, load_file, resolve
from compactd.workspace import Workspace


def clean(
    workspace: Workspace, one_shot: str | None, warnings: Warnings, *, confirm: bool
) -> CleanOrphansResult:
    """The archive's artifacts are every worktree's, so the specs of all count."""
    specs, all_valid = list[Spec](), True
    for sibling in workspace.with_siblings():
        for path in spec_files(sibling):
            try:
                specs.append(load_file(sibling, path, Warnings()).spec)
            except InputError as error:
                all_valid = False
                warnings.add("invalid-spec", f"No artifact is removed while a spec is invalid: {error}")
        specs += _bundled_in_use(sibling, one_shot)
    named = {extract.persist for spec in specs for extract in spec.extracts.values()}
    named |= {source.source for spec in specs for source in spec.sources}
    result = CleanOrphansResult(orphans=artifacts.orphans(workspace, named), removed=[])
    try:
        for path in result.orphans if confirm and all_valid else ():
            artifacts.remove(workspace, path)
            result.removed.append(path)
    except StoreError as error:
        warnings.add("not-cleaned", str(error))
    return result


def _bundled_in_use(workspace: Workspace, one_shot: str | None) -> list[Spec]:
    """A bundled spec that is not on disk counts while it is in force, or was the last to be used."""
    in_use = {resolve(workspace, None, once, Warnings()).name for once in (None, one_shot)}
    lines = [line for line in stats.read_lines(workspace, Warnings()) if "specName" in line]
    in_use.update(str(line["specName"]) for line in lines[-1:])
    shadowed = {PurePosixPath(path).stem for path in spec_files(workspace)}
    return [bundled_spec(name).spec for name in in_use - shadowed if bundled_file(name)]
