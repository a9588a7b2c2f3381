"""The conversation that a command's arguments name."""

from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.terminal import remark
from compactd.errors import InputError

Transcript = Annotated[Path | None, typer.Argument(help="By default, this directory's latest conversation.")]
Format = Annotated[
    str | None,
    typer.Option("--format", help="By default, recognised. With no transcript, the host to look in."),
]
Session = Annotated[
    str | None, typer.Option(help="By default, the transcript's own id. With no transcript, the one to find.")
]
ArchivedSession = Annotated[
    str | None, typer.Option("--session", "--session-id", help="By default, the one archived last.")
]


def conversation_params(
    transcript: Path | None, format_name: str | None, session: str | None, cwd: Path
) -> dict[str, str | None]:
    if not transcript:
        transcript = find_transcript(cwd, format_name, session := whole_id(session, cwd))
    return {"transcriptPath": str(transcript.absolute()), "format": format_name, "sessionId": session}


def find_transcript(cwd: Path, format_name: str | None = None, session_id: str | None = None) -> Path:
    """The latest, even if it is the caller's own or holds no work. `handoff` wants neither."""
    from compactd.hosts.discovery import kind_of_conversation, latest_conversation
    from compactd.workspace import Workspace

    kind = kind_of_conversation(format_name)
    latest = (latest_conversation(each, format_name, session_id) for each in Workspace.at(cwd).folders())
    if not (found := next(filter(None, latest), None)):
        named = f" with the id '{session_id}'" if session_id else ""
        raise InputError(f"No {kind}{named} was found for {cwd.resolve()}. Name a transcript.")
    which = found.host if session_id else f"latest {found.host}"
    remark(f"Using the {which} conversation in this directory: {found.path}")
    return found.path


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


def latest_session_in(cwd: Path) -> str:
    from compactd.archive.checkpoints import latest_session
    from compactd.archive.database import Database
    from compactd.workspace import Workspace

    workspace = Workspace.at(cwd)
    with Database(workspace).reading() as db:
        session = latest_session(db)
    if session is None:
        raise InputError(
            f"Nothing is archived in {workspace.root}. Run this where the agent works. To search "
            "conversations that were never compacted, use `compactd recall --all`."
        )
    remark(f"Session {session}")
    return session
