"""Which of a workspace's specs ask for a file, and whether they are the user's own."""

from collections.abc import Iterator
from contextlib import suppress

from compactd.errors import InputError, Warnings
from compactd.spec.locations import spec_files
from compactd.spec.model import Extract
from compactd.spec.resolve import ResolvedSpec, load_file
from compactd.workspace import Workspace, normalise, trust


def specs_of(workspace: Workspace) -> list[ResolvedSpec]:
    """Those that are valid. No other can be in force."""
    found = []
    for file in spec_files(workspace):
        with suppress(InputError):
            found.append(load_file(workspace, file, Warnings()))
    return found


def persisted_paths(workspace: Workspace) -> set[str]:
    return {extract.persist for each in specs_of(workspace) for extract in each.spec.extracts.values()}


def is_users_wish(workspace: Workspace, path: str) -> bool:
    """Whether the user has shared the file, or no spec that came with the repository asks for it."""
    if trust.is_shared(workspace, path):
        return True
    files = (file for _, files in _extracts_at(workspace, path) for file in files)
    return not any(trust.may_be_from_others(workspace.path(file)) for file in files)


def is_project_artifact(workspace: Workspace, path: str) -> bool:
    return any(extract.scope == "project" for extract, _ in _extracts_at(workspace, path))


def _extracts_at(workspace: Workspace, path: str) -> Iterator[tuple[Extract, tuple[str, ...]]]:
    """Each with the files that its spec is made from."""
    for resolved in specs_of(workspace):
        extracts = resolved.spec.extracts.values()
        yield from ((extract, resolved.files) for extract in extracts if normalise(extract.persist) == path)
