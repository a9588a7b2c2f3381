"""What the extension does by itself, as the context fills. The window is 60,000 tokens."""

import json
import re
import shlex
import sys
from pathlib import Path

from support.pi import assistant, log, user
from support.pi_host import until

RULE = "Never touch the vendor folder, whatever happens"


def talk(share):
    """A history with no tool output to prune, which fills about this share of the window."""
    turns = ([user(f"Explain topic {n}"), assistant(log(f"n{n:02}", 20))] for n in range(round(share * 184)))
    return [user(RULE), assistant("Noted."), *(message for turn in turns for message in turn)]


def compactions(pi):
    return [event for event in pi.seen("compaction_end") if event.get("result")]


def skip_ahead(pi):
    """Fire the extension's timers now, and wait for all that they began."""
    pi.command("/fire-timers")
    pi.command("/await-timers")


def test_a_preview_comes_first_so_that_the_idle_compaction_asks_no_model(start_pi, model):
    pi = start_pi(talk(0.6))
    sent = pi.say("Hello")
    assert 0.62 < sent.tokens / model.window < 0.7
    (usage,) = until(lambda: pi.entries("usage"))
    assert usage["usage"]["input"] == model.asked("extract")[0].tokens
    assert pi.entries("compaction") == []
    assert any(re.fullmatch(r"compactd 6\d% · preparing", footer or "") for footer in pi.footers())

    pi.say("Say more", log("more", 300))
    pi.say("Thanks")
    until(lambda: compactions(pi))

    assert len(model.asked("extract")) == 1
    after = pi.say("Carry on")
    assert RULE in after.text
    assert "model note 1" in after.text
    assert after.tokens < sent.tokens * 0.7
    assert re.fullmatch(r"compactd [1-4]\d%", pi.footers()[-1])


def test_the_idle_compaction_waits_for_a_busy_pi_and_blocks_no_prompt(start_pi, model):
    model.delays["extract"] = 600
    pi = start_pi(talk(0.72))
    pi.say("Hello")
    until(lambda: model.asked("extract"))
    assert pi.command("/fire-timers") == "1 fired so far"
    model.delays["chat"] = 600
    pi.call("prompt", message="Something slow")
    until(lambda: len(model.asked("chat")) == 2)
    del model.delays["extract"]
    skip_ahead(pi)
    assert pi.seen("compaction_start") == []

    model.delays.clear()
    until(lambda: compactions(pi))
    assert not any(request.abandoned for request in model.requests)
    assert [event["aborted"] for event in pi.seen("agent_settled")] == [False, False]


def test_a_tool_loop_of_70_calls_is_compacted_between_batches_and_finishes(start_pi, model):
    steps = [("write", {"path": f"out/{n}.txt", "content": log(f"s{n}", 100)}) for n in range(70)]
    pi = start_pi([], autocompact={"prune": False})
    sent = pi.say("Write all 70 files", *steps, "All are written.")

    assert pi.call("get_last_assistant_text")["text"] == "All are written."
    assert [event["aborted"] for event in pi.seen("agent_settled")] == [False]
    assert len(model.asked("chat")) == 71
    assert 0.85 < max(request.tokens for request in model.asked("chat")) / model.window < 0.93
    assert len(pi.entries("compaction")) >= 2
    assert model.asked("builtin") == []
    assert "Write all 70 files" in sent.text
    assert "out/0.txt" in sent.text


def test_a_window_too_small_for_pi_s_own_tail_is_still_compacted(start_pi, model):
    model.window = 20_000
    pi = start_pi(talk(0.21), settings={"compaction": {"reserveTokens": 500}})
    before = pi.say("Hello")

    assert 0.7 < before.tokens / model.window < 0.9
    assert len(pi.entries("compaction")) == 1
    assert pi.say("Carry on").tokens < before.tokens
    assert pi.seen("compaction_end") == []


def test_a_failing_model_is_retried_once_and_the_summary_is_then_mechanical(start_pi, model):
    model.failures["extract"] = 401
    pi = start_pi(talk(0.72))
    pi.say("Hello")
    (done,) = until(lambda: compactions(pi))

    assert done["result"]["details"]["strategy"] == "mechanical"
    assert RULE in done["result"]["summary"]
    assert 2 <= len(model.asked("extract")) <= 3
    assert len(pi.notices("warning")) == 1


def test_a_failed_compaction_is_retried_once(start_pi, model):
    """The server's summary is blank, so Pi's own compactor runs, and its model refuses."""
    model.failures["builtin"] = 400
    server = shlex.join([sys.executable, str(Path(__file__).with_name("blank_server.py"))])
    pi = start_pi(talk(0.72), environment={"COMPACTD": server})
    pi.say("Hello")
    until(lambda: len(pi.seen("compaction_end")) == 2)
    skip_ahead(pi)

    assert ["errorMessage" in event for event in pi.seen("compaction_end")] == [True, True]
    assert "gave an empty summary" in pi.notices("warning")[0]
    assert pi.entries("compaction") == []


def test_off_stops_the_triggers_until_on_and_survives_a_reload(start_pi, model):
    pi = start_pi(talk(0.72))
    assert "off" in pi.command("/autocompact off")
    pi.command("/reload-now")
    pi.say("Hello")
    skip_ahead(pi)
    assert model.asked("extract") == []
    assert re.fullmatch(r"compactd 7\d% · off", pi.footers()[-1])

    pi.command("/autocompact on")
    until(lambda: compactions(pi))
    pi.command("/rollback")
    assert log("n00", 20) in pi.say("Once more").text
    skip_ahead(pi)
    assert len(compactions(pi)) == 1


def test_shadow_mode_records_the_decision_and_hides_the_footer_if_asked(start_pi, model):
    pi = start_pi(talk(0.72), autocompact={"shadow": True, "showStatus": False})
    pi.say("Hello")
    until(lambda: "full: Over the threshold of 70%" in pi.command("/compaction-stats"))

    assert model.asked("extract") == []
    assert pi.entries("compaction") == []
    assert not any(pi.footers())


def test_a_timer_after_a_reload_or_a_session_switch_does_not_crash(start_pi, model, session_file):
    model.delays["extract"] = 600
    pi = start_pi(talk(0.72))
    for count, replace in enumerate((lambda: pi.command("/reload-now"), lambda: pi.call("new_session"))):
        pi.say("Hello")
        until(lambda count=count: len(model.asked("extract")) > count)
        replace()
    skip_ahead(pi)

    assert all(request.abandoned for request in model.asked("extract"))
    assert RULE not in pi.say("A new start").text
    assert len(pi.children()) == 1
    assert pi.notices("warning") + pi.notices("error") == []
    assert "compaction" not in [json.loads(line)["type"] for line in session_file.read_text().splitlines()]
