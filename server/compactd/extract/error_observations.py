"""Failed commands and calls, and whether each was put right."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compactd.assemble.view import EntryPath, Step, Tier
from compactd.extract.base import Event, Events, Extractor
from compactd.extract.outcome import decisive_lines, outcome_label, purpose
from compactd.importance import Importance
from compactd.redaction import redact
from compactd.text import Json, head, one_line
from compactd.transcript.model import Call, Kind, Role, ToolResult
from compactd.transcript.refs import Cited

_KEPT_OPEN, _KEPT_RESOLVED = 40, 12
_FRESH_MESSAGES = 60


@dataclass(frozen=True)
class _Failure:
    event: Event
    attempts: int
    # A slip, such as a wrong path, rather than news about the project.
    minor: bool

    @property
    def is_slip(self) -> bool:
        """Whether only the call went wrong. A failed edit says nothing about the state of the project."""
        call = self.event.call
        return self.minor or (call is not None and call.kind is not Kind.SHELL)

    @functools.cached_property
    def entry(self) -> dict[str, Json]:
        message, call = self.event.message, self.event.call
        action = (call.command or f"{call.name} {call.target}") if call else "unknown call"
        return {
            "command": head(one_line(redact(action)), 240),
            "outcome": outcome_label(message, True),
            "lines": decisive_lines(message.text),
            "attempts": self.attempts,
            "turn": self.event.turn,
            "ref": self.event.ref,
        }


class ErrorObservations(Extractor):
    roles = (Role.TOOL,)

    def __init__(self) -> None:
        # Each by what was attempted, oldest first.
        self._open: dict[frozenset[str], _Failure] = {}
        self._resolved: dict[frozenset[str], _Failure] = {}
        self._position = 0

    def see(self, event: Event) -> None:
        self._position = event.position
        refused = isinstance(event.message, ToolResult) and event.message.refused
        if refused or not (event.failed or (self._open and event.call)):
            return
        attempted, minor = _attempted(event.call) if event.call else (frozenset({event.ref}), True)
        if event.failed:
            earlier = self._open.pop(attempted, None)
            self._resolved.pop(attempted, None)
            _add(
                self._open,
                attempted,
                _Failure(event, earlier.attempts + 1 if earlier else 1, minor),
                _KEPT_OPEN,
            )
            return
        attempted |= _writing(event.call.writes if event.call else ())
        for failed in [failed for failed in self._open if not failed.isdisjoint(attempted)]:
            # Of several steps, the last is the point and the others prepare for it.
            if failed <= attempted or _last_step(self._open[failed]) in attempted:
                _add(self._resolved, failed, self._open.pop(failed), _KEPT_RESOLVED)

    def data(self) -> Json:
        failures = [(f, "open") for f in self._open.values()] + [
            (f, "resolved") for f in self._resolved.values()
        ]
        failures.sort(key=lambda pair: pair[0].event.position)
        return [{"status": status} | failure.entry for failure, status in failures]

    def open_refs(self) -> set[str]:
        return {failure.event.ref for failure in self._open.values()}

    def _is_stale(self, failure: _Failure) -> bool:
        return self._position - failure.event.position > _FRESH_MESSAGES

    def steps(self, data: Json, importance: Importance) -> Iterator[Step]:
        failures = {f.event.ref: f for f in (*self._open.values(), *self._resolved.values())}
        for index, entry in enumerate(data):
            failure = failures[entry["ref"]]
            worth = importance(index, len(data), entry["command"]) - failure.minor
            stale = self._is_stale(failure)
            if entry["status"] == "open":
                tier = Tier(stale + (stale and failure.minor))
            else:
                tier, worth = Tier.DETAIL if stale or failure.minor else Tier.USEFUL, worth - 1
            yield Step((index,), entry | {"lines": entry["lines"][:1]}, tier, worth)
            if len(entry["lines"]) > 1 and (entry["status"] == "open" or not stale):
                yield Step((index,), entry, tier if not stale else Tier.DETAIL, worth - 0.5)

    def line(self, path: EntryPath, value: Json) -> str:
        state = "Open" if value["status"] == "open" else "Resolved later"
        # The agent got round it long ago. Called open, it would read as work to do.
        slips = (failure for failure in self._open.values() if failure.is_slip and self._is_stale(failure))
        if any(slip.entry["ref"] == value["ref"] for slip in slips):
            state = "Old slip, not retried"
        times = f", {value['attempts']} times" if value["attempts"] > 1 else ""
        lines = "".join(f"\n    {line}" for line in value["lines"])
        place = f"in [{value['turn']}], {value['ref']}"
        return f"- {state}: `{value['command']}` ({value['outcome']}{times}; {place}){lines}"


def open_error_refs(messages: Iterable[Cited]) -> set[str]:
    errors = ErrorObservations()
    for event in Events().read(messages):
        if isinstance(event.message, ToolResult):
            errors.see(event)
    return errors.open_refs()


def _attempted(call: Call) -> tuple[frozenset[str], bool]:
    """What a later success must do again to put the failure right, and whether the failure is minor."""
    if call.kind is Kind.SHELL:
        work = purpose(call.command).work
        return frozenset(work or [call.command]), not work
    if call.writes:
        return _writing(call.writes), False
    return frozenset({f"{call.name} {call.target.rpartition('/')[2] if call.reads else ''}"}), True


def _writing(paths: Iterable[str]) -> frozenset[str]:
    """By base name, since agents retry with another spelling of the path."""
    return frozenset(f"write {path.rpartition('/')[2]}" for path in paths)


def _last_step(failure: _Failure) -> str:
    work = purpose(failure.event.call.command).work if failure.event.call else ()
    return work[-1] if work else ""


def _add(failures: dict[frozenset[str], _Failure], key: frozenset[str], failure: _Failure, most: int) -> None:
    failures[key] = failure
    if len(failures) > most:
        del failures[next((key for key, old in failures.items() if old.minor), next(iter(failures)))]
