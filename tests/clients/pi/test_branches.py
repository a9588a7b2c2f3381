"""Summaries of a branch that the user leaves in /tree."""

from support.pi import assistant, log, turns, user
from support.pi_host import until

TRUNK, TRIED = "Never touch the vendor folder", "Try it with a thread pool instead"
HISTORY = [user(TRUNK), assistant("Noted."), user(TRIED), assistant("Trying."), *turns(8)]
# The entry of the first reply.
FORK = "e1"


def test_the_summary_is_compactd_s_and_the_branch_can_be_recalled(start_pi, model):
    pi = start_pi(HISTORY)
    pi.command(f"/leave-for {FORK} why it was slow")
    (entry,) = pi.entries("branch_summary")
    (request,) = model.asked("extract")

    assert "why it was slow" in request.text
    assert TRIED in entry["summary"]
    assert TRUNK not in entry["summary"]
    assert "src/t3.py" in entry["details"]["modifiedFiles"]
    assert entry["usage"]["input"] == request.tokens
    assert (model.asked("builtin"), pi.notices()) == ([], [])
    assert entry["summary"] in pi.say("Use processes").text

    assert "t2 worker 41" not in pi.use_tool("recall", query="t2 worker 41")
    assert "t2 worker 41" in pi.use_tool("recall", query="t2 worker 41", scope="project")

    assert "-branch-" not in pi.command("/recall --all --role user Use processes").partition("\n")[0]

    for _ in range(2):
        pi.say("More", log("reply", 400))
    assert TRIED not in pi.call("compact")["summary"]
    assert TRIED in pi.use_tool("recall", query="thread pool")


def test_a_compacted_branch_is_summarised_from_its_own_messages_and_only_on_request(start_pi, model):
    pi = start_pi(HISTORY)
    pi.call("compact")
    pi.say("One last idea")
    pi.command(f"/leave-for {FORK}")
    (entry,) = pi.entries("branch_summary")

    assert [entry["summary"].count(words) for words in (TRUNK, TRIED, "One last idea")] == [0, 1, 1]
    assert pi.notices("warning") == []

    pi.say("Another idea")
    asked = len(model.requests)
    pi.command(f"/goto {FORK}")
    assert (pi.entries("branch_summary"), len(model.requests)) == ([entry], asked)


def test_pi_writes_it_when_the_server_is_missing(start_pi):
    pi = start_pi(HISTORY, environment={"COMPACTD": "/nowhere"})
    pi.command(f"/leave-for {FORK}")

    assert "Pi's own compactor" in pi.entries("branch_summary")[0]["summary"]
    assert len(until(lambda: pi.notices("warning"))) == 1
