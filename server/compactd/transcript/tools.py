"""Hosts' tools, mapped to kinds and to what each call touches."""

import re
import shlex
from typing import Any

from compactd.transcript.loose import as_list, as_mapping, as_text, first_text
from compactd.transcript.model import Call, Change, Kind, Todo
from compactd.transcript.shell import parse_script, within

_KINDS = {
    name: kind
    for kind, names in {
        Kind.READ: "read read_file view",
        Kind.WRITE: "write write_file create_file",
        Kind.EDIT: "edit edit_file multiedit notebookedit apply_patch patch",
        Kind.SHELL: "bash powershell shell shell_command exec_command run_command",
        Kind.SEARCH: "grep glob find ls list search",
        Kind.TODO: "todo todowrite todo_write write_todos update_plan",
    }.items()
    for name in names.split()
}
_STATUSES = {"completed": "done", "complete": "done", "in-progress": "in_progress", "canceled": "cancelled"}
_PATCH_FILE = re.compile(r"^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+?)\r?$", re.M)
# Redirecting output here is how agents take notes, not how they change a project.
_SCRATCH = ("/tmp/", "/var/folders/", "/private/tmp/")


def describe_call(call_id: str, name: str, arguments: dict[str, Any]) -> Call:
    call = Call(call_id, name, _KINDS.get(name.lower(), Kind.OTHER), arguments)
    path = first_text(arguments, "path", "file_path", "filePath", "notebook_path")
    if call.kind is Kind.SHELL:
        _describe_command(call)
    elif call.kind is Kind.TODO:
        call.todos = read_todos(arguments.get("todos", arguments.get("plan")))
    elif call.kind is Kind.EDIT and not path:
        _describe_patch(call, first_text(arguments, "input", "patch", "patchText"))
    elif call.kind is Kind.EDIT:
        edits = [as_mapping(edit) for edit in as_list(arguments.get("edits"))] or [arguments]
        call.writes, call.changes = (path,), tuple(_replacement(path, edit) for edit in edits)
    elif call.kind is Kind.WRITE and path:
        call.writes, call.changes = (
            (path,),
            (Change(path, None, first_text(arguments, "content", "file_text")),),
        )
    elif call.kind is Kind.READ and path:
        call.reads = (path,)
    return call


def read_todos(items: object) -> tuple[Todo, ...] | None:
    if not isinstance(items, list):
        return None
    todos = []
    for item in map(as_mapping, items):
        status = as_text(item.get("status")) or ("done" if item.get("done") else "pending")
        if text := first_text(item, "text", "content", "step", "subject", "title"):
            todos.append(Todo(text, _STATUSES.get(status, status)))
    return tuple(todos)


def _replacement(path: str, edit: dict[str, Any]) -> Change:
    old = first_text(edit, "oldText", "old_string", "oldString", "old_str")
    return Change(path, old, first_text(edit, "newText", "new_string", "newString", "new_str", "new_source"))


def _describe_command(call: Call) -> None:
    command = call.arguments.get("command", call.arguments.get("cmd"))
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    call.command = as_text(command).strip()
    call.directory = first_text(call.arguments, "workdir", "cwd")
    call.background = call.arguments.get("run_in_background") is True
    script = parse_script(call.command)
    if "*** Begin Patch" in call.command and any(step.words[0] == "apply_patch" for step in script.steps):
        _describe_patch(call, call.command)
        return
    call.reads = tuple(within(call.directory, path) for path in script.reads if not path.startswith(_SCRATCH))
    call.writes = tuple(
        within(call.directory, path) for path in script.writes if not path.startswith(_SCRATCH)
    )
    if script.has_heredoc and len(call.writes) == 1:
        call.changes = (Change(call.writes[0], "", call.command),)


def _describe_patch(call: Call, patch: str) -> None:
    _, *pieces = _PATCH_FILE.split(patch)
    changes = []
    for action, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        for hunk in re.split(r"^@@.*", body, flags=re.M):
            lines = hunk.split("\n")
            old = "\n".join(line[1:] for line in lines if line.startswith((" ", "-")))
            new = "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))
            changes.append(Change(path, None if action == "Add" else old, new))
    call.writes, call.changes = tuple(dict.fromkeys(change.path for change in changes)), tuple(changes)
