"""Putting bundled specs, and the choice of one, into a workspace."""

from compactd.errors import InputError, did_you_mean
from compactd.spec.resolve import bundled_file, bundled_files
from compactd.store.files import naming, write_atomically
from compactd.workspace import ACTIVE_FILE, SPECS_DIR, Workspace


def copy_bundled(workspace: Workspace, name: str) -> str | None:
    """The path of the new copy, or None if the workspace has a spec of that name."""
    path = f"{SPECS_DIR}/{name}.yaml"
    if workspace.has(path) or workspace.has(f"{SPECS_DIR}/{name}.yml"):
        return None
    if not (original := bundled_file(name)):
        hint = did_you_mean(name, bundled_files())
        raise InputError(f"No bundled spec is called '{name}'.{hint} Bundled: {', '.join(bundled_files())}")
    with naming(path):
        write_atomically(workspace.writable_path(path), original.read_bytes())
    return path


def set_active(workspace: Workspace, name: str) -> None:
    with naming(ACTIVE_FILE):
        write_atomically(workspace.writable_path(ACTIVE_FILE), f"{name}\n".encode())
