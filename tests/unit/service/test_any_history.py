"""Whatever hosts and users do, a summary has each user message of its branch once, and nothing of another."""

import itertools
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from support import pi
from support.direct import Direct
from support.specs import artifact, mechanical, write_spec

choices = st.integers(0, 99)


@dataclass(frozen=True)
class Branch:
    """What a host knows of one conversation."""

    session: str
    # Each message with its entry id.
    entries: list = field(default_factory=list)
    # The compactions on this branch: the checkpoint, and how many messages it reaches.
    checkpoints: list = field(default_factory=list)
    # The session's head is the last of those, so that a request need not name it.
    is_at_head: bool = True

    @property
    def messages(self):
        return [message for _, message in self.entries]

    @property
    def starts(self):
        return [n for n, message in enumerate(self.messages) if message["role"] == "user"]


class Hosts(RuleBasedStateMachine):
    has_times = True

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.root, self.numbers = Path(self.folder.name), itertools.count()
        write_spec(self.root, {"user-messages": mechanical()})
        self.service, self.branches = Direct(self.root), [Branch("first")]

    def teardown(self):
        self.service.__exit__()
        self.folder.cleanup()

    @property
    def branch(self):
        return self.branches[-1]

    def change(self, **fields):
        self.branches[-1] = replace(self.branch, **fields)

    def with_edits(self, edits):
        edited = pi.with_edits(self.branch.messages, edits)
        self.change(entries=[(name, new) for (name, _), new in zip(self.branch.entries, edited, strict=True)])

    @initialize()
    def begin(self):
        self.append(says_continue=False)

    @rule(says_continue=st.booleans())
    def append(self, says_continue):
        turn = pi.turn(f"t{next(self.numbers)}", lines=16)
        turn[0] = pi.user("continue") if says_continue else turn[0]
        for message in turn if not self.has_times else ():
            del message["timestamp"]
        self.change(entries=self.branch.entries + [(f"e{next(self.numbers)}", message) for message in turn])

    @rule(choice=choices)
    def clear_an_output(self, choice):
        results = [n for n, message in enumerate(self.branch.messages) if message["role"] == "toolResult"]
        self.with_edits([{"index": results[choice % len(results)], "text": "[cleared]"}])

    @rule()
    def prune(self):
        params = {"messages": self.branch.messages, "parent": None, "keepRecentTokens": 1, "force": True}
        self.with_edits(self.service.call("prune", sessionId=self.branch.session, **params)["edits"])

    @precondition(lambda self: len(self.branch.starts) > 1)
    @rule(choice=choices)
    def go_back_and_say_something_else(self, choice):
        end = self.branch.starts[1:][choice % (len(self.branch.starts) - 1)]
        valid = [(checkpoint, reach) for checkpoint, reach in self.branch.checkpoints if reach <= end]
        is_at_head = self.branch.is_at_head and valid == self.branch.checkpoints
        self.change(entries=self.branch.entries[:end], checkpoints=valid, is_at_head=is_at_head)
        self.append(says_continue=False)

    @rule()
    def fork(self):
        self.branches.append(replace(self.branch, session=f"fork{next(self.numbers)}", is_at_head=False))

    @rule()
    def switch_session(self):
        self.branches.insert(0, self.branches.pop())

    @rule()
    def restart(self):
        self.service.__exit__()
        self.service = Direct(self.root)

    @precondition(lambda self: self.branch.checkpoints and self.branch.is_at_head)
    @rule()
    def roll_back(self):
        *earlier, (checkpoint, _) = self.branch.checkpoints
        parent = self.service.call("rollback", sessionId=self.branch.session, checkpoint=checkpoint)["parent"]
        self.change(checkpoints=earlier, is_at_head=parent == (earlier[-1][0] if earlier else None))

    @rule(sends=st.sampled_from(["file", "whole", "new", "overlap"]), names_parent=st.booleans())
    def compact(self, sends, names_parent):
        branch = self.branch
        parent, reach = branch.checkpoints[-1] if branch.checkpoints else (None, 0)
        start = {"new": reach, "overlap": max(0, reach - 3)}.get(sends, 0)
        params = {"sessionId": branch.session, "keepRecentTokens": 0, "format": "pi"}
        params |= (
            {"transcriptPath": self.saved()} if sends == "file" else {"messages": branch.messages[start:]}
        )
        if names_parent or (sends in ("new", "overlap") and not branch.is_at_head):
            params["parent"] = parent

        result = self.service.call("compact", **params)

        typed = [branch.messages[start]["content"][0]["text"] for start in branch.starts]
        assert [entry["text"] for entry in artifact(self.root, "user-messages")] == typed
        assert result["warnings"] == []
        earlier = [pair for pair in branch.checkpoints if pair[1] < len(branch.entries)]
        self.change(checkpoints=[*earlier, (result["checkpoint"], len(branch.entries))], is_at_head=True)

    def saved(self):
        names = [None, *(name for name, _ in self.branch.entries)]
        lines = [
            {"type": "message", "id": name, "parentId": parent, "message": message}
            for parent, (name, message) in zip(names, self.branch.entries, strict=False)
        ]
        return str(pi.write_jsonl(self.root / "session.jsonl", lines))


class HostsWithoutTimes(Hosts):
    has_times = False


@pytest.mark.parametrize("machine", [Hosts, HostsWithoutTimes])
def test_each_user_message_of_the_branch_appears_exactly_once(machine):
    run_state_machine_as_test(machine, settings=settings(max_examples=40, stateful_step_count=40))
