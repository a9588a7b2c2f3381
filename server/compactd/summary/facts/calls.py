"""Calls and their results, as evidence. Nothing here decides whether a command did what it was for."""

import re
from collections.abc import Iterable

from compactd.conversation.model import Call, Kind, Message, ToolResult
from compactd.conversation.paths import within
from compactd.conversation.shell import Simple
from compactd.patterns import lazy_pattern
from compactd.summary.facts.commands import identity, nature_of, only_commits, quoted, work_of
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, Failure, Run, append, put
from compactd.summary.facts.outcome import OK, REFUSED, outcome_label
from compactd.summary.facts.output import COMMIT_LINE, gist, opening
from compactd.text import head, one_line, plural

NO_RESULT = "no result is recorded"
LAST_STEPS, _MOST_RUNS, _MOST_ACTIONS, _MOST_LOOKUPS, _MOST_FAILURES = 24, 300, 500, 150, 80
_PAGE_CHARS = 1_500
# What the user typed on refusing comes after the host's own words.
_REASON = lazy_pattern(r"(?:said|feedback|reason):(.+)", re.S | re.I)
_INLINE_CODE = lazy_pattern(r" -[ce] [\"']| ⏎ ")
# A link, a commit, or what looks like the id of something made.
_ID = lazy_pattern(
    r"https://\S+|[0-9a-f]{7}\] |\b(?:id|ID|Id)\b[\"']?[:= ] ?[\"']?[\w-]*\d|\b[a-z]{2,4}_\w*\d\d"
)


def see(facts: Facts, event: Event) -> None:
    call, result = event.call, event.message
    assert isinstance(result, ToolResult)
    if not call or (_is_told_elsewhere(call) and not event.failed):
        return
    work = work_of(call)
    # After a pipe or a semicolon, the exit code is another step's.
    is_own_exit = not result.status_hidden and all(each.after in ("&&", "") for each in work)
    step = _answered(_called(call, work, event.where), call, result, is_own_exit)
    if step.nature == "file" and not result.failed and (unchanged := call.left_as_they_were):
        # With no path, it is only quoted.
        step = step._replace(paths=tuple(path for path in step.paths if path not in unchanged))
    if result.agent or event.is_users_call:
        step = step._replace(by="a sub-agent" if result.agent else "the user")
    if not result.agent:
        append(facts.last_steps, step, LAST_STEPS)
    if step.nature == "look" and not result.refused:
        return
    key = _key(call, work, step)
    has_id = step.nature == "run" and not step.is_alarming and any(map(_ID.search, step.lines))
    is_action = step.nature == "action" and bool(call.arguments or step.lines or call.kind is Kind.ACT)
    if is_action or result.refused or has_id:
        facts.runs.pop(key, None)
        put(facts.actions, f"{key} {step.lines if has_id else step.position}", step, _MOST_ACTIONS)
    elif result.agent or (
        step.nature == "chore" and not (step.outcome or call.command or _names_job(facts, call))
    ):
        return
    elif step.nature == "lookup":
        put(facts.lookups, key, step, _MOST_LOOKUPS)
    elif step.nature != "file":
        earlier = facts.runs.get(key)
        put(
            facts.runs,
            key,
            step._replace(runs=earlier.runs + (not call.job)) if earlier else step,
            _MOST_RUNS,
        )
    if step.nature == "run" and not (step.is_alarming or result.refused):
        _pass_over(facts, step)
    if not (result.refused or result.job):
        _see_failure(facts, key, step, is_own_exit)


def quote_looks(facts: Facts, last_results: Iterable[Event]) -> None:
    """It comes last: only the last steps keep a look, so the output of any other need not be redacted."""
    results = {event.position: event for event in last_results}
    for place, step in enumerate(facts.last_steps):
        has_more = not (step.paths or step.job or step.failed or step.outcome == REFUSED)
        if step.nature == "look" and has_more and (event := results.get(step.position)) and event.call:
            lines = _opening_lines(event.call, event.message, step.ref)
            facts.last_steps[place] = step._replace(lines=tuple(lines))


def unanswered(facts: Facts, latest: Facts) -> list[Run]:
    """Calls with no result, in `latest` either. They may well have taken effect."""
    waiting = (each for key, each in facts.events.awaiting.items() if latest.events.awaiting.get(key) == each)
    return [
        _called(each.call, work_of(each.call), each.where)._replace(outcome=NO_RESULT)
        for each in waiting
        if not (each.is_doubtful or _is_told_elsewhere(each.call))
    ]


def _names_job(facts: Facts, call: Call) -> bool:
    """As a call that stops one does."""
    return any(str(value) in facts.events.running for value in call.arguments.values())


def _is_told_elsewhere(call: Call) -> bool:
    """As a todo list, the user's answer, a plan or a skill; or as the calls that a script made."""
    is_script = call.kind is Kind.OTHER and not {"input", "code", "script"}.isdisjoint(call.arguments)
    return (
        call.kind in (Kind.TODO, Kind.ASK)
        or bool(call.proposal or call.skill)
        or (is_script and not call.unknown)
    )


def _called(call: Call, work: list[Simple], where: tuple[int, int, str]) -> Run:
    directory = call.directory if call.command else ""
    if work and work[0].directory != "":
        # Where a variable hides the folder, the command's own text is all that is known.
        is_quoted = work[0].directory is None
        directory = "" if is_quoted else within(directory, work[0].directory or "")
    paths = () if call.command else call.writes or call.reads
    step = Run(*where, nature_of(call, work), quoted(call, work), directory, paths)
    is_script = bool(call.script.heredocs or _INLINE_CODE.search(step.call))
    return step._replace(is_only_commit=only_commits(work), is_script=is_script)


def _answered(step: Run, call: Call, result: ToolResult, is_own_exit: bool) -> Run:
    """The result's text is redacted when it is first used, so it is used only where it is needed."""
    is_alarming = False
    if result.refused:
        reason = _REASON.search(result.text)
        lines = [head(one_line(reason[1]), _PAGE_CHARS)] if reason else []
    elif result.failed or (call.command and step.nature != "look" and not result.job):
        lines, is_alarming = gist(result.text, result.failed or (False if is_own_exit else None))
        if step.is_only_commit and lines and COMMIT_LINE.match(lines[0]) and not result.failed:
            # The rest is from its hooks, or from a look at the log.
            lines = lines[:1]
    elif result.job or step.paths or step.nature == "look":
        lines = []
    else:
        lines = _opening_lines(call, result, step.ref)
    label = outcome_label(result, result.failed)
    return step._replace(
        outcome="" if label == OK else label,
        failed=result.failed,
        lines=tuple(lines),
        is_alarming=is_alarming,
        job=result.job,
        has_exit_0=result.exit_code == 0 and is_own_exit and step.nature == "run",
    )


def _opening_lines(call: Call, result: Message, ref: str) -> list[str]:
    is_page = "url" in call.arguments and len(result.text) > _PAGE_CHARS and result.text[0] not in "{["
    if is_page or call.kind is Kind.AGENT:
        # The story quotes a report. A web page opens with its menus, or with a stranger's orders.
        return [f"({len(result.text):,} characters, {ref})"]
    return opening(result.text) or [plural(result.images, "image")] * bool(result.images)


def _key(call: Call, work: list[Simple], step: Run) -> str:
    """The same for `npm test` and `npm test | tail`, in one folder."""
    if not work:
        return f"{step.directory} {step.call}" if not step.paths else f"{step.nature} {step.paths}"
    return f"{step.directory} {identity(call, work)}"


def _pass_over(facts: Facts, step: Run) -> None:
    for key, failure in facts.failures.items():
        run = facts.runs.get(key) if failure.step.turn == step.turn else None
        if run and run.is_alarming and not run.is_passed_over and run.directory == step.directory:
            facts.runs[key] = run._replace(is_passed_over=True)


def _see_failure(facts: Facts, key: str, step: Run, is_own_exit: bool) -> None:
    earlier = facts.failures.get(key)
    if step.failed or (step.is_alarming and not (earlier and earlier.step.failed)):
        attempts = earlier.attempts + 1 if earlier and earlier.step.failed else 1
        put(facts.failures, key, Failure(step, attempts), _MOST_FAILURES)
    elif earlier and not step.is_alarming:
        is_resolved = not step.outcome and (is_own_exit or step.call == earlier.step.call)
        if is_resolved or not earlier.step.failed:
            # It makes way for the command's next failure.
            del facts.failures[key]
            key = str(earlier.step.position)
        facts.failures[key] = earlier._replace(later=step, is_resolved=is_resolved)
