"""The commands that show a conversation, steer what it keeps, and hand it on."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from compactd.cli.compact import SkipLlm, SpecName
from compactd.cli.lookup import Format, Session, Transcript, conversation_params
from compactd.cli.running import HERE, AsJson, BaseUrl, ContextWindow, Cwd, ModelName, call, model_options
from compactd.cli.terminal import remark, show_result
from compactd.errors import InputError, Warnings
from compactd.text import Json


def handoff(
    transcript: Transcript = None,
    focus: Annotated[str | None, typer.Option(help="What the note should dwell on.")] = None,
    budget: Annotated[int | None, typer.Option(min=1, help="Tokens for the summary.")] = None,
    spec: SpecName = None,
    skip_llm: SkipLlm = False,
    model: ModelName = None,
    base_url: BaseUrl = None,
    context_window: ContextWindow = None,
    format_name: Format = None,
    session: Session = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Archive a conversation, and print a note from which any other agent can carry it on."""
    from compactd.hosts.setup.launch import recall_command
    from compactd.workspace import Workspace

    root = Workspace.at(cwd).root
    # The note's last line names the session, so that must be known before the note is made.
    path, session = (
        _named(transcript, format_name, session) if transcript else _found(cwd, format_name, session)
    )
    params: Json = {
        "transcriptPath": path and str(path),
        "messages": None if path else [],
        "format": format_name,
        "sessionId": session,
        "keepRecentTokens": 0,
        "spec": spec,
        "budget": budget,
        "focus": focus,
        "skipLlm": skip_llm,
        "handoff": True,
    }
    options = {} if skip_llm else model_options(model, base_url, context_window)
    result = call("compact", params, cwd, options | {"recallHint": recall_command(session, root)})
    show_result(result, result["note"], as_json)


def _named(transcript: Path, format_name: str | None, session: str | None) -> tuple[Path | None, str]:
    from compactd.hosts.load import load_file
    from compactd.text import well_formed

    read = load_file(path := transcript.absolute(), format_name, Warnings())
    if not any(not record.is_preamble and not record.unseen and record.messages for record in read.records):
        raise InputError(f"{path}: holds no conversation to hand off")
    made_up = f"{path.stem}-{read.records[-1].identity.digest:x}"[:80]
    return path, session or well_formed(read.session_id or made_up)


def _found(cwd: Path, format_name: str | None, session: str | None) -> tuple[Path | None, str]:
    from compactd.archive.archive import Archive
    from compactd.continuity.conversations import conversation_to_continue
    from compactd.hosts.discovery import sessions_in_environment
    from compactd.workspace import Workspace

    archive = Archive(Workspace.at(cwd))
    find = functools.partial(
        conversation_to_continue,
        session,
        database=archive.database,
        sieve=archive.sieve(),
        format_name=format_name,
    )
    try:
        told = find(sessions_in_environment())
    except InputError:
        # With no other to be meant, an agent is handing off its own.
        told = find(())
    remark(f"Handing off {told.label}")
    return told.conversation.path, told.conversation.session_id


def context(
    transcript: Transcript = None,
    context_window: ContextWindow = None,
    format_name: Format = None,
    session: Session = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Show what fills a conversation's context, and what its last compaction dropped. It changes nothing."""
    params = conversation_params(transcript, format_name, session, cwd)
    result = call("context", params | {"contextWindow": context_window}, cwd)
    show_result(result, result["text"], as_json)


def kept(
    transcript: Transcript = None, session: Session = None, cwd: Cwd = HERE, as_json: AsJson = False
) -> None:
    """Show a conversation's summary, standing instructions and pins."""
    from compactd.continuity import reports

    result = call("kept", conversation_params(transcript, None, session, cwd), cwd)
    show_result(result, reports.kept(result, "compactd "), as_json)


def _typed(name: str, description: str) -> Callable[..., None]:
    """A command of the hosts, for those that cannot be given commands."""

    def command(
        instruction: Annotated[str, typer.Argument(metavar="ID", help="As `compactd kept` lists it.")],
        transcript: Transcript = None,
        session: Session = None,
        cwd: Cwd = HERE,
    ) -> None:
        params = conversation_params(transcript, None, session, cwd) | {"name": name, "args": instruction}
        result = call("command", params, cwd)
        show_result(result, result["text"])

    command.__name__, command.__doc__ = name, description
    return command


drop = _typed("drop", "End a standing instruction: no later summary of its conversation holds it.")
promote = _typed("promote", "Make a standing instruction a pin of the whole project.")
