"""Telling whether what the assistant once said has been overtaken by what it did later."""

import re
from collections import defaultdict

from compactd.extract.facts import Commit, Edit, Fact
from compactd.extract.ledger import Ledger

_CODE = re.compile(r"`([^`\n]{4,80})`")
_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")


class Overtaken:
    def __init__(self, latest: Ledger) -> None:
        self._edits = latest.all(Edit)
        self._replaced_text = "\0".join(edit.old for edit in self._edits)
        commits = latest.all(Commit)
        self._lost_commits = {commit.hash[:7] for commit in commits if commit.superseded_by and commit.hash}
        self._settings: defaultdict[str, list[Edit]] = defaultdict(list)
        for edit in self._edits:
            for key in edit.keys:
                self._settings[key].append(edit)

    def __call__(self, said: Fact, text: str) -> bool:
        """Whether it names a commit that is gone, or code or a setting of the agent's that was replaced."""
        if self._lost_commits.intersection(found[:7] for found in _HASH.findall(text)):
            return True
        codes = (code.removesuffix("()") for code in _CODE.findall(text))
        return any(self._is_set_again(said, code) or self._came_and_went(said, code) for code in codes)

    def _is_set_again(self, said: Fact, key: str) -> bool:
        edits = self._settings.get(key, ())
        files = {edit.path for edit in edits if edit.turn == said.turn}
        return any(edit.turn > said.turn and edit.path in files for edit in edits)

    def _came_and_went(self, said: Fact, code: str) -> bool:
        if code not in self._replaced_text:
            return False
        touching = [edit for edit in self._edits if code in edit.old or code in edit.new]
        # What was there before the agent came is history, and what it says of that stays true.
        if code in touching[0].old or touching[0].turn > said.turn or touching[-1].position < said.position:
            return False
        left: dict[str, int] = {}
        for edit in touching:
            before = 0 if edit.is_whole_file else left.get(edit.path, 0) - edit.old.count(code)
            left[edit.path] = before + edit.new.count(code)
        return all(count <= 0 for count in left.values())
