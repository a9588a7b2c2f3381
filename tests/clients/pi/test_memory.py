"""Recall, pins, forgetting, and the view of the context."""

import re

from support.pi import assistant, turns, user
from support.pi_host import write_session

SECRET = "the door code is walrus-4471"
HISTORY = [user(f"Remember that {SECRET}"), assistant("Noted."), *turns(8)]


def test_recall_searches_the_branch_and_with_all_the_project(start_pi, workspace, tmp_path):
    pi = start_pi(HISTORY)
    pi.call("compact")
    found = pi.command("/recall walrus-4471")
    assert SECRET in found
    ref = re.search(r"\bm\d\w*", found)[0]
    assert "Noted." in pi.command(f"/recall --around 1 {ref}")
    assert "Usage: /recall" in pi.command("/recall --everywhere walrus")
    assert "Usage: /recall" in pi.command("/recall --all")

    other = start_pi(session=write_session(tmp_path / "sessions" / "other.jsonl", workspace, turns(1, "x")))
    assert SECRET not in other.command("/recall walrus-4471")
    assert SECRET in other.command("/recall --all walrus-4471")
    assert SECRET not in other.use_tool("recall", query="walrus-4471")
    assert SECRET in other.use_tool("recall", query="walrus-4471", scope="project", since="")


def test_pins_are_made_listed_and_removed_and_the_agent_s_are_labelled(start_pi):
    pi = start_pi(HISTORY)
    assert "no pins" in pi.command("/pin")
    assert "Pinned for this session" in pi.command("/pin Use  --frozen, always")
    assert "every session" in pi.command("/pin --project Deploy on Tuesdays")
    assert "Pinned" in pi.use_tool("pin", text="The port is 8443")

    listed = pi.command("/pin")
    assert re.search(r"session +Use  --frozen, always", listed)
    assert re.search(r"project +Deploy on Tuesdays", listed)
    agents = re.search(r"(\S+) +session, by the agent +The port is 8443", listed)[1]
    assert "8443" not in pi.command(f"/pin --remove {agents}")
    assert "no pin is called" in pi.command(f"/pin --remove {agents}")
    assert "Usage: /pin" in pi.command("/pin --project")

    pi.call("new_session")
    listed = pi.command("/pin")
    assert "Tuesdays" in listed
    assert "frozen" not in listed


def test_context_shows_what_was_dropped_and_forget_erases_only_once_the_user_agrees(start_pi, workspace):
    pi = start_pi(HISTORY)
    assert re.search(r"tool results.*█|█.*tool results", pi.command("/context"))
    assert not (workspace / ".pi").exists()
    pi.call("compact")
    assert "Please handle topic t0 next" in pi.command("/context")

    question, shown = pi.answer("/forget walrus-4471", confirmed=False)
    assert "door code" in question
    assert shown == "Nothing was erased."
    assert SECRET in pi.command("/recall door code")

    pi.answer("/forget walrus-4471", confirmed=True)
    assert "walrus" not in pi.command("/recall door code")
    assert "Usage: /forget" in pi.command("/forget")
    assert "Usage: /forget" in pi.command("/forget --before 2026-01-01 and a text")
