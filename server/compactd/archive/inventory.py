"""Everything that a store holds, by session: for listing it, and for erasing part of it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from typing import NamedTuple

from compactd.archive import checkpoints, log, pruned, readings
from compactd.archive.entries import Entry
from compactd.archive.model import Checkpoint, Logged


class Held(NamedTuple):
    """A segment, and when it was archived."""

    entries: Sequence[Entry]
    created: int


class Inventory:
    def __init__(self, db: sqlite3.Connection) -> None:
        # Parents come before their children.
        self.checkpoints = checkpoints.read_all(db)
        self.own_checkpoints: defaultdict[str, list[Checkpoint]] = defaultdict(list)
        # What each session has archived itself: by compacting, by pruning, or by being read from its file.
        self.own: defaultdict[str, list[Held]] = defaultdict(list)
        self.read: defaultdict[str, list[Held]] = defaultdict(list)
        self.updated: dict[str, int] = {}
        self.transcripts: dict[str, str] = {}
        for checkpoint in self.checkpoints.values():
            self.own_checkpoints[checkpoint.session].append(checkpoint)
            self.own[checkpoint.session].append(Held(checkpoint.entries, checkpoint.created))
        for reading in readings.read_all(db):
            self.read[reading.session].append(Held(reading.entries, reading.created))
        for path, source in readings.sources(db).items():
            if source.session in self.read:
                self.own[source.session] += self.read[source.session] * (source.session not in self.updated)
                self.updated[source.session], self.transcripts[source.session] = source.updated, path
        tips: dict[str, list[str | None]] = {}
        rows = db.execute("SELECT id, head, latest, transcript, updated FROM sessions ORDER BY rowid")
        for session, head, latest, transcript, updated in rows.fetchall():
            self.own[session] += [Held(pair, updated) for pair in pruned.of_session(db, session)]
            self.updated[session] = max(updated, self.updated.get(session, 0))
            self.transcripts.update({session: transcript} if transcript else {})
            tips[session] = [latest, head, *(each.id for each in self.own_checkpoints[session])]
        # Each session's checkpoints, with those that it has from other sessions. Its latest branch is first.
        self.lineages = {session: self._with_ancestors(tips.get(session, [])) for session in self.updated}
        self.refs = {
            session: {entry.ref for entries in self._segments(session) for entry in entries}
            for session in self.updated
        }

    def own_entries(self, session: str) -> list[Entry]:
        return list({entry.ref: entry for held in self.own[session] for entry in held.entries}.values())

    def records(self, db: sqlite3.Connection, sessions: Collection[str] | None = None) -> Iterator[Logged]:
        """Each once, as today's readers read it."""
        seen: set[int] = set()
        for session in self.updated if sessions is None else sessions:
            for entries in self._segments(session):
                if new := {entry.ref for entry in entries} - seen:
                    segment = log.load(db, entries)
                    yield from {each.entry.ref: each for each in segment if each.entry.ref in new}.values()
                    seen |= new

    def archived_at(self) -> dict[int, int]:
        """By ref, the last time."""
        everything = sorted((held for each in self.own.values() for held in each), key=lambda h: h.created)
        return {entry.ref: held.created for held in everything for entry in held.entries}

    def lines(self) -> Iterator[list[Entry]]:
        """Each branch from its beginning."""
        for tip in self.checkpoints.keys() - {checkpoint.parent for checkpoint in self.checkpoints.values()}:
            yield [entry for each in self._with_ancestors([tip]) for entry in each.entries]
        for segments in self.read.values():
            yield [entry for held in segments for entry in held.entries]

    def descendants(self, refs: Set[int]) -> set[str]:
        """The checkpoints that hold one of the records, and all that follow those."""
        found: set[str] = set()
        for checkpoint in self.checkpoints.values():
            if checkpoint.parent in found or any(entry.ref in refs for entry in checkpoint.entries):
                found.add(checkpoint.id)
        return found

    def needed_without(self, sessions: Collection[str]) -> dict[str, str]:
        """The checkpoints that the other sessions have, each with the oldest of those sessions."""
        others = [session for session in reversed(self.lineages) if session not in sessions]
        return {checkpoint.id: session for session in others for checkpoint in self.lineages[session]}

    def _segments(self, session: str) -> list[Sequence[Entry]]:
        inherited = (each.entries for each in self.lineages.get(session, ()) if each.session != session)
        return [*inherited, *(held.entries for held in self.own.get(session, ()))]

    def _with_ancestors(self, tips: list[str | None]) -> list[Checkpoint]:
        found: dict[str, Checkpoint] = {}
        for tip in tips:
            line: dict[str, Checkpoint] = {}
            while tip and tip in self.checkpoints and tip not in found and tip not in line:
                line[tip], tip = self.checkpoints[tip], self.checkpoints[tip].parent
            found.update(reversed(line.items()))
        return list(found.values())
