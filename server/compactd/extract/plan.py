"""The latest todo list, plan files and loaded skills."""

import re
from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier, indented, ladder
from compactd.extract.base import Event, Extractor
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, head, map_strings, one_line
from compactd.transcript.model import AssistantMessage, Call, HostMessage, Message, Role, Todo, ToolResult

_CHECKBOX = re.compile(r"^[ \t]*(?:[-*]|\d{1,3}[.)]) \[([ xX~>-])\] +(.+)", re.M)
_PLAN_HEADING = re.compile(r"^[#* ]{0,8}Plan:?[* :]{0,4}\r?$", re.M | re.I)
_NUMBERED = re.compile(r"^ {0,2}(\d{1,3})[.)] +(.+)", re.M)
_DONE_MARK = re.compile(r"\[DONE:(\d{1,3})\]", re.I)
_PLAN_NAME = re.compile(
    r"(?:(?:^|[/_.-])(?:plans?|todos?|tasks|roadmap)(?:[_.-][^/]*)?|(?:^|/)plans/[^/]+)\.(?:md|txt)$", re.I
)
_CREATED_ID = re.compile(r"#(\w+)")
_MARKS = {"done": "x", "in_progress": ">", "cancelled": "-", "pending": " "}
_STATUSES = {mark: status for status, mark in _MARKS.items()} | {"X": "done", "~": "in_progress"}
_PROPOSAL = "put to the user"
_KEPT_FILES = 3
_OPENING_CHARS = 600


class Plan(Extractor):
    roles = (Role.ASSISTANT, Role.TOOL, Role.INJECTED)

    def __init__(self) -> None:
        self._todos: tuple[Todo, ...] = ()
        self._todos_turn = 0
        # Path to its text and the ref of its last change, oldest first.
        self._files: dict[str, tuple[str, str]] = {}
        self._skills: dict[str, None] = {}

    def see(self, event: Event) -> None:
        message, before = event.message, self._todos
        if isinstance(message, HostMessage) and message.skill:
            self._skills[message.skill] = None
        if isinstance(message, AssistantMessage):
            self._read_reply(message.text)
        elif event.call and event.call.proposal:
            verdict = "not approved" if event.failed else "approved"
            self._propose(event.call.proposal, verdict, event.ref)
        elif event.call and not event.failed and isinstance(message, ToolResult):
            self._read_todos(event.call, message)
            self._read_files(event.call, message, event.ref)
        if self._todos is not before:
            self._todos_turn = event.turn

    def _propose(self, text: str, verdict: str, ref: str) -> None:
        """It replaces the last proposal, and the file that it was drafted in."""
        drafts = [path for path, (old, _) in self._files.items() if old.strip()[:200] == text.strip()[:200]]
        self._files = {p: file for p, file in self._files.items() if _PROPOSAL not in p and p not in drafts}
        place = drafts[-1].partition(f" ({_PROPOSAL}")[0] if drafts else "the conversation"
        self._files[f"{place} ({_PROPOSAL}, and {verdict})"] = text, ref

    def _read_reply(self, text: str) -> None:
        if " [" in text and len(boxes := _CHECKBOX.findall(text)) >= 2:
            ticked = tuple(Todo(item, _STATUSES[mark], str(n)) for n, (mark, item) in enumerate(boxes, 1))
            # A list that is all done and all new is a report, such as a pull request's, and not the plan.
            known = {todo.text for todo in self._todos}
            if not known or any(todo.status != "done" or todo.text in known for todo in ticked):
                self._todos = ticked
        elif "lan" in text and (heading := _PLAN_HEADING.search(text)):
            listed = _NUMBERED.findall(text, heading.end())
            steps = [Todo(item, "pending", n) for rank, (n, item) in enumerate(listed, 1) if int(n) == rank]
            self._todos = tuple(steps) or self._todos
        for number in _DONE_MARK.findall(text):
            self._change(Todo("", "done", number))

    def _read_todos(self, call: Call, result: ToolResult) -> None:
        listed = call.todos if result.todos is None else result.todos
        if listed is not None:
            self._todos = listed
        for change in call.todo_changes:
            created = _CREATED_ID.search(result.text)
            self._change(change if change.id or not created else change._replace(id=created[1]))

    def _change(self, change: Todo) -> None:
        numbered = [todo if todo.id else todo._replace(id=str(n)) for n, todo in enumerate(self._todos, 1)]
        todos = {todo.id: todo for todo in numbered}
        if old := todos.get(change.id, change if change.text else None):
            todos[change.id] = Todo(
                change.text or old.text, change.status or old.status or "pending", change.id
            )
            self._todos = tuple(todo for todo in todos.values() if todo.status != "deleted")

    def _read_files(self, call: Call, result: Message, ref: str) -> None:
        skills = [path.split("/")[-2] for path in call.reads if path.endswith("/SKILL.md")]
        for skill in filter(None, (*skills, call.skill)):
            self._skills[skill] = None
        for path, old, new in call.changes:
            if not path.endswith((".md", ".txt")):
                continue
            known = next(
                (p for p in self._files if f"/{p}".endswith(f"/{path}") or path.endswith(f"/{p}")), None
            )
            if old is None and (known or _is_plan(path, new)):
                self._keep(known or path, new, ref)
            elif old and known:
                self._keep(known, self._files[known][0].replace(old, new, 1), ref)
        is_whole_read = not call.command and len(call.reads) == 1 and len(call.arguments) == 1
        if is_whole_read and _PLAN_NAME.search(call.reads[0]) and call.reads[0] not in self._files:
            self._keep(call.reads[0], result.text, ref)

    def _keep(self, path: str, text: str, ref: str) -> None:
        self._files.pop(path, None)
        self._files = dict([*self._files.items(), (path, (text, ref))][-_KEPT_FILES:])

    def data(self) -> Json:
        todos = [{"text": todo.text, "status": todo.status, "turn": self._todos_turn} for todo in self._todos]
        files = [{"path": path, "text": text, "ref": ref} for path, (text, ref) in self._files.items()]
        return map_strings({"todos": todos, "files": files, "skills": list(self._skills)}, redact)

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        for index, todo in enumerate(data["todos"]):
            worth = 4 if todo["status"] in ("done", "cancelled") else 5
            yield from ladder(
                ("todos", index), todo, [(160, Tier.ESSENTIAL, worth), (2_000, Tier.USEFUL, worth)]
            )
        yield from (
            Step(("skills", index), skill, Tier.ESSENTIAL, 3) for index, skill in enumerate(data["skills"])
        )
        for index, file in enumerate(data["files"]):
            yield from _file_steps(("files", index), file, age=len(data["files"]) - 1 - index)

    def line(self, path: EntryPath, value: Json) -> str:
        if path[0] == "todos":
            status = " (in progress)" if value["status"] == "in_progress" else ""
            return f"- [{_MARKS.get(value['status'], ' ')}] {one_line(value['text'])}{status}"
        if path[0] == "files":
            part = f" (its {value['shown']} only)" if "shown" in value else ""
            return indented(f"Plan in {value['path']}{part}:\n{value['text']}")
        return f"Skill that was loaded: {one_line(value)}"

    def markdown(self, data: Json) -> str:
        blocks = [self.lines((key,), data[key]) for key in ("todos", "files", "skills")]
        if data["todos"]:
            blocks[0] = f"Todo list, as last updated in [{data['todos'][0]['turn']}]:\n{blocks[0]}"
        return "\n\n".join(filter(None, blocks))


def _file_steps(path: EntryPath, file: Json, age: int) -> Iterator[Step]:
    text, tier = file["text"], Tier.DETAIL if age else Tier.USEFUL
    title = head(text.strip().partition("\n")[0], 100)
    yield Step(path, file | {"text": title, "shown": "title"}, Tier.ESSENTIAL, 3)
    if len(text) > 4 * _OPENING_CHARS:
        boxes = list(_CHECKBOX.finditer(text))
        left = [box[0].strip() for box in boxes if _STATUSES[box[1]] != "done"]
        if boxes:
            items = "\n".join([title, f"({len(boxes) - len(left)} of {len(boxes)} items are ticked)", *left])
            yield Step(
                path, file | {"text": head(items, 8 * _OPENING_CHARS), "shown": "open items"}, tier, 2 - age
            )
        else:
            yield Step(path, file | {"text": head(text, 3 * _OPENING_CHARS), "shown": "start"}, tier, 2 - age)
    yield Step(path, file, tier if len(text) <= 6_000 else Tier.DETAIL, 1 - age)


def _is_plan(path: str, text: str) -> bool:
    title = text[:200].lstrip().partition("\n")[0]
    return (
        bool(_PLAN_NAME.search(path) or re.search(r"\bplan\b", title, re.I))
        or len(_CHECKBOX.findall(text)) >= 3
    )
