"""Which lines of a Claude Code file are the conversation, after rewinds, compactions and parallel calls."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from compactd.errors import Warnings
from compactd.transcript.loose import as_mapping, as_text
from compactd.transcript.readers.anthropic import blocks_of
from compactd.transcript.readers.base import active_branch
from compactd.transcript.readers.content import read_content
from compactd.transcript.tools import describe_call

Entry = dict[str, Any]

# How a background command announced itself in the queue, in early releases.
_TASK_NOTICE = '{"task_id":'
_LONGEST_QUEUE = 200


def relayed(entry: Entry) -> Entry:
    """The sub-agent's message that a progress line carries, or else the line itself."""
    return (
        as_mapping(as_mapping(entry.get("data")).get("message")) if entry.get("type") == "progress" else entry
    )


def is_subagents(entry: Entry) -> bool:
    return (
        bool(entry.get("isSidechain") or entry.get("parent_tool_use_id")) or entry.get("type") == "progress"
    )


def spoken_indexes(entries: list[Entry], warnings: Warnings) -> list[int]:
    spoken = [index for index, entry in enumerate(entries) if _is_spoken(entry)]
    # With nothing else in it, the file is a sub-agent's own.
    main = [index for index in spoken if not is_subagents(entries[index])] or spoken
    queued = [index for index, entry in enumerate(entries) if _is_enqueued(entry)]
    changes = set(_subagent_changes(entries))
    # Records that were selected before, as `rollback` gives them, lack the lines that linked them.
    if len({*spoken, *queued, *changes}) == len(entries):
        warnings = Warnings()
    else:
        queued = _queued_prompts(entries)
    active = _with_parallel_calls(entries, main, _branch(entries, main, warnings)) if main else set()
    # These have no place in the tree, and share the fate of the message before them.
    loose = {*queued, *changes}
    is_main, follows_active, indexes, seen = set(main), True, [], set()
    for index, entry in enumerate(entries):
        follows_active = index in active if index in is_main else follows_active
        # Lines that outlive a compaction are written again.
        name = as_text(entry.get("uuid")) or index
        if follows_active and (index in is_main or index in loose) and name not in seen:
            indexes.append(index)
            seen.add(name)
    return indexes


def _is_spoken(entry: Entry) -> bool:
    return entry.get("type") in ("user", "assistant") or _attachment(entry).get("type") == "queued_command"


def _is_enqueued(entry: Entry) -> bool:
    return entry.get("operation") == "enqueue" and not as_text(entry.get("content")).startswith(_TASK_NOTICE)


def _attachment(entry: Entry) -> Entry:
    return as_mapping(entry.get("attachment"))


def _branch(entries: list[Entry], main: list[int], warnings: Warnings) -> set[int]:
    """The path to the last message. Progress lines are links in it, but never its end."""
    links: dict[int, tuple[str, str | None]] = {}
    known: set[str] = set()
    previous, is_subagent_file = None, bool(entries[main[-1]].get("isSidechain"))
    for index, entry in enumerate(entries[: main[-1] + 1]):
        if "parentUuid" not in entry or (entry.get("isSidechain") and not is_subagent_file):
            continue
        parent = as_text(entry["parentUuid"]) or None
        if parent is None and as_text(entry.get("subtype")).endswith("compact_boundary"):
            # Its logical parent is often a message that was never written.
            logical = as_text(entry.get("logicalParentUuid"))
            parent = logical if logical in known else previous
        links[index] = as_text(entry.get("uuid")), parent
        known.add(links[index][0])
        previous = links[index][0] if _is_spoken(entry) else previous
    return {*active_branch(links, warnings), *(index for index in main if index not in links)}


def _with_parallel_calls(entries: list[Entry], main: list[int], branch: set[int]) -> set[int]:
    """Each call of one reply has its own line, and its result hangs from that line, off the path."""
    messages = {index: as_mapping(entries[index].get("message")) for index in main}
    replies = {as_text(message.get("id")) for index, message in messages.items() if index in branch} - {""}
    active: set[int] = set()
    called: set[str] = set()
    for index, message in messages.items():
        blocks = blocks_of(message)
        answered = {as_text(block.get("tool_use_id")) for block in blocks}
        if index in branch or as_text(message.get("id")) in replies or not called.isdisjoint(answered):
            active.add(index)
            called.update(as_text(block.get("id")) for block in blocks if block.get("type") == "tool_use")
            called.discard("")
    return active


def _subagent_changes(entries: list[Entry]) -> Iterator[int]:
    """What a sub-agent said and read was never in this context, but the files that it changed are changed."""
    changing: set[str] = set()
    for index, entry in enumerate(entries):
        for block in blocks_of(as_mapping(relayed(entry).get("message"))) if is_subagents(entry) else ():
            if block.get("type") == "tool_use":
                call = describe_call("", as_text(block.get("name")), as_mapping(block.get("input")))
                if call.writes:
                    changing.add(as_text(block.get("id")))
                    yield index
            elif block.get("type") == "tool_result" and as_text(block.get("tool_use_id")) in changing:
                yield index


def _queued_prompts(entries: list[Entry]) -> list[int]:
    """What the user typed while the agent worked. Some releases record it only as a step of the queue.

    `remove` hands a prompt to the running turn; `dequeue` makes it a message; `popAll` takes all back.
    """
    waiting: deque[tuple[str, int]] = deque(maxlen=_LONGEST_QUEUE)
    handed: dict[str, list[int]] = {}
    for index, entry in enumerate(entries):
        if _attachment(entry).get("type") == "queued_command":
            text = read_content(_attachment(entry).get("prompt")).text
            if same := [item for item in waiting if item[0] == text]:
                waiting.remove(same[0])
            elif handed.get(text):
                handed[text].pop()
        if entry.get("type") != "queue-operation":
            continue
        operation, text = entry.get("operation"), read_content(entry.get("content")).text
        if _is_enqueued(entry):
            waiting.append((text, index))
        elif operation == "popAll":
            waiting.clear()
        elif operation in ("remove", "dequeue") and waiting:
            text, queued = next((item for item in waiting if item[0] == text), waiting[0])
            waiting.remove((text, queued))
            handed.setdefault(text, []).extend([queued] * (operation == "remove" and bool(text)))
    return [index for indexes in handed.values() for index in indexes]
