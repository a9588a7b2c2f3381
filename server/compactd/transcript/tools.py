"""Hosts' tools, mapped to kinds and to what each call touches."""

import re
import shlex
from typing import Any

from compactd.transcript.loose import as_int, as_list, as_mapping, as_text, first_text
from compactd.transcript.model import Call, Change, Kind, Todo
from compactd.transcript.shell import parse_script, within

_KINDS = {
    name: kind
    for kind, names in {
        Kind.READ: "read read_file view",
        Kind.WRITE: "write write_file create_file",
        Kind.EDIT: "edit edit_file multiedit notebookedit apply_patch patch str_replace",
        Kind.SHELL: "bash powershell shell shell_command exec_command run_command local_shell container.exec "
        "execute execute_bash run_shell_command bash_code_execution",
        Kind.SEARCH: "grep glob find ls list search list_dir grep_files",
        Kind.TODO: "todo todowrite todo_write write_todos update_plan taskcreate taskupdate",
    }.items()
    for name in names.split()
}
# Anthropic's text editor tool, under its names old and new, does the work of three.
_EDITORS = ("str_replace_editor", "str_replace_based_edit_tool", "text_editor_code_execution")
_EDITOR_KINDS = {"view": Kind.READ, "create": Kind.WRITE}
# The tools that fetch a running command's output, and their name for its id.
_POLLS = {"write_stdin": "session_id", "TaskOutput": "task_id", "BashOutput": "bash_id"}
_STATUSES = {"completed": "done", "complete": "done", "in-progress": "in_progress", "canceled": "cancelled"}
_PATCH_FILE = re.compile(r"^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+?)\r?$", re.M)
_DIFF_FILE = re.compile(r"^--- (?:a/)?([^\t\n]++).*+\n\+\+\+ (?:b/)?([^\t\n]+)", re.M)
# Redirecting output here is how agents take notes, not how they change a project.
_SCRATCH = ("/tmp/", "/var/folders/", "/private/tmp/")


def describe_call(call_id: str, name: str, arguments: dict[str, Any]) -> Call:
    call = Call(call_id, name, _KINDS.get(name.lower(), Kind.OTHER), arguments)
    if name in _EDITORS:
        call.kind = _EDITOR_KINDS.get(as_text(arguments.get("command")), Kind.EDIT)
    path = first_text(arguments, "path", "file_path", "filePath", "notebook_path")
    if call.kind is Kind.SHELL:
        _describe_command(call)
    elif call.kind is Kind.TODO:
        _describe_todos(call)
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
    elif name == "ExitPlanMode":
        call.proposal = as_text(arguments.get("plan"))
    elif name in _POLLS and not arguments.get("chars"):
        call.job = _as_id(arguments.get(_POLLS[name]))
    elif name.lower() == "skill":
        call.skill = first_text(arguments, "skill", "name", "command")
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


def _describe_todos(call: Call) -> None:
    arguments = call.arguments
    if call.name not in ("TaskCreate", "TaskUpdate"):
        call.todos = read_todos(arguments.get("todos", arguments.get("plan")))
        return
    # A new task's id is in the result.
    task_id = _as_id(arguments.get("taskId"))
    status = as_text(arguments.get("status"))
    call.todo_changes = (Todo(as_text(arguments.get("subject")), _STATUSES.get(status, status), task_id),)


def _as_id(value: object) -> str:
    return as_text(value) or str(as_int(value) or "")


def _replacement(path: str, edit: dict[str, Any]) -> Change:
    old = first_text(edit, "oldText", "old_string", "oldString", "old_str")
    new = first_text(edit, "newText", "new_string", "newString", "new_str", "new_source", "insert_text")
    return Change(path, old, new)


def _describe_command(call: Call) -> None:
    command = call.arguments.get("command", call.arguments.get("cmd"))
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
        if len(words) == 2 and words[0] == "apply_patch":
            command = f"apply_patch <<'EOF'\n{words[1]}\nEOF"
    call.command = as_text(command).strip()
    call.directory = first_text(call.arguments, "workdir", "cwd", "working_directory")
    call.background = call.arguments.get("run_in_background") is True
    script = call.script = parse_script(call.command)
    if "*** Begin Patch" in call.command and any(step.words[0] == "apply_patch" for step in script.steps):
        _describe_patch(call, call.command, script.directory)
        return
    writes = script.writes
    if script.has_heredoc and any(
        s.words[0] == "patch" or s.words[:2] == ("git", "apply") for s in script.steps
    ):
        patched = (old if new == "/dev/null" else new for old, new in _DIFF_FILE.findall(call.command))
        writes += tuple(within(script.directory, path.strip()) for path in patched)
    call.reads = tuple(within(call.directory, path) for path in script.reads if not path.startswith(_SCRATCH))
    call.writes = tuple(within(call.directory, path) for path in writes if not path.startswith(_SCRATCH))
    if script.has_heredoc and len(call.writes) == 1:
        is_whole = len(script.heredocs) == 1 and ">>" not in call.command.partition("\n")[0]
        is_whole &= any(s.words == ("cat",) and s.outputs for s in script.steps) and len(writes) == 1
        call.changes = (Change(call.writes[0], None if is_whole else "", "".join(script.heredocs)),)


def _describe_patch(call: Call, patch: str, entered: str = "") -> None:
    _, *pieces = _PATCH_FILE.split(patch)
    changes = []
    for action, name, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        path = within(call.directory, within(entered, name.strip()))
        for hunk in re.split(r"^@@.*", body, flags=re.M):
            lines = hunk.split("\n")
            old = "\n".join(line[1:] for line in lines if line.startswith((" ", "-")))
            new = "\n".join(line[1:] for line in lines if line.startswith((" ", "+")))
            changes.append(Change(path, None if action == "Add" else old, new))
    call.writes, call.changes = tuple(dict.fromkeys(change.path for change in changes)), tuple(changes)
