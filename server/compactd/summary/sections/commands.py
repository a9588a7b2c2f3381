"""`commands`: each command's latest run, and each call that may have changed something, in time order."""

from collections import Counter
from collections.abc import Iterator

from compactd.patterns import lazy_pattern
from compactd.summary.facts.calls import NO_RESULT, unanswered
from compactd.summary.facts.model import Run
from compactd.summary.facts.outcome import OK, REFUSED
from compactd.summary.fitting.view import EntryPath, Step, Tier, indented
from compactd.summary.importance import Importance
from compactd.summary.sections.base import FactView, Viewpoint
from compactd.summary.sections.evidence import COMMIT, briefer, main_words, says, sequel, step_text
from compactd.summary.sections.now import last_steps
from compactd.summary.sections.state import branch_of
from compactd.text import Json

# The best lines are essential, useful and detail up to these sizes.
_TIER_CHARS = (600, 1_200, 1_600)
_KEPT_COMMANDS, _RECENT_RUNS, _ESSENTIAL_ACTIONS, _HALVING_RUNS = 40, 6, 25, 12
# Among more runs than a few, scripts that ran once and commands that only edit a file are not worth a line.
_FEW_RUNS, _LEAST_WORTH, _OLD_TURNS = 8, 0.5, 1
# Words that make a command likelier to matter later. They never change how it is shown.
_LASTING = lazy_pattern(
    r"\b(?:push|publish|deploy|apply|upgrade|migrate|delete|drop\w*|rm|install|add|remove|merge|create|commit"
    r"|checkout|switch|stash|rebase|reset|revert|tag|\w*kill|restart|POST|PUT|PATCH|DELETE)\b"
)


class Commands(FactView):
    gives_way = True
    is_count_exact = False

    def data(self) -> Json:
        viewpoint, facts = self.viewpoint, self.viewpoint.facts
        steps = sorted([*facts.runs.values(), *facts.actions.values()])
        commits = (COMMIT.match(step.lines[0]) for step in steps if step.lines)
        return {
            "branch": branch_of(viewpoint),
            "directory": facts.directory,
            "jobs": [{"command": step.call, "id": step.job} for step in steps if step.job],
            "commands": [
                {
                    "command": step.call,
                    "directory": step.directory,
                    "outcome": step.outcome or OK,
                    "says": says(step),
                    "runs": step.runs,
                    "ref": step.ref,
                }
                for step in steps
                if step.nature != "chore"
            ][-_KEPT_COMMANDS:],
            "commits": [f"{commit[1]} {commit[2]}" for commit in commits if commit],
        }

    def shown(self, data: Json) -> Json:
        viewpoint = self.viewpoint
        steps = runs_told(viewpoint)
        if data["commands"] != self.data()["commands"]:
            # The extract's `maxEntries` has cut it.
            steps = steps[-len(data["commands"]) :]
        worths, entries = _worths(steps), []
        told = [step for step in steps if len(steps) <= _FEW_RUNS or _is_worth_a_line(step, viewpoint)]
        self.withheld = len(steps) - len(told)
        recent = steps[-_RECENT_RUNS:][0].position if steps else 0
        for step in told:
            is_old = (
                step.position < recent
                and step.nature == "run"
                and step not in viewpoint.facts.actions.values()
            )
            text = f"[{step.turn}] {step_text(briefer(step) if is_old else step, viewpoint.paths)}"
            if not viewpoint.host_tells(f"{step.call} {says(step)}", step.turn):
                is_action = step.nature == "action" or step.outcome == NO_RESULT
                entries.append({"text": text, "worth": worths[step.position], "isAction": is_action})
        return entries

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        if isinstance(data, dict):
            yield from super().steps(data, importance)
            return
        chars = actions = 0
        for index, entry in sorted(enumerate(data), key=lambda pair: -pair[1]["worth"]):
            # Whatever else goes, a refund must not be made twice.
            if entry["isAction"]:
                tier, actions = Tier.ESSENTIAL if actions < _ESSENTIAL_ACTIONS else Tier.USEFUL, actions + 1
            else:
                tier, chars = Tier(sum(chars >= size for size in _TIER_CHARS)), chars + len(entry["text"])
            yield Step((index,), entry, tier, entry["worth"])

    def line(self, path: EntryPath, value: Json) -> str:
        return f"- {indented(value['text'])}"


def runs_told(viewpoint: Viewpoint) -> list[Run]:
    """Less what other sections, git or the messages that stay tell; and less the story's old failures."""
    facts, tree = viewpoint.facts, viewpoint.observations.tree
    runs = [
        run for key, run in facts.runs.items() if viewpoint.latest.runs.get(key, run).position == run.position
    ]
    waiting = [] if viewpoint.is_past else unanswered(facts, viewpoint.latest)
    steps = sorted(
        [*runs, *facts.actions.values(), *(step for step in waiting if step.nature in ("run", "action"))]
    )
    elsewhere = {step.position for step, _ in old_failures(viewpoint)}
    if "now" in viewpoint.sections:
        elsewhere |= {step.position for step in last_steps(viewpoint)}
        hashes = {commit[:7] for commit in tree.commits} if tree else set()
        commits = ((step, COMMIT.match(step.lines[0])) for step in steps if hashes and len(step.lines) == 1)
        elsewhere |= {step.position for step, commit in commits if commit and commit[1][:7] in hashes}
    return [step for step in steps if step.position not in elsewhere]


def old_failures(viewpoint: Viewpoint) -> Iterator[tuple[Run, Run]]:
    """Each failed run that is not recent, with a later one like it."""
    runs = sorted([*viewpoint.latest.runs.values(), *viewpoint.latest.actions.values()])
    for run in runs[:-_RECENT_RUNS]:
        is_summarised = run.position <= viewpoint.facts.events.position
        if run.is_alarming and run.nature == "run" and is_summarised and (later := sequel(run, runs)):
            yield run, later


def _is_worth_a_line(step: Run, viewpoint: Viewpoint) -> bool:
    """An old failure is, if the work in its folder stopped there. Otherwise the agent went another way."""
    facts = viewpoint.facts
    if step.is_alarming and step.nature == "run" and facts.events.turn - step.turn > _OLD_TURNS:
        return step.outcome == REFUSED or not step.is_passed_over
    return _worth(step) >= _LEAST_WORTH


def _worths(steps: list[Run]) -> dict[int, float]:
    """By position."""
    worths, kinds = {}, Counter[str]()
    for age, step in enumerate(reversed(steps)):
        # The tenth variant of a command adds little. Each link and id is news.
        kind = (
            " ".join(main_words(step)[:3]) if step.nature == "run" and "://" not in says(step) else step.ref
        )
        worths[step.position] = _worth(step) / (1 + age / _HALVING_RUNS) / (1 + kinds[kind] / 3)
        kinds[kind] += 1
    for step in steps[-2 * _RECENT_RUNS :]:
        if step.is_alarming and (later := sequel(step, steps)):
            worths[later.position] = max(worths[later.position], worths[step.position] + 0.01)
    return worths


def _worth(step: Run) -> float:
    if step.nature == "action" or step.job or step.outcome == NO_RESULT:
        return 4
    if step.nature == "chore" and not step.outcome:
        return 0.1
    if _LASTING.search(step.call[:100]) or step.outcome == REFUSED:
        return 3 if "://" in says(step) or step.outcome else 2
    if step.is_script and step.runs == 1:
        return 0.3
    # What is run again and again is how the work is checked.
    return 1 + 0.6 * min(step.runs - 1, 4) + step.failed + (not step.lines)
