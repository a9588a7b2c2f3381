"""What hosts keep beside a transcript: sub-agents' own transcripts, and outputs too large for the context."""

import os
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from compactd import limits
from compactd.conversation.loose import (
    as_list,
    as_mapping,
    as_text,
    as_timestamp,
    parsed,
)
from compactd.conversation.model import Record, Transcript
from compactd.conversation.tools.kinds import ToolKinds
from compactd.errors import InputError, Warnings
from compactd.hosts.reading import added
from compactd.hosts.reading.base import Context, Reader, StoredOutput, Subagent
from compactd.hosts.reading.content import read_content
from compactd.hosts.reading.entries import read_entries, stamp_of
from compactd.hosts.reading.results import changes_made
from compactd.text import Json

_DEEPEST_AGENT = 4
_NEVER = 2**62


class _Work(NamedTuple):
    # Each with the id of its call.
    records: list[tuple[str, Record]]
    agents: list[Subagent]
    call_ids: set[str]


class SideFiles:
    """It remembers what it read for the last transcript, since most of those files have stopped changing."""

    def __init__(self) -> None:
        self._work: dict[tuple[Path, object], _Work] = {}
        self._outputs: dict[tuple[Path, object], str] = {}
        self._tools: ToolKinds = {}

    def add_to(
        self,
        transcript: Transcript,
        reader: Reader,
        entries: list[Json],
        path: Path,
        tools: ToolKinds,
        warnings: Warnings,
        settled: Collection[str] = (),
    ) -> list[Subagent]:
        """Gives the sub-agents. Those whose `version` is `settled` are not read."""
        records, agents = transcript.records, reader.subagents(path, entries, is_main=True)
        found = list(self._stored_outputs(reader.stored_outputs(path, records), records, warnings))
        if unread := [agent for agent in agents if agent.version not in settled]:
            known, self._work, self._tools = self._work if tools == self._tools else {}, {}, tools
            found += self._placed_work(reader, records, entries, unread, known, warnings)
        _insert(transcript, sorted(found, key=lambda each: each[:2]))
        return agents

    def _stored_outputs(
        self, outputs: Iterable[StoredOutput], records: list[Record], warnings: Warnings
    ) -> Iterator[tuple[int, int, Record]]:
        known, self._outputs = self._outputs, {}
        for position, file, call_id, failed in outputs:
            if not os.path.isfile(file) or file.is_symlink():
                continue
            try:
                key = file, stamp_of(file)
                text = self._outputs[key] = known.get(key) or _stored_text(file)
            except InputError as error:
                warnings.add("side-file-unread", f"{error}; only its preview is kept")
                continue
            fields = {"id": file.name, "of": call_id, "timestamp": records[position].raw.get("timestamp")}
            yield position + 1, -1, added.record("output", 0, **fields, failed=failed, text=text)

    def _placed_work(
        self,
        reader: Reader,
        records: list[Record],
        entries: list[Json],
        agents: list[Subagent],
        known: dict[tuple[Path, object], _Work],
        warnings: Warnings,
    ) -> Iterator[tuple[int, int, Record]]:
        """By time, so that what a running agent does next comes after all that has been read."""
        times = _times(reader, records)
        launches = {
            call: place
            for place in reversed(range(len(records)))
            for call in _call_ids(reader, [records[place].raw])
        }
        # A forked agent's file repeats its parent's calls.
        told = _call_ids(reader, entries)
        waiting = [
            (agent, launches.get(agent.launch, -1) + 1, 1)
            for agent in agents
            if agent.launch in launches or agent.launch not in told
        ]
        for agent, earliest, depth in waiting:
            if (key := (agent.path, agent.stamp)) in self._work:
                continue
            try:
                work = self._work[key] = known.get(key) or self._read(reader, agent)
            except InputError as error:
                warnings.add("side-file-unread", f"{error}; that sub-agent's changes are left out")
                continue
            for call_id, record in work.records:
                if call_id.partition("/")[0] not in told:
                    time = as_timestamp(record.raw.get("timestamp")) or 0
                    yield bisect_left(times, time, earliest), time, Record(record.raw, [])
            told |= work.call_ids
            waiting += [(inner, earliest, depth + 1) for inner in work.agents if depth < _DEEPEST_AGENT]

    def _read(self, reader: Reader, agent: Subagent) -> _Work:
        entries = reader.stored(agent.path) or read_entries(agent.path, Warnings())
        raws = [record.raw for record in reader.select(entries, Warnings()).records]
        messages = (message for some in reader.convert(raws, Context(self._tools)) for message in some)
        return _Work(
            [(call.id, added.work(agent.name, call, result)) for call, result in changes_made(messages)],
            reader.subagents(agent.path, entries, is_main=False),
            _call_ids(reader, entries),
        )


def _call_ids(reader: Reader, entries: Iterable[Json]) -> set[str]:
    return {as_text(call) for entry in entries for call in reader.call_ids(as_mapping(entry))} - {""}


def _times(reader: Reader, records: list[Record]) -> list[int]:
    """When each record was written, in order. One that does not say takes the next's."""
    times, following = [], _NEVER
    for record in reversed(records):
        following = reader.written_at(as_mapping(record.raw)) or following
        times.append(following)
    return list(accumulate(reversed(times), max))


def _insert(transcript: Transcript, found: list[tuple[int, int, Record]]) -> None:
    places = [place for place, _, _ in found]
    if compaction := transcript.compaction:
        first_kept, position = (old + bisect_left(places, old + 1) for old in compaction[1:])
        transcript.compaction = compaction._replace(first_kept=first_kept, position=position)
    records, start = [], 0
    for place, _, record in found:
        records += [*transcript.records[start:place], record]
        start = place
    transcript.records = records + transcript.records[start:]


def _stored_text(file: Path) -> str:
    text = limits.read_bounded(file, limits.SOURCE_BYTES).decode(errors="replace")
    # A result of several blocks is stored as JSON.
    blocks = as_list(parsed(text)) if file.suffix == ".json" else []
    return read_content(blocks).text or text
