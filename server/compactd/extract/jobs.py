"""Commands that were left running."""

import re
from typing import NamedTuple

from compactd.transcript.model import Call, Message, ToolResult
from compactd.transcript.shell import Simple, parse_script

_JOB_ID = re.compile(r"(?:\bID:? |session ID |\bpid[:= ]+|^\[\d+\] |^(?=\d+\s*$))(\w{1,40})", re.I | re.M)
_ENDED = re.compile(r"\b(?:done|exit(?:ed)?|completed|finished|killed|terminated|stopped|failed)\b", re.I)
_STOPPERS = {"kill", "pkill", "killall", "wait", "fg", "kill-session", "kill-server", "stop", "down"}
_STOPPING_TOOL = re.compile(r"kill|stop", re.I)
_HEAD_CHARS = 600


class Job(NamedTuple):
    command: str
    # The program and its arguments.
    words: tuple[str, ...]
    # A process id, or the host's name for the job.
    id: str


def started(call: Call, result: Message) -> list[Job]:
    assert isinstance(result, ToolResult)
    steps = parse_script(call.command).steps
    detached = [step.words for step in steps if _detaches(step)]
    if call.background or result.job:
        detached = [tuple(word for step in steps for word in step.words)]
    ids = [result.job] if result.job else _JOB_ID.findall(result.text[:_HEAD_CHARS]) if detached else []
    return [
        Job(
            call.command if len(detached) == 1 else " ".join(words),
            words,
            ids[rank] if rank < len(ids) else "",
        )
        for rank, words in enumerate(detached)
    ]


def _detaches(step: Simple) -> bool:
    daemon = step.words[0] in ("tmux", "docker", "docker-compose") and "-d" in step.words[:8]
    return daemon or step.after == "&"


def is_ended_by(job: Job, call: Call | None, message: Message) -> bool:
    if call and call.job and call.job == job.id:
        return not (isinstance(message, ToolResult) and message.job)
    if call and any(_stops(job, step.words) for step in parse_script(call.command).steps):
        return True
    if call and job.id and job.id in map(str, call.arguments.values()):
        return bool(_STOPPING_TOOL.search(call.name) or _ENDED.search(message.text, 0, _HEAD_CHARS))
    opening = message.text[:_HEAD_CHARS]
    if not call:
        return len(job.id) > 2 and job.id in opening and _ENDED.search(opening) is not None
    names = [name for name in (job.id, " ".join(job.words)) if len(name) > 2 and name in opening]
    return any(_ENDED.search(line) for line in opening.splitlines() if any(name in line for name in names))


def _stops(job: Job, words: tuple[str, ...]) -> bool:
    if _STOPPERS.isdisjoint(words[:3]):
        return False
    targets = [word for word in words[1:] if not word.startswith("-") and word not in _STOPPERS]
    if not targets:
        return words[0] in ("wait", job.words[0])
    # `%1` and `$PID` cannot be told apart, so they count only for jobs whose id is unknown.
    return any(
        target == job.id
        or (target[:1] in "%$" and not job.id)
        or (len(target) > 2 and target in " ".join(job.words))
        for target in targets
    )
