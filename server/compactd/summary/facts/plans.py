"""The todo list, plan documents and loaded skills."""

import re

from compactd.conversation.model import Call, HostMessage, Todo, ToolResult
from compactd.patterns import lazy_pattern
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, Said, TodoList, put
from compactd.summary.facts.speech import start_of

CHECKBOX = lazy_pattern(r"^[ \t]*(?:[-*]|\d{1,3}[.)]) \[([ xX~>-])\] +(.+)", re.M)
STATUSES = {
    "x": "done",
    "X": "done",
    ">": "in_progress",
    "~": "in_progress",
    "-": "cancelled",
    " ": "pending",
}
# The status of a step in a numbered plan, which may well have been done.
UNMARKED = "unmarked"
# The key of a plan that was put to the user through a tool, and is in no file.
PROPOSAL = "the conversation"
READ = "read"
PLAN_TITLE = lazy_pattern(r"[#*<].{0,60}(?<![a-z])plan(?![a-z])|Plan:", re.I)
_PLAN_HEADING = lazy_pattern(r"^[#* ]{0,8}Plan:?[* :]{0,4}\r?$", re.M)
_NUMBERED = lazy_pattern(r"^ {0,2}(\d{1,3})[.)] +(.+)", re.M)
_DONE_MARK = lazy_pattern(r"\[DONE:(\d{1,3})\]")
_PLAN_NAME = lazy_pattern(
    r"(?:(?:^|[/_.-])(?:plans?|todos?|tasks)(?:[_.-][^/]*)?|(?:^|/)plans/[^/]+)\.(?:md|txt)$", re.I
)
_LINE_NUMBER = lazy_pattern(r"^ *\d+(?:[\t→]|: |\| )", re.M)
_CREATED_ID = lazy_pattern(r"#(\w+)")
_MOST_PLANS, _MOST_SKILLS, _PLAN_CHARS, _SKILL_CHARS = 3, 20, 60_000, 6_000


def see_skill(facts: Facts, event: Event) -> None:
    if isinstance(event.message, HostMessage) and event.message.skill:
        _add_skill(facts, event, event.message.skill)


def see_reply(facts: Facts, event: Event) -> None:
    text = event.message.text
    if event.message.agent or not text:
        return
    if "[ ] " in text and len(boxes := CHECKBOX.findall(text)) >= 2 and "est plan" not in text:
        items = (Todo(item, STATUSES[mark], str(n)) for n, (mark, item) in enumerate(boxes, 1))
        facts.todos = TodoList(event.turn, tuple(items), is_informal=True)
    elif "Plan" in text and (heading := _PLAN_HEADING.search(text)):
        listed = enumerate(_NUMBERED.findall(text, heading.end()), 1)
        if steps := tuple(Todo(item, UNMARKED, n) for rank, (n, item) in listed if int(n) == rank):
            facts.todos = TodoList(event.turn, steps, is_informal=True)
    for number in _DONE_MARK.findall(text) if "[DONE" in text else ():
        _change(facts, event, Todo("", "done", number))


def see_result(facts: Facts, event: Event) -> None:
    call, result = event.call, event.message
    assert isinstance(result, ToolResult)
    if not call or result.agent:
        return
    if call.proposal:
        _propose(facts, event, call.proposal)
    elif not event.failed:
        if (listed := call.todos if result.todos is None else result.todos) is not None:
            facts.todos = TodoList(event.turn, listed, is_informal=False)
        for change in call.todo_changes:
            created = _CREATED_ID.search(result.text)
            _change(facts, event, change if change.id or not created else change._replace(id=created[1]))
        if call.skill or call.reads or call.writes:
            _see_files(facts, event, call)


def _add_skill(facts: Facts, event: Event, name: str) -> None:
    put(
        facts.skills, name, Said(*event.where, start_of(event.message.text, _SKILL_CHARS), name), _MOST_SKILLS
    )


def _change(facts: Facts, event: Event, change: Todo) -> None:
    earlier = enumerate(facts.todos.items if facts.todos else (), 1)
    todos = {todo.id or str(n): todo._replace(id=todo.id or str(n)) for n, todo in earlier}
    if old := todos.get(change.id, change if change.text else None):
        todos[change.id] = Todo(change.text or old.text, change.status or old.status or "pending", change.id)
        items = tuple(todo for todo in todos.values() if todo.status != "deleted")
        facts.todos = TodoList(event.turn, items, is_informal=False)


def _propose(facts: Facts, event: Event, text: str) -> None:
    """It takes the place of the file that it was drafted in."""
    drafts = (path for path, plan in facts.plans.items() if plan.text.strip()[:200] == text.strip()[:200])
    verdict = "proposed and not approved" if event.failed else "proposed and approved"
    put(
        facts.plans,
        next(drafts, PROPOSAL),
        Said(*event.where, start_of(text, _PLAN_CHARS), verdict),
        _MOST_PLANS,
    )


def _see_files(facts: Facts, event: Event, call: Call) -> None:
    for name in (call.skill, *(path.split("/")[-2] for path in call.reads if path.endswith("/SKILL.md"))):
        if name:
            _add_skill(facts, event, name)
    for path, old, new in call.changes:
        known = facts.plans.get(path)
        if old is None and path.endswith((".md", ".txt")) and (known or _is_plan(path, new)):
            put(facts.plans, path, Said(*event.where, start_of(new, _PLAN_CHARS), "written"), _MOST_PLANS)
        elif old and known:
            # A file that was only read becomes the agent's plan once it ticks a box there.
            way = READ if known.source == READ and not CHECKBOX.search(new) else "edited"
            plan = Said(*event.where, known.text.replace(old, new, 1), way)
            put(facts.plans, path, known._replace(text=plan.text) if way == READ else plan)
    for path in call.removes:
        facts.plans.pop(path, None)
    is_whole_read = not call.command and len(call.reads) == 1 and len(call.arguments) == 1
    if is_whole_read and call.reads[0] not in facts.plans and _PLAN_NAME.search(call.reads[0]):
        text = _LINE_NUMBER.sub("", start_of(event.message.text, _PLAN_CHARS))
        put(facts.plans, call.reads[0], Said(*event.where, text, READ), _MOST_PLANS)


def _is_plan(path: str, text: str) -> bool:
    return bool(_PLAN_NAME.search(path) or PLAN_TITLE.match(text)) or len(CHECKBOX.findall(text)) >= 3
