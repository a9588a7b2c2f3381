"""`sessions --projects` and `forget --project`. No method offers these, since projects stay apart."""

from compactd.archive.projects import ArchivedProject, all_projects, erase, gone_project
from compactd.cli.terminal import say, show_json
from compactd.text import Json, local_time, plural


def list_projects(as_json: bool) -> None:
    projects = all_projects()
    if as_json:
        show_json({"projects": [*map(_as_json, projects)]})
        return
    say("\n".join(map(_line, projects)) or "Nothing is archived.")
    if any(project.is_gone for project in projects):
        say("To erase one that is gone: compactd forget --project FOLDER")


def forget_project(name: str, confirm: bool, as_json: bool) -> None:
    project = gone_project(name)
    if confirm:
        erase(project)
    if as_json:
        show_json(_as_json(project) | {"removed": confirm})
    elif confirm:
        say(f"Erased the archive of {project.folder or project.archive.name}.")
    else:
        say(_line(project))
        say(
            "If the project was only moved, or is on a disk that is not mounted, it still needs this archive."
        )
        say("Nothing was changed. To erase it, add --confirm.")


def _line(project: ArchivedProject) -> str:
    held = "unreadable" if project.sessions is None else plural(project.sessions, "conversation")
    folder = f"{project.folder or 'An unknown folder'}{' (gone)' * project.is_gone}"
    size = f"{project.bytes / 1e3:,.0f} kB"
    return f"{folder}  {local_time(project.updated)}  {held}  {size}\n    {project.archive}"


def _as_json(project: ArchivedProject) -> Json:
    return {
        "folder": project.folder and str(project.folder),
        "gone": project.is_gone,
        "archive": str(project.archive),
        "sessions": project.sessions,
        "sizeBytes": project.bytes,
        "updated": project.updated,
    }
