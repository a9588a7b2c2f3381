"""The conversation that `--session` names."""

from pathlib import Path

from compactd.cli.terminal import remark


def whole_id(given: str | None, cwd: Path) -> str | None:
    """The id that `given` begins. One that begins none stays as it is: its conversation may yet come."""
    if not given:
        return given
    from compactd.archive.database import Database
    from compactd.continuity.conversations import session_ids, with_prefix
    from compactd.workspace import Workspace

    found = with_prefix(given, session_ids(Database(Workspace.at(cwd)))) or given
    if found != given:
        remark(f"Session {found}")
    return found
