"""What follows from a selection, for everything that was made from its records; and carrying it out."""

import sqlite3
from collections.abc import Iterator

from msgspec.structs import replace

from compactd.archive import checkpoints, log, pins, schema, sessions
from compactd.archive.entries import Entries
from compactd.archive.forgetting import rules
from compactd.archive.forgetting.editing import edited, edited_throughout
from compactd.archive.forgetting.fingerprint import fingerprint
from compactd.archive.forgetting.selection import Selection
from compactd.archive.forgetting.sieve import Sieve
from compactd.archive.forgetting.traces import Traces
from compactd.archive.forgetting.written_files import WrittenFiles
from compactd.archive.inventory import Inventory
from compactd.archive.model import FORGOTTEN, Artifact, Checkpoint, Note, Summary, erased_hash
from compactd.archive.passages import full_text, shown_text
from compactd.archive.search import index
from compactd.text import one_line, strings


class Erasure:
    """Making one changes nothing."""

    def __init__(
        self, db: sqlite3.Connection, inventory: Inventory, selection: Selection, files: WrittenFiles
    ) -> None:
        self._db, self._inventory, self.selection = db, inventory, selection
        self._sieve = Sieve({0: selection.rule})
        self._undo = {each: checkpoints.read_undo(db, each) for each in inventory.checkpoints}
        # Those that hold a changed record, or follow one that does.
        self._touched = inventory.descendants(selection.matches.keys() | selection.replacements.keys())
        self._going = inventory.checkpoints.keys() - inventory.needed_without(selection.sessions)
        self.files = files
        self._traces = self._find_traces()
        self.pins = dict(self._changed_pins())
        self.checkpoints = {each.id: each for each in self._changed_checkpoints()}
        self._change_files()

    @property
    def is_empty(self) -> bool:
        return not (self.selection.erased or self.selection.matches or self.pins or self.checkpoints)

    def carry_out(self) -> None:
        """The caller commits, and then shrinks the file."""
        db, selection = self._db, self.selection
        self.files.write()
        # So that little is left in the file if the process dies before it is shrunk.
        db.execute("PRAGMA secure_delete = ON")
        log.replace(db, selection.replacements, selection.erased)
        for checkpoint in self.checkpoints.values():
            self._rewrite(checkpoint)
        for checkpoint_id in self._inventory.checkpoints.keys() - self.checkpoints.keys() - self._going:
            self._scrub_undo(checkpoint_id)
        pins.change(db, self.pins)
        sessions.remove(db, self._inventory, selection.sessions)
        index.drop(db)
        schema.empty_derived(db)

    def leave_rule(self) -> None:
        selection = self.selection
        if selection.rule.by_session or selection.rule.anywhere:
            old = (self._inventory.checkpoints[each].summary.text for each in self._touched | self._going)
            selection.rule.summaries = [fingerprint(summary) for summary in set(old) if summary]
        rules.add(self._db, selection.rule)

    def _find_traces(self) -> Traces:
        selection, stored = self.selection, self._inventory.checkpoints
        if not selection.erased:
            return Traces()
        tainted = self._touched | self._going
        noted: dict[bool, set[str]] = {True: set(), False: set()}
        for each in stored.values():
            noted[each.id in tainted].update(strings([note.value for note in each.notes.values()]))
        gone = (shown_text(m) for _, record in selection.matches.values() for m in record.messages)
        staying = (
            full_text(message)
            for entry, record in self._inventory.records(self._db)
            if entry.ref not in selection.erased and entry.ref not in selection.replacements
            for message in record.messages
        )
        refs = {e.ref_of(part) for e, _ in selection.matches.values() for part in range(e.span)}
        unowned = [data for path, data in self.files.data.items() if not self._owners(path)]
        return Traces.among(unowned, refs, gone, noted[True] - noted[False], staying)

    def _owners(self, path: str) -> set[str]:
        """The checkpoints of which the file is an artifact."""
        as_it_is = self.files.as_artifact(path)
        return {each for each, undo in self._undo.items() if as_it_is in undo.artifacts}

    def _changed_pins(self) -> Iterator[tuple[str, str | None]]:
        """None for one that goes."""
        rule = self.selection.rule
        for pin in pins.read_all(self._db):
            text = self._sieve.summary(pin.text)
            is_spared = rule.before and pin.created >= rule.before
            if pin.session in self.selection.sessions and not is_spared:
                yield pin.id, None
            elif text != pin.text:
                yield pin.id, text if text.replace(FORGOTTEN, "").strip() else None

    def _changed_checkpoints(self) -> Iterator[Checkpoint]:
        """Parents come before their children."""
        notes_of: dict[str | None, dict[str, Note]] = {}
        old_pins = [one_line(pin.shown) for pin in pins.read_all(self._db) if pin.id in self.pins]
        for old in self._inventory.checkpoints.values():
            if old.id in self._touched and self.selection.erased:
                # The model starts again from the last notes that it made without the messages.
                notes = notes_of.get(old.parent, {})
            else:
                notes = {
                    name: note._replace(value=self._cleaned(note.value)) for name, note in old.notes.items()
                }
            notes_of[old.id] = notes
            new = replace(old, notes=notes, focus=self._sieve.summary(old.focus))
            flat = one_line(text := old.summary.text)
            shows_it = self._sieve.summary(text) != text or self._traces.are_in(flat)
            if old.id not in self._going and (
                old.id in self._touched or new != old or shows_it or any(pin in flat for pin in old_pins)
            ):
                yield replace(new, summary=Summary())

    def _cleaned(self, value: object) -> object:
        return edited_throughout(self._traces.without(value), self._sieve.summary)

    def _change_files(self) -> None:
        tainted = self._touched | self._going
        for path, data in self.files.data.items():
            owners = self._owners(path) if self.selection.erased else set()
            if owners and owners <= tainted:
                self.files.change(path, type(data)(), made_by=min(owners - self._going, default=None))
            elif not owners:
                self.files.change(path, self._cleaned(data))
        self.files.change_stats(self.selection.sessions, self.selection.rule.before, self._sieve.text)
        self.files.drop_previews(lambda text: not self.is_empty or self._sieve.summary(text) != text)

    def _rewrite(self, checkpoint: Checkpoint) -> None:
        undo, selection = self._undo[checkpoint.id], self.selection
        # A stub has the gist of its original.
        stubbed = {
            position: edited(raw, self._sieve.summary)
            for position, raw in undo.stubbed.items()
            if checkpoint.entries[position].ref not in selection.replacements
        }
        entries = tuple(
            entry._replace(digest=erased_hash(entry.digest)) if entry.ref in selection.erased else entry
            for entry in checkpoint.entries
        )
        artifacts = [Artifact(each.path, type(each.data)()) for each in undo.artifacts]
        checkpoints.rewrite(
            self._db,
            replace(checkpoint, entries=Entries(entries)),
            undo._replace(artifacts=artifacts, stubbed=stubbed),
        )

    def _scrub_undo(self, checkpoint_id: str) -> None:
        """An artifact or a stub may hold what the summary had no room for."""
        undo = self._undo[checkpoint_id]
        scrubbed = undo._replace(
            artifacts=[each._replace(data=self._cleaned(each.data)) for each in undo.artifacts],
            stubbed={position: edited(raw, self._sieve.summary) for position, raw in undo.stubbed.items()},
        )
        if scrubbed != undo:
            checkpoints.rewrite(self._db, self._inventory.checkpoints[checkpoint_id], scrubbed)
