"""The commands that search the archive, and that choose what is remembered."""

import shlex
import sys
from typing import Annotated

import typer

from compactd.cli.lookup import ArchivedSession, latest_session_in, whole_id
from compactd.cli.running import HERE, AsJson, Cwd, call
from compactd.cli.terminal import show_result
from compactd.errors import InputError
from compactd.text import Json, local_time, plural

Confirm = Annotated[bool, typer.Option("--confirm", help="Erase what is found. It cannot be undone.")]


def recall(
    query: Annotated[list[str] | None, typer.Argument(help="A question, any other text, or a ref.")] = None,
    ref: Annotated[str | None, typer.Option(help="Read this message in full.")] = None,
    around: Annotated[int, typer.Option(min=0, help="With a ref, also read this many on each side.")] = 0,
    everywhere: Annotated[
        bool, typer.Option("--all", help="Search every conversation of this project, in any host.")
    ] = False,
    since: Annotated[str | None, typer.Option(help="Only messages from this ISO date on.")] = None,
    role: Annotated[str | None, typer.Option(help="Only messages of user, assistant or tool.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most hits to show.")] = None,
    offset: Annotated[int, typer.Option(min=0, help="Hits, or pages of a ref, to skip.")] = 0,
    session: ArchivedSession = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Search the messages that left the context, or read one in full."""
    from compactd.api.archive import RecallResult
    from compactd.api.hits import Wording, page_text

    if bool(query) == bool(ref):
        raise InputError("Give either some text to search for, or --ref")
    params = {
        "query": " ".join(query) if query else None,
        "ref": ref,
        "around": around,
        "scope": "project" if everywhere else "branch",
        "since": since,
        "role": role,
        "limit": limit,
        "offset": offset,
        "sessionId": whole_id(session, cwd) if session or everywhere else latest_session_in(cwd),
    }
    result = call("recall", params, cwd)
    place = ["--all"] if everywhere else ["--session", session] if session else []
    command = shlex.join(["compactd", "recall", *place, *(["--cwd", str(cwd)] if cwd != HERE else [])])
    wording = Wording(
        f"To read a message in full: {command} REF. Add --around 3 for the messages beside it.",
        "There is more: add --offset {}",
    )
    text = page_text(RecallResult.model_validate(result), wording, names_sessions=everywhere)
    show_result(result, text, as_json)


def sessions(
    everywhere: Annotated[
        bool, typer.Option("--all", help="First read the conversations that were never compacted.")
    ] = False,
    projects: Annotated[
        bool, typer.Option("--projects", help="List every project that has an archive instead.")
    ] = False,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """List the archived conversations, the latest first."""
    if projects:
        from compactd.cli.projects import list_projects

        list_projects(as_json)
        return
    result = call("sessions", {"discover": everywhere}, cwd)
    lines = []
    for each in result["sessions"]:
        counts = plural(each["messages"], "message"), plural(each["compactions"], "compaction")
        about = each["sessionId"], each["format"], local_time(each["updated"]), *counts
        lines.append(f"{'  '.join(about)}  {each['sizeBytes'] / 1e3:,.0f} kB\n    {each['opening']}")
    none = (
        "No conversation was found."
        if everywhere
        else "Nothing is archived. To read the hosts' files, add --all."
    )
    show_result(result, "\n".join(lines) or none, as_json)


def pin(
    text: Annotated[list[str] | None, typer.Argument(help="With none, list the pins. - reads stdin.")] = None,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Remove this pin.")] = None,
    session: Annotated[
        str | None, typer.Option("--session", "--session-id", help="By default, the whole project.")
    ] = None,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Keep a text in every summary, or list and remove such texts."""
    result = call("pin", {"text": _given(text), "remove": remove, "sessionId": whole_id(session, cwd)}, cwd)
    show_result(result, _pin_lines(result["pins"]) or "There are no pins.", as_json)


def _pin_lines(pins: list[Json]) -> str:
    labels = (f"{each['id']}  {each['scope']}{', by the agent' * each['byAgent']}  " for each in pins)
    pairs = zip(labels, pins, strict=True)
    return "\n".join(label + each["text"].replace("\n", "\n" + " " * len(label)) for label, each in pairs)


def forget(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="A text to erase, or a ref. - reads stdin.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="A text to erase, even if it looks like a ref.")] = None,
    ref: Annotated[str | None, typer.Option(help="Erase this message.")] = None,
    session: Annotated[
        str | None, typer.Option("--session", "--session-id", help="Erase this conversation.")
    ] = None,
    before: Annotated[str | None, typer.Option(help="Erase the messages from before this ISO date.")] = None,
    project: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Erase the whole archive of a project that is gone.")
    ] = None,
    allow: Annotated[
        bool, typer.Option("--allow", help="Stop erasing the text from later messages.")
    ] = False,
    confirm: Confirm = False,
    cwd: Cwd = HERE,
    as_json: AsJson = False,
) -> None:
    """Erase a text, a message, a conversation or what is old, from every file that compactd wrote."""
    from compactd.conversation.refs import REF

    given = _given(words)
    if sum(each is not None for each in (given, text, ref, session, before, project)) != 1:
        raise InputError("Give exactly one of a text, --ref, --session, --before and --project")
    if project is not None:
        if allow:
            raise InputError("--allow needs a text")
        from compactd.cli.projects import forget_project

        forget_project(project, confirm, as_json)
        return
    subject: Json = {"text": text, "ref": ref, "sessionId": whole_id(session, cwd), "before": before}
    if given is not None:
        subject["ref" if REF.fullmatch(given) else "text"] = given
    result = call("forget", subject | {"confirm": confirm, "allow": allow}, cwd)
    report = result["text"]
    if not confirm and (result["matches"] or (subject["text"] and not allow)):
        aim = "erase it" if result["matches"] else "keep it out of later messages"
        report += f"\nNothing was changed. To {'allow it' if allow else aim}, add --confirm."
    show_result(result, report, as_json)


def _given(words: list[str] | None) -> str | None:
    """Reading stdin keeps a secret out of the shell's history."""
    if words == ["-"]:
        return sys.stdin.read()
    return " ".join(words) if words else None
