"""Carrying notes on: the entries of a list stay as they were written, until the model strikes them out."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from compactd.notes.task import ListPath, Task
from compactd.patterns import lazy_pattern
from compactd.text import Json, is_blank, map_strings, one_line, to_json
from compactd.tokens.counting import count

# A handover note that strikes would leave smaller than this share of itself keeps all its entries.
_LEAST_LEFT = 0.6
# Where the model makes no room, the oldest entries go once the notes are this many times their length.
_MOST_OVERRUN = 2
_NUMBER = lazy_pattern(r"\A#\d+\s+")
_FILLER = lazy_pattern(r"[a-z0-9]{0,3}|none|nothing")
_LOOP = lazy_pattern(r"(\w.{3,200}?)\1{3,}", re.S)


class NoteEntry(NamedTuple):
    task: str
    path: ListPath
    value: Json


def entries(tasks: Sequence[Task], state: Mapping[str, Json]) -> list[NoteEntry]:
    """Those that are carried on. The model knows each by its place in this list, from 1."""
    return [
        NoteEntry(task.name, path, value)
        for task in tasks
        for path in task.carried
        for value in _list_at(state.get(task.name), path)
    ]


def numbered(tasks: Sequence[Task], state: Mapping[str, Json]) -> dict[str, Json]:
    """The state as the model sees it."""
    shown = {task.name: state[task.name] for task in tasks if task.name in state}
    lists: dict[tuple[str, ListPath], list[Json]] = {}
    for number, (name, path, value) in enumerate(entries(tasks, state), 1):
        entry = f"#{number} {value}" if isinstance(value, str) else {f"#{number}": value}
        lists.setdefault((name, path), []).append(entry)
    for (name, path), values in lists.items():
        shown[name] = _with_list(shown[name], path, values)
    return shown


def carried_tokens(task: Task, value: Json) -> int:
    return sum(_size(entry) for path in task.carried for entry in _list_at(value, path))


def without_repeats(value: Json) -> Json:
    """A model that is caught in a loop says one phrase, or one entry, until its room runs out."""
    if isinstance(value, list):
        items = (without_repeats(item) for item in value if not is_blank(item))
        return list({_wording(item): item for item in items}.values())
    if isinstance(value, dict):
        return {key: without_repeats(item) for key, item in value.items()}
    return _LOOP.sub(r"\1…", _NUMBER.sub("", value)) if isinstance(value, str) else value


def without_padding(task: Task, reply: Json, instructions: Collection[str]) -> Json:
    """A handover note less entries such as "none", and less copies of the user's instructions.

    A copy would say the rule twice, and would outlive its being lifted or dropped.
    """
    shown = set(map(_letters, instructions))

    def is_padding(entry: Json) -> bool:
        return (letters := _letters(entry)) in shown or _FILLER.fullmatch(letters) is not None

    for path in task.lists if task.is_handover else ():
        if values := _list_at(reply, path):
            reply = _with_list(reply, path, [each for each in values if not is_padding(each)])
    return reply


def carried_on(task: Task, previous: Json, reply: Json, struck: Collection[NoteEntry]) -> Json:
    """The reply, with the previous entries that still stand before its own."""
    merged = _merged(task, previous, reply, struck)
    if struck and task.is_handover:
        before = min(carried_tokens(task, previous), task.tokens)
        strikes_all = len(struck) >= len(entries([task], {task.name: previous})) > 2
        if strikes_all or carried_tokens(task, merged) < _LEAST_LEFT * before:
            merged = _merged(task, previous, reply, ())
    return _within_length(task, merged, reply)


def _merged(task: Task, previous: Json, reply: Json, struck: Collection[NoteEntry]) -> Json:
    for path in task.carried:
        kept = [each for each in _list_at(previous, path) if NoteEntry(task.name, path, each) not in struck]
        known = set(map(_wording, kept))
        if kept:
            added = [each for each in _list_at(reply, path) if _wording(each) not in known]
            reply = _with_list(reply, path, kept + added)
    return reply


def _within_length(task: Task, merged: Json, reply: Json) -> Json:
    """The longest list gives up its oldest entry, again and again. What the reply adds stays."""
    excess = carried_tokens(task, merged) - _MOST_OVERRUN * task.tokens
    if excess <= 0:
        return merged
    old = {
        path: [each for each in _list_at(merged, path) if each not in _list_at(reply, path)]
        for path in task.carried
    }
    while excess > 0 and any(old.values()):
        path = max(old, key=lambda path: len(old[path]))
        oldest = old[path].pop(0)
        excess -= _size(oldest)
        merged = _with_list(merged, path, [each for each in _list_at(merged, path) if each != oldest])
    return merged


def _list_at(value: Json, path: ListPath) -> list[Json]:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, list) else []


def _with_list(value: Json, path: ListPath, values: list[Json]) -> Json:
    if not path:
        return values
    fields = value if isinstance(value, dict) else {}
    return fields | {path[0]: _with_list(fields.get(path[0]), path[1:], values)}


def _wording(entry: Json) -> str:
    return to_json(map_strings(entry, lambda text: one_line(text).rstrip(".")))


def _letters(entry: Json) -> str:
    return re.sub(r"\W+", "", str(entry).casefold())


def _size(entry: Json) -> int:
    return count(to_json(entry))
