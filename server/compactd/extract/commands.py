"""Commands worth running again, and the state of the shell and the repository."""

import re
from collections.abc import Iterator

from compactd.assemble.view import EntryPath, Step, Tier, indented
from compactd.extract import jobs
from compactd.extract.base import Event, Extractor
from compactd.extract.outcome import outcome_label, purpose
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, head
from compactd.transcript.model import Call, Role
from compactd.transcript.shell import parse_script, within

_COMMIT = re.compile(r"^\[([^\s\]]+)[^\]\n]* ([0-9a-f]{7,40})\] (.*)", re.M)
_BRANCH = re.compile(r"^(?:On branch |Switched to (?:a new )?branch '|## )([^\s'.]+(?:\.[^\s'.]+)*)", re.M)
_LONGEST_COMMAND = 300
_KEPT_COMMANDS, _KEPT_COMMITS, _KEPT_JOBS = 40, 40, 10
_HEADINGS = {
    "jobs": "Started and not seen to end",
    "commands": "Commands, with their last outcome",
    "commits": "Commits",
}


class Commands(Extractor):
    roles = (Role.TOOL, Role.INJECTED)

    def __init__(self) -> None:
        # By the work that they do, so that `npm test` and `npm test | tail` are one command.
        self._runs: dict[tuple[str, ...], tuple[Event, int]] = {}
        self._commits: dict[str, str] = {}
        self._jobs: list[jobs.Job] = []
        self._branch = self._directory = ""

    def see(self, event: Event) -> None:
        call, result = event.call, event.message
        self._jobs = [job for job in self._jobs if not jobs.is_ended_by(job, call, result)]
        if not call or not call.command:
            return
        if not event.failed:
            self._note_directory(call)
            self._note_jobs(call, event)
        if "git " in call.command:
            self._note_repository(call, result.text)
        work, script = purpose(call.command).work, parse_script(call.command)
        if work and not script.has_heredoc and len(call.command) <= _LONGEST_COMMAND:
            _, runs = self._runs.pop(work, (event, 0))
            if not event.failed:
                self._forget_superseded(work)
            self._runs[work] = event, runs + 1
            if len(self._runs) > _KEPT_COMMANDS:
                older = list(self._runs)[: _KEPT_COMMANDS // 2]
                del self._runs[min(older, key=lambda key: self._runs[key][1])]

    def _forget_superseded(self, work: tuple[str, ...]) -> None:
        """A chain's last step is its point. Once that passes, a longer or failed way to it is noise."""
        for old, (event, _) in list(self._runs.items()):
            if old[-1] in work and (len(old) > 1 or event.failed):
                del self._runs[old]

    def _note_directory(self, call: Call) -> None:
        if directory := parse_script(call.command).directory or call.directory:
            repeated = self._directory == directory or self._directory.endswith(f"/{directory}")
            self._directory = self._directory if repeated else within(call.directory, directory)

    def _note_jobs(self, call: Call, event: Event) -> None:
        for job in jobs.started(call, event.message):
            if not jobs.is_ended_by(job._replace(id=""), call, event.message):
                self._jobs = [*(old for old in self._jobs if old.words != job.words), job][-_KEPT_JOBS:]

    def _note_repository(self, call: Call, output: str) -> None:
        if re.search(r"git (?:status|checkout|switch)", call.command) and (
            on := _BRANCH.search(output, 0, 2_000)
        ):
            self._branch = on[1]
        if "commit" in call.command:
            for self._branch, commit, subject in _COMMIT.findall(output):
                self._commits[commit] = head(redact(subject), 120)

    def data(self) -> Json:
        commits = list(self._commits.items())[-_KEPT_COMMITS:]
        return {
            "branch": redact(self._branch),
            "directory": redact(self._directory),
            "jobs": [{"command": head(redact(job.command), 200), "id": job.id} for job in self._jobs],
            "commands": [_entry(event, runs) for event, runs in self._runs.values()],
            "commits": [f"{commit} {subject}" for commit, subject in commits],
        }

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        yield from (
            Step((key,), data[key], Tier.ESSENTIAL, 9) for key in ("branch", "directory") if data.get(key)
        )
        yield from (Step(("jobs", index), job, Tier.ESSENTIAL, 5) for index, job in enumerate(data["jobs"]))
        commands, commits = data["commands"], data["commits"]
        worths = [
            importance(i, len(commands), c["command"]) + min(c["runs"], 5) / 4 for i, c in enumerate(commands)
        ]
        for rank, index in enumerate(sorted(range(len(commands)), key=lambda index: -worths[index])):
            yield Step(("commands", index), commands[index], Tier((rank >= 2) + (rank >= 8)), worths[index])
        for index, commit in enumerate(commits):
            age = len(commits) - 1 - index
            yield Step(("commits", index), commit, Tier((age >= 1) + (age >= 8)), 1.5 - age / 10)

    def line(self, path: EntryPath, value: Json) -> str:
        match path[0]:
            case "branch":
                return f"Branch: {indented(value)}"
            case "directory":
                return f"Last directory entered: {indented(value)}"
            case "jobs":
                return f"- `{indented(value['command'])}`" + (f" (id {value['id']})" if value["id"] else "")
            case "commands":
                return f"- `{indented(value['command'])}` → {value['outcome']}"
        return f"- {value}"

    def markdown(self, data: Json) -> str:
        places = [self.line((key,), data[key]) for key in ("branch", "directory") if data.get(key)]
        lists = [f"{name}:\n{self.lines((key,), data[key])}" for key, name in _HEADINGS.items() if data[key]]
        return "\n".join(places + lists)


def _entry(event: Event, runs: int) -> Json:
    assert event.call
    outcome = outcome_label(event.message, event.failed)
    return {"command": redact(event.call.command), "outcome": outcome, "runs": runs, "ref": event.ref}
