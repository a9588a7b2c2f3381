"""Pi asks for a summary, and the model is sent compactd's."""

import json
import shutil

from support import needs
from support.pi import assistant, log, read, turns, user
from support.pi_host import copy_session, until
from support.specs import archive

RULE = "Never touch the vendor folder, whatever happens"
HISTORY = [user(RULE), assistant("Noted."), *turns(8)]
LONG_REPLY = log("reply", 400)


def grow(pi, *requests):
    """Enough conversation for another compaction, with `requests` out of its tail."""
    for request in (*requests, "Go on"):
        pi.say(request, LONG_REPLY)


def test_history_from_before_the_extension_is_summarised_with_a_focus_paid_for_and_sent(start_pi, model):
    pi = start_pi(HISTORY)
    result = pi.call("compact", customInstructions="the retry logic")

    (request,) = model.asked("extract")
    assert "the retry logic" in request.text
    totals = pi.call("get_session_stats")
    assert result["usage"]["input"] == totals["tokens"]["input"] == request.tokens
    assert totals["cost"] > 0

    sent = pi.say("What is next?")
    assert result["summary"] in sent.text
    assert RULE in result["summary"]
    assert "model note 1" in result["summary"]
    assert "use the `recall` tool" in result["summary"]
    assert log("t0") not in sent.text
    assert "Topic t7 is handled." in sent.texts
    assert log("t7") not in sent.text
    assert log("t7", 3) in sent.text
    assert result["details"]["checkpoint"]
    assert "src/t0.py" in result["details"]["modifiedFiles"]
    assert model.asked("builtin") == []
    assert pi.notices("warning") == []


def test_three_compactions_chain_across_a_restart(start_pi, model, cli):
    pi = start_pi(HISTORY)
    pi.call("compact")
    grow(pi, "Second rule: use tabs")
    pi.call("compact")
    pi.quit()
    pi = start_pi()
    grow(pi, "Third rule: write in French")
    pi.call("compact")

    sent = pi.say("Carry on")
    for words in (RULE, "Second rule: use tabs", "Third rule: write in French", "# Conversation summary"):
        assert words in sent.text
    assert sent.text.count("# Conversation summary") == 1
    assert sent.text.count("Second rule: use tabs") == 1
    last = model.asked("extract")[-1]
    assert "model note 2" in last.text
    assert "t0 worker" not in last.text
    _, second, third = (entry["details"] for entry in pi.entries("compaction"))
    assert "src/t0.py" in third["modifiedFiles"]
    assert json.loads(cli("rollback", third["checkpoint"], "--json").stdout)["parent"] == second["checkpoint"]


def test_a_compaction_by_pi_itself_is_picked_up(start_pi, model):
    alone = start_pi(HISTORY, extensions=())
    alone.call("compact")
    grow(alone, "Now the parser")
    alone.quit()

    summary = start_pi().call("compact")["summary"]
    assert RULE in summary
    assert "Now the parser" in summary
    assert "Summary by Pi's own compactor" in model.asked("extract")[0].text


def test_a_split_turn_keeps_its_request_and_whole_tool_pairs(start_pi):
    reads = [message for n in range(15) for message in read(f"src/part{n}.py", log(f"part{n}"))]
    pi = start_pi([user("Audit every part for races"), *reads])
    result = pi.call("compact")

    sent = pi.say("Continue")
    assert "Audit every part for races" in result["summary"]
    calls = [call["id"] for message in sent.messages for call in message.get("tool_calls", ())]
    assert [message["tool_call_id"] for message in sent.messages if message["role"] == "tool"] == calls
    assert 0 < len(calls) < 15


def test_pi_s_own_threshold_and_per_model_settings_get_compactd_s_summary(start_pi, model):
    for_model = {"local/main": {"keepRecentTokens": 3_000, "reserveTokens": 50_000}}
    pi = start_pi(HISTORY, settings={"compaction": {"modelOverrides": for_model}})
    pi.say("Hello")

    assert [event["reason"] for event in pi.seen("compaction_end")] == ["threshold"]
    assert RULE in pi.entries("compaction")[0]["summary"]
    assert model.asked("builtin") == []


def test_an_overflow_is_compacted_and_the_turn_retried(start_pi, model):
    pi = start_pi([*HISTORY, *turns(30, "more")], window=200_000)
    model.window = 30_000
    sent = pi.say("One more thing", "Here it is.")

    assert model.asked("chat")[0].refused
    assert [event["reason"] for event in pi.seen("compaction_end")] == ["overflow"]
    assert not sent.refused
    assert RULE in sent.text
    assert sent.texts[-1] == "One more thing"
    assert pi.call("get_last_assistant_text")["text"] == "Here it is."


def test_an_overflow_that_the_usual_tail_would_not_cure_keeps_less(start_pi, model):
    pi = start_pi([*HISTORY, *turns(6, "more")], window=400_000, autocompact={"keepRecentTokens": 90_000})
    model.window = 16_000
    sent = pi.say("One more thing")

    assert model.asked("chat")[0].refused
    assert not sent.refused
    assert RULE in pi.entries("compaction")[0]["summary"]


def test_pi_is_never_handed_an_empty_summary(start_pi, model):
    pi = start_pi(HISTORY, window=400_000, autocompact={"keepRecentTokens": 90_000})

    assert not pi.response(pi.send("compact"))["success"]
    assert "Nothing to gain" in pi.notices()[-1]
    assert pi.entries("compaction") == []
    assert log("t0") in pi.say("Hello").text


def test_a_fork_follows_its_parent_and_nothing_crosses(start_pi):
    pi = start_pi(HISTORY)
    pi.call("compact")
    grow(pi, "Take the walrus approach")
    pi.call("compact")
    (turn,) = [m for m in pi.call("get_fork_messages")["messages"] if "walrus" in m["text"]]
    pi.call("fork", entryId=turn["entryId"])

    assert "t1 worker 7 finished" in pi.use_tool("recall", query="t1 worker 7")
    assert "Nothing matches" in pi.use_tool("recall", query="walrus")
    grow(pi, "Take the penguin approach")
    summary = pi.call("compact")["summary"]
    assert RULE in summary
    assert "penguin approach" in summary
    assert "walrus approach" not in summary
    assert pi.notices("warning") == []


def test_a_move_in_the_tree_leaves_the_other_branch_behind(start_pi):
    pi = start_pi(HISTORY)
    pi.call("compact")
    (first,) = pi.entries("compaction")
    grow(pi, "Take the walrus approach")
    pi.call("compact")
    pi.command(f"/goto {first['id']}")
    grow(pi, "Take the penguin approach")
    pi.call("compact")

    sent = pi.say("Carry on")
    assert RULE in sent.text
    assert "penguin approach" in sent.text
    assert "walrus" not in sent.text


def test_a_deleted_store_is_rebuilt_from_the_session(start_pi, workspace):
    pi = start_pi(HISTORY)
    pi.call("compact")
    grow(pi, "Now the parser")
    pi.quit()
    shutil.rmtree(archive(workspace))

    pi = start_pi()
    assert RULE in pi.call("compact")["summary"]
    assert "t1 worker 7 finished" in pi.use_tool("recall", query="t1 worker 7")


def test_escape_cancels_the_model_call_and_stores_nothing(start_pi, model, workspace):
    model.delays["extract"] = 600
    pi = start_pi(HISTORY)
    compaction = pi.send("compact")
    (request,) = until(lambda: model.asked("extract"))
    pi.call("abort")

    assert not pi.response(compaction)["success"]
    until(lambda: request.abandoned)
    assert pi.entries("compaction") == []
    assert model.asked("builtin") == []
    assert not (archive(workspace) / "compaction-stats.jsonl").exists()
    model.delays.clear()
    assert RULE in pi.call("compact")["summary"]


def test_a_failing_model_gives_a_labelled_fallback(start_pi, model):
    model.failures["extract"] = 401
    pi = start_pi(HISTORY)
    result = pi.call("compact")

    assert result["details"]["strategy"] == "fallback"
    assert RULE in result["summary"]
    assert "The scripted model declines" in pi.notices("warning")[0]


def test_a_real_session_is_compacted(start_pi, model, workspace, session_file):
    copy_session(needs.corpus() / "pi" / "themes.jsonl", session_file, workspace)
    model.window = 200_000
    pi = start_pi(settings={"compaction": {}})
    result = pi.call("compact")

    sent = pi.say("Carry on")
    assert result["summary"] in sent.text
    assert sent.tokens < 50_000
    assert len(model.asked("extract")) == 1
