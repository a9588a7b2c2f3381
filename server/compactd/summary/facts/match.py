"""What a spec's own patterns find.

Matches stand in the order of their last mention, so the last one is the current one: after 900, 400 and 900
they are 400, 900. What makes two matches the same is up to the spec: see `_subject`.
"""

import time
from collections.abc import Iterator
from itertools import takewhile

from compactd import limits
from compactd.conversation.model import Call, ToolResult
from compactd.spec.field_types import typed_fields
from compactd.spec.model import Match
from compactd.spec.pattern import compile_pattern
from compactd.summary.facts.events import Event
from compactd.summary.facts.model import Facts, Matched, put
from compactd.summary.facts.outcome import outcome_label
from compactd.text import Json, head_and_tail, strings, to_json

_FIELD_CHARS = 2_000
# How many messages after its call a result may come.
_RESULT_WITHIN = 100
# A sane pattern scans far faster than this, so long histories earn the time that they need.
_SECONDS_PER_CHAR = 1e-6


def name_of(match: Match) -> str:
    """Its key among the facts."""
    return to_json([match.model_dump(mode="json"), match.format])


def has_timed_out(facts: Facts, match: Match) -> bool:
    return facts.allowances.get(name_of(match)) == 0


def see(facts: Facts, event: Event, name: str, match: Match) -> None:
    message, outcome, found = event.message, None, facts.matches.setdefault(name, {})
    if isinstance(message, ToolResult):
        outcome = outcome_label(message, event.failed)
        for key in [
            *takewhile(lambda k: event.position - found[k].position < _RESULT_WITHIN, reversed(found))
        ]:
            if found[key].call_id == message.call_id and found[key].outcome is None:
                found[key] = found[key]._replace(outcome=outcome)
    for text, call_id in _texts(match, event):
        if not (seconds := facts.allowances.get(name, limits.PATTERN_SECONDS)):
            return
        # The clock only stops a pattern that runs away.
        start = time.monotonic()
        try:
            for number, fields in enumerate(_found_in(text, match, seconds)):
                subject = _subject(match, fields, f"{event.position} {call_id} {number}")
                put(found, subject, Matched(event.ref, event.position, fields, call_id, outcome))
            earned = len(text) * _SECONDS_PER_CHAR - (time.monotonic() - start)
            facts.allowances[name] = min(limits.PATTERN_SECONDS, max(seconds + earned, 0.001))
        except TimeoutError:
            facts.allowances[name] = 0


def _texts(match: Match, event: Event) -> Iterator[tuple[str, str | None]]:
    """Each text to search, and the id of the call that it is from."""
    message = event.message
    if isinstance(message, ToolResult):
        if "tool" in match.searched and _is_wanted(match, event.call):
            yield message.text, None
        return
    if message.role in match.searched:
        yield message.text, None
    for call in message.calls if "call" in match.searched else ():
        if _is_wanted(match, call):
            yield "\n".join(strings(call.arguments)), call.id


def _is_wanted(match: Match, call: Call | None) -> bool:
    return not match.tool or (call is not None and match.tool.lower() in (call.name.lower(), call.kind))


def _found_in(text: str, match: Match, seconds: float) -> Iterator[dict[str, Json]]:
    for found in compile_pattern(match.pattern).finditer(text, timeout=seconds, concurrent=True):
        if found[0]:
            groups = found.groupdict() or {"text": found[0]}
            texts = {name: value and head_and_tail(value, _FIELD_CHARS) for name, value in groups.items()}
            yield typed_fields(texts, match.format)


def _subject(match: Match, fields: dict[str, Json], place: str) -> str:
    if match.key:
        return to_json([fields.get(name) for name in match.key])
    return place if match.repeats else to_json(fields)
