import json

import pytest

from support.formats import Codex, loaded, said


@pytest.fixture
def session():
    writer = Codex()
    writer.user("<permissions instructions>Ask first</permissions instructions>", role="developer")
    writer.user(
        "# AGENTS.md instructions for /work/app\n\nRules", "<environment_context>x</environment_context>"
    )
    writer.user("First")
    writer.line("event_msg", type="user_message", message="First")
    writer.say("Done.")
    return writer


def test_events_do_not_repeat_the_items(session):
    assert said(session.entries) == ["First"]
    assert list(filter(None, said(session.entries, "assistant"))) == ["Done."]


def test_a_rollback_drops_whole_requests(session, service):
    for request in ("Second", "Third"):
        session.user(request)
        session.write(f"{request}.py", "x")
        session.user("<turn_aborted>Interrupted</turn_aborted>")
        session.compacted("An undone summary")
    session.line("event_msg", type="thread_rolled_back", num_turns=2)
    session.user("Fourth")
    assert said(session.entries) == ["First", "Fourth"]
    assert service.extract("file-awareness", session.entries)["modified"] == []
    assert loaded(session.entries).compaction is None


def test_a_compaction_marks_what_has_left_the_context_and_repeats_nothing(session):
    position = len(loaded(session.entries).records)
    session.line("compacted", message="", replacement_history=[session.entries[3]["payload"]])
    session.user("Second")
    assert said(session.entries) == ["First", "Second"]
    assert loaded(session.entries).compaction.first_kept == position


def test_a_file_that_opens_with_a_compaction_is_read_from_the_history_in_it(session):
    fork = Codex("fork")
    fork.line("compacted", message="", replacement_history=[session.entries[3]["payload"]])
    fork.entries.append(session.entries[0])
    assert (said(fork.entries), loaded(fork.entries).session_id) == (["First"], "fork")


def test_a_command_that_outlives_its_call_gets_the_outcome_of_its_last_poll(session, service):
    session.tool("exec_command", session.output("running with session ID 4711"), cmd="npm test")
    session.tool("write_stdin", session.output("running with session ID 4711"), session_id=4711, chars="")
    assert service.extract("commands", session.entries)["jobs"] == [{"command": "npm test", "id": "4711"}]

    session.tool("write_stdin", session.output("exited with code 1", "2 failing"), session_id=4711, chars="")
    session.say("The tests fail.")
    commands = service.extract("commands", session.entries)
    assert commands["jobs"] == []
    assert [(run["command"], run["outcome"]) for run in commands["commands"]] == [
        ("npm test", "failed, exit 1")
    ]


def test_a_patch_that_does_not_apply_modifies_nothing(session, service):
    session.edit("a.py", "x", "y", error="apply_patch verification failed: no such lines")
    assert service.extract("file-awareness", session.entries)["modified"] == []


def test_a_command_that_the_user_ran_is_a_command(session, service):
    result = "<result>\nExit code: 2\nDuration: 0.1 seconds\nOutput:\nerror: no rule\n</result>"
    session.user(f"<user_shell_command>\n<command>\nmake all\n</command>\n{result}\n</user_shell_command>")
    (error,) = service.extract("error-observations", session.entries)
    assert (error["command"], error["outcome"]) == ("make all", "failed, exit 2")
    assert said(session.entries) == ["First"]


def test_an_answer_to_a_question_is_the_users(session):
    given = json.dumps({"answers": {"db": {"answers": ["SQLite"]}}})
    session.tool("request_user_input", given, questions=[{"id": "db", "question": "Which database?"}])
    assert said(session.entries) == ["First", "SQLite"]
