"""`plan`: the latest todo list, plan documents and loaded skills."""

from collections.abc import Iterator

from compactd.summary.facts.model import TodoList
from compactd.summary.facts.plans import CHECKBOX, STATUSES, UNMARKED
from compactd.summary.fitting.view import EntryPath, Step, Tier, indented
from compactd.summary.importance import Importance
from compactd.summary.sections.base import FactView
from compactd.text import Json, head, one_line

_OPENING_CHARS, _TODO_CHARS = 600, 240
_MARKS = {"done": "x", "in_progress": ">", "cancelled": "-"}


def todo_entries(todos: TodoList) -> list[Json]:
    return [{"text": todo.text, "status": todo.status, "turn": todos.turn} for todo in todos.items]


def todo_line(todo: Json) -> str:
    box = "" if todo["status"] == UNMARKED else f"[{_MARKS.get(todo['status'], ' ')}] "
    line = f"- {box}{head(one_line(todo['text']), _TODO_CHARS)}"
    return line + {"in_progress": " (in progress)", "cancelled": " (cancelled)"}.get(todo["status"], "")


class Plan(FactView):
    repeated_by = ("now", "story")

    def data(self) -> Json:
        facts, relative = self.viewpoint.facts, self.viewpoint.paths.relative
        return {
            "todos": todo_entries(facts.todos) if facts.todos else [],
            "files": [
                {"path": relative(path), "text": each.text, "ref": each.ref}
                for path, each in facts.plans.items()
            ],
            "skills": [*facts.skills],
        }

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        for index, todo in enumerate(data["todos"]):
            worth = 4 if todo["status"] in ("done", "cancelled") else 5
            yield Step(("todos", index), todo | {"text": head(todo["text"], 160)}, Tier.ESSENTIAL, worth)
            if head(todo["text"], 160) != todo["text"]:
                yield Step(("todos", index), todo, Tier.USEFUL, worth)
        yield from (
            Step(("skills", index), skill, Tier.ESSENTIAL, 3) for index, skill in enumerate(data["skills"])
        )
        for index, file in enumerate(data["files"]):
            yield from _file_steps(("files", index), file, age=len(data["files"]) - 1 - index)

    def line(self, path: EntryPath, value: Json) -> str:
        if path[0] == "todos":
            return todo_line(value)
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
        boxes = list(CHECKBOX.finditer(text))
        left = [box[0].strip() for box in boxes if STATUSES[box[1]] != "done"]
        if boxes:
            items = "\n".join([title, f"({len(boxes) - len(left)} of {len(boxes)} items are ticked)", *left])
            yield Step(
                path, file | {"text": head(items, 8 * _OPENING_CHARS), "shown": "open items"}, tier, 2 - age
            )
        else:
            yield Step(path, file | {"text": head(text, 3 * _OPENING_CHARS), "shown": "start"}, tier, 2 - age)
    yield Step(path, file, tier if len(text) <= 6_000 else Tier.DETAIL, 1 - age)
