"""`now`: the task, the last steps, and the state of the working tree.

It is read beside the messages that stay, so it leaves out what those show.
"""

from collections.abc import Iterator
from itertools import groupby

from compactd.summary.facts.calls import unanswered
from compactd.summary.facts.model import Run, Said
from compactd.summary.facts.passages import passages_of
from compactd.summary.facts.prose import sentences_of
from compactd.summary.facts.speech import is_bare
from compactd.summary.fitting.view import EntryPath, Step, Tier, indented
from compactd.summary.importance import Importance
from compactd.summary.sections.base import FactView, Viewpoint
from compactd.summary.sections.evidence import call_text, step_text
from compactd.summary.sections.excerpts import excerpts, joined
from compactd.summary.sections.lengths import task_steps
from compactd.summary.sections.plan import todo_entries, todo_line
from compactd.summary.sections.ranking import Line, ranked
from compactd.summary.sections.state import state_lines
from compactd.summary.sections.user_messages import (
    TASK_HEADING,
    entry_of,
    request_line,
    unrepeated,
)
from compactd.text import Json, head, one_line

_HEADINGS = {
    "request": TASK_HEADING,
    "steps": "Last steps, oldest first:",
    "failing": "Commands whose latest run failed:",
    "checks": "Latest runs of commands that were run more than once:",
    "running": "Started in the background:",
}
_STEPS_UNDER_WAY, _STEPS_BEFORE_REPLY, _REMARKS, _ESSENTIAL_STEPS, _RUNS = 7, 3, 3, 3, 4
# The last reply is essential, useful and detail up to these sizes.
_REPLY_CHARS = (400, 1_400, 3_000)
_REMARK_CHARS = 420
# A todo list that so many requests have passed by is no longer the agent's plan.
_REQUESTS_PAST_TODOS = 2


class Now(FactView):
    gives_way = True

    def data(self) -> Json:
        viewpoint, facts = self.viewpoint, self.viewpoint.facts
        runs = [
            run
            for key, run in facts.runs.items()
            if viewpoint.latest.runs.get(key, run).position == run.position
        ]
        return {
            "request": [entry_of(request) for request in viewpoint.task],
            "steps": [*self._step_entries()],
            "reply": self._reply_entries(),
            "failing": self._run_entries([run for run in runs if run.failed]),
            "checks": self._run_entries([run for run in runs if run.runs > 1 and not run.failed]),
            "running": self._run_entries([run for run in runs if run.job]),
            "todos": self._todos(),
            "state": [*state_lines(viewpoint)],
        }

    def shown(self, data: Json) -> Json:
        viewpoint = self.viewpoint
        data = data | {"request": [unrepeated(entry, viewpoint) for entry in data["request"]]}
        if "commands" in viewpoint.sections:
            data |= {"failing": [], "checks": [], "running": []}
        # Part of either would pass for all of it, and neither is left to a summary that has not been seen.
        for key in ("request", "todos"):
            if all(viewpoint.host_tells(entry["text"], entry["turn"]) for entry in data[key]):
                data[key] = []
        return data

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        for index, entry in enumerate(data["request"]):
            yield from task_steps(("request", index), entry, 20 + index / 10, self.viewpoint.is_task_told)
        for age, (index, entry) in enumerate(reversed([*enumerate(data["steps"])])):
            # No other section repeats a call that is among these.
            tier = Tier.ESSENTIAL if age < _ESSENTIAL_STEPS or "isCall" in entry else Tier.USEFUL
            yield Step(("steps", index), entry, tier, 8 - age, is_optional="isCall" not in entry)
        chars = 0
        for index, entry in sorted(enumerate(data["reply"]), key=lambda pair: pair[1]["rank"]):
            tier, chars = Tier(sum(chars >= size for size in _REPLY_CHARS)), chars + len(entry["text"])
            yield Step(("reply", index), entry, tier, 8 - entry["rank"], is_optional=True)
        for key in ("failing", "checks", "running"):
            for index, entry in enumerate(data[key]):
                yield Step((key, index), entry, Tier.ESSENTIAL, 5 + index / 10)
        for index, todo in enumerate(data["todos"]):
            is_open = todo["status"] not in ("done", "cancelled")
            yield Step(("todos", index), todo, Tier.ESSENTIAL if is_open else Tier.USEFUL, 1 + 5 * is_open)
        for index, line in enumerate(data["state"]):
            yield Step(("state", index), line, Tier.ESSENTIAL, 7.5 - index, is_optional=True)

    def line(self, path: EntryPath, value: Json) -> str:
        match path[0]:
            case "request":
                return request_line(value)
            case "todos":
                return todo_line(value)
            case "state":
                return indented(value)
        return f"- {indented(value['text'])}"

    def group_name(self, key: str) -> str:
        return _HEADINGS.get(key, "")

    def markdown(self, data: Json) -> str:
        blocks = []
        for key, entries in data.items():
            if key == "reply" and entries:
                first = entries[0]
                blocks.append(
                    f"The assistant's last reply, after [{first['turn']}] ({first['ref']}): {joined(entries)}"
                )
            elif entries:
                todos = f"Todo list, not updated since [{entries[0]['turn']}]:" if key == "todos" else ""
                blocks += [_HEADINGS.get(key, todos), self.lines((key,), entries)]
        return "\n".join(filter(None, blocks))

    def _run_entries(self, runs: list[Run]) -> list[Json]:
        return [
            {"text": f"[{run.turn}] {step_text(run, self.viewpoint.paths)}", "ref": run.ref}
            for run in runs[-_RUNS:]
        ]

    def _step_entries(self) -> Iterator[Json]:
        paths = self.viewpoint.paths
        for (verb, turn), run in groupby(
            last_steps(self.viewpoint), key=lambda each: (_file_verb(each), each.turn)
        ):
            same = list(run)
            if verb:
                names = dict.fromkeys(
                    paths.short(path) for step in same if isinstance(step, Run) for path in step.paths
                )
                yield {"text": f"[{turn}] {verb} {', '.join(names)}", "ref": same[-1].ref}
                continue
            for step in same:
                if isinstance(step, Said):
                    text = f"Said: {_ending(step.text)}"
                elif step.paths and not step.outcome:
                    text = call_text(step, paths)
                else:
                    text = step_text(step, paths)
                is_call = isinstance(step, Run) and step.nature in ("run", "action")
                yield {"text": f"[{turn}] {text}", "ref": step.ref} | ({"isCall": True} if is_call else {})

    def _reply_entries(self) -> list[Json]:
        if not (reply := last_reply(self.viewpoint)):
            return []
        found = excerpts(reply._replace(passages=passages_of(reply.text, is_past=False)), "", 1)
        # The user's answer may pick from a list, so an item that opens with its number counts for more.
        lines = [
            Line(each.passage.text, each.weight * (2 if each.passage.text[0].isdigit() or not n else 1), 0)
            for n, each in enumerate(found)
        ]
        order = ranked(lines, _REPLY_CHARS[0 if self.viewpoint.notes.tell_the_story else -1])
        return [
            found[index].entry(rank)
            for index, rank in sorted((index, rank) for rank, index in enumerate(order))
        ]

    def _todos(self) -> list[Json]:
        todos, latest = self.viewpoint.facts.todos, self.viewpoint.latest
        if (
            not todos
            or latest.todos != todos
            or all(each.status in ("done", "cancelled") for each in todos.items)
        ):
            return []
        since = [each for each in latest.requests[todos.turn :] if not (each.is_answer or is_bare(each.text))]
        return todo_entries(todos) if len(since) < (1 if todos.is_informal else _REQUESTS_PAST_TODOS) else []


def last_reply(viewpoint: Viewpoint) -> Said | None:
    """The assistant's reply, if it has done nothing since, and the user speaks next."""
    facts, latest = viewpoint.facts, viewpoint.latest
    reply = next((each for each in reversed(facts.replies) if not each.source), None)
    if not reply or viewpoint.is_past or viewpoint.is_supplement:
        return None
    if any(each and each[-1].position > reply.position for each in (facts.last_steps, facts.remarks)):
        return None
    return reply if not viewpoint.has_tail or latest.events.turn > facts.events.turn else None


def last_steps(viewpoint: Viewpoint) -> list[Run | Said]:
    facts = viewpoint.facts
    if viewpoint.has_tail or viewpoint.is_past or viewpoint.is_supplement:
        return []
    turn = max(
        (each[-1].turn for each in (facts.last_steps, facts.replies, facts.remarks) if each), default=0
    )
    steps = [step for step in facts.last_steps if step.turn == turn]
    waiting = [step for step in unanswered(facts, facts) if step.turn >= turn]
    if last_reply(viewpoint):
        # The reply speaks for the looks. What commands printed is evidence for it or against it.
        steps = [step for step in steps if step.nature in ("run", "action", "file") or _is_status(step)]
        return [*sorted([*steps[-_STEPS_BEFORE_REPLY:], *waiting])]
    remarks = [each for each in facts.remarks[-_REMARKS:] if each.turn == turn]
    steps = steps[-_STEPS_UNDER_WAY:]
    start = steps[0].position - 2 if len(steps) == _STEPS_UNDER_WAY else 0
    # Words from before the first step shown would seem to lead straight to it.
    remarks = [each for each in remarks if each.position >= start]
    return sorted([*remarks, *steps, *waiting[-_STEPS_UNDER_WAY:]], key=lambda each: each.position)


def _is_status(step: Run) -> bool:
    return "git status" in step.call


def _file_verb(step: Run | Said) -> str:
    """Of a plain read or edit, whose result says nothing."""
    if isinstance(step, Said) or step.outcome or not step.paths:
        return ""
    return "Edited" if step.nature == "file" else "Read"


def _ending(text: str) -> str:
    """What the assistant meant to do next comes last."""
    sentences, kept = sentences_of(one_line(text[-4 * _REMARK_CHARS :])), list[str]()
    while sentences and (not kept or len(sentences[-1]) + sum(map(len, kept)) <= _REMARK_CHARS):
        kept.insert(0, sentences.pop())
    return "… " * bool(sentences) + head(" ".join(kept), 2 * _REMARK_CHARS)
