"""Slash commands, the agent's tools, settings and the event bus."""

import json
import re

import pytest

from support.pi import assistant, log, turns, user
from support.pi_host import EXTENSION, write_json
from support.specs import archive

RULE = "Never touch the vendor folder, whatever happens"
HISTORY = [user(RULE), assistant("Noted."), *turns(8)]
SHARED_SPEC = """
extracts:
  tickets:
    description: Tickets
    persist: .pi/session-state/tickets.json
    format: "Array of { ticket: string }"
    strategy: mechanical
    scope: project
    match: { role: user, pattern: '(?P<ticket>[A-Z]+-\\d+)' }
"""


def write_spec(workspace, name, text):
    (folder := workspace / ".pi" / "compaction").mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.yaml").write_text(text)


def compact_again(pi):
    pi.say("More", log("reply", 400))
    pi.say("And more", log("reply", 400))
    return pi.call("compact")


def test_use_stats_and_clean(start_pi, workspace):
    pi = start_pi(HISTORY)
    assert re.search(r"spec is summary\nAvailable: .*debugging", pi.command("/compaction-use"))
    assert "debugging" in pi.command("/compaction-use debuging")
    assert "debuging" in pi.notices("error")[-1]
    assert "No summaries" in pi.command("/compaction-stats")

    assert "spec is debugging" in pi.command("/compaction-use debugging")
    pi.call("compact")
    assert "<hypotheses>" in pi.say("Carry on").text
    stats = pi.command("/compaction-stats")
    assert re.search(r"debugging +single +[\d,]+", stats)
    assert re.search(r"hypotheses +█", stats)

    (orphan := archive(workspace) / "old.json").write_text("[]")
    assert "old.json" in pi.command("/compaction-clean")
    assert "Usage: /compaction-clean [--confirm]" in pi.command("/compaction-clean --confrim")
    assert orphan.exists()
    assert "Removed 1 of 1" in pi.command("/compaction-clean --confirm")
    assert not orphan.exists()


def test_a_dry_run_shows_the_summary_as_text_and_changes_nothing(start_pi, model, workspace):
    pi = start_pi([user("Title \x1b]0;owned\x07 here"), *HISTORY])
    report = pi.command("/compaction-dry-run reviewing --skip-llm")
    assert re.search(r"findings +llm +0 +skipped", report)
    assert RULE in report
    assert "\x1b" not in report
    assert model.requests == []

    assert "model note 1" in pi.command("/autocompact preview")
    assert pi.call("get_session_stats")["tokens"]["input"] == model.requests[0].tokens
    assert "Usage:" in pi.command("/compaction-dry-run --skip")
    assert not (workspace / ".pi").exists()
    assert "model note" not in pi.say("Hello").text


def test_the_agent_can_try_the_skill_s_spec_on_a_short_conversation(start_pi, workspace):
    skill = (EXTENSION.parent / "skills" / "compaction-specs" / "SKILL.md").read_text()
    write_spec(workspace, "mine", re.search(r"```yaml\n(.*?)```", skill, re.S)[1])
    write_spec(workspace, "broken", "extracts:\n  plan:\n    strategy: mechanicl\n")
    pi = start_pi([])
    assert "compaction-specs" in pi.say("Please fix PAY-17").texts[0]

    report = pi.use_tool("compaction_dry_run", spec="mine", skip_llm=True)
    assert re.search(r"tickets +mechanical +\d+ +kept", report)
    assert "Warning" not in report
    assert "model note" not in report
    assert "model note" in pi.use_tool("compaction_dry_run", spec="mine")
    assert re.search(r"broken\.yaml:\d+", pi.use_tool("compaction_dry_run", spec="broken"))
    assert "either 'query' or 'ref'" in pi.use_tool("recall")


def test_autocompact_shows_the_status_and_compacts_with_a_focus(start_pi, model):
    pi = start_pi(HISTORY, autocompact={"prewarmThreshold": 0.6, "maxSummarizerChunks": 3})
    status = pi.command("/autocompact")
    assert re.search(r"Usage +[\d,]+ of 60,000 tokens \(\d+%\)", status)
    assert "60% when idle, 90% at once" in status
    assert re.search(r"Chunk cap +3\n.*Last strategy +none yet", status, re.S)
    assert "Usage: /autocompact" in pi.command("/autocompact of")

    pi.command("/autocompact compact the  retry logic")
    pi.wait_for("compaction_end")
    assert "retry logic" in model.asked("extract")[0].text
    assert re.search(r"Last strategy +single", pi.command("/autocompact status"))


def test_rollback_restores_the_messages_the_size_and_the_artifacts_for_good(start_pi, workspace):
    artifact = archive(workspace) / "user-messages.json"
    pi = start_pi(HISTORY)
    assert "no compaction" in pi.command("/rollback")
    pi.say("Hello")
    size = pi.call("get_session_stats")["contextUsage"]
    assert pi.call("compact")["tokensBefore"] == size["tokens"]
    assert f" {size['tokens']:,} " in pi.command("/compaction-stats")
    assert RULE in artifact.read_text()

    assert "Rolled back" in pi.command("/rollback")
    assert json.loads(artifact.read_text()) == []
    status = pi.command("/autocompact")
    assert pi.call("get_session_stats")["contextUsage"] == size
    assert re.findall(r"([\d,]+) of 60,000", status) == [f"{size['tokens']:,}"] * 2
    assert pi.footers()[-1] == f"compactd {size['percent']:.0f}%"

    pi.quit()
    sent = start_pi().say("Carry on")
    assert log("t0") in sent.text
    assert "# Conversation summary" not in sent.text


def test_rollback_keeps_the_turns_since_and_can_go_further_back(start_pi, session_file):
    pi = start_pi(HISTORY)
    first = pi.call("compact")
    pi.say("Between the two")
    second = compact_again(pi)
    pi.say("After the second")
    original = session_file.read_bytes()

    assert "Rolled back" in pi.command("/rollback")
    sent = pi.say("Once")
    assert first["summary"] in sent.text
    assert second["summary"] not in sent.text
    assert {"Between the two", "After the second"} <= set(sent.texts)

    pi.command("/rollback")
    sent = pi.say("Twice")
    assert "# Conversation summary" not in sent.text
    assert {RULE, log("t0"), "Between the two", "After the second", "Once"} <= set(sent.texts)
    assert session_file.read_bytes() == original
    assert pi.call("compact")["summary"].count("Between the two") == 1
    assert all("in a copy of the session" in notice for notice in pi.notices("warning") + pi.notices("error"))


def test_the_workflow_event_chooses_one_compaction_s_spec_and_the_hooks_are_emitted(start_pi):
    pi = start_pi(HISTORY)
    pi.command('/workflow {"spec": "reviewing"}')
    result = pi.call("compact")
    assert result["details"]["spec"] == "reviewing"
    hooks = dict(notice.split(" ", 1) for notice in pi.notices() if notice.startswith("compactd:"))
    assert [*hooks] == ["compactd:willCompact", "compactd:didCompact"]
    assert json.loads(hooks["compactd:didCompact"])["checkpoint"] == result["details"]["checkpoint"]
    assert compact_again(pi)["details"]["spec"] == "summary"

    pi.command('/workflow {"spec": "debugging"}')
    pi.command(f"/goto {pi.entries('compaction')[0]['id']}")
    pi.command('/workflow {"spec": "no-such-spec"}')
    pi.command("/workflow null")
    assert compact_again(pi)["details"]["spec"] == "summary"
    assert len(pi.notices("warning")) == 2


def test_a_new_session_is_sent_the_project_s_artifacts(start_pi, workspace):
    write_spec(workspace, "default", SHARED_SPEC)
    pi = start_pi([user("We are fixing PAY-17"), *HISTORY])
    pi.call("compact")
    assert pi.say("Go on").text.count("PAY-17") == 1
    pi.call("new_session")

    first, second = pi.say("Hello"), pi.say("Again")
    assert "PAY-17" in first.text
    assert second.messages[: len(first.messages)] == first.messages
    assert "PAY-17" not in json.dumps(pi.entries("message") + pi.entries("custom_message"))


@pytest.mark.parametrize(
    ("trust", "threshold", "summariser"), [("--approve", "55%", "small"), ("--no-approve", "70%", "main")]
)
def test_project_settings_count_only_if_pi_trusts_the_project(
    start_pi, model, workspace, trust, threshold, summariser
):
    settings = {"autocompact": {"model": "local/small", "prewarmThreshold": 0.55}}
    write_json(workspace / ".pi" / "settings.json", settings)
    pi = start_pi(HISTORY, arguments=[trust])
    pi.call("compact")

    assert [request.model for request in model.asked("extract")] == [summariser]
    assert f"{threshold} when idle" in pi.command("/autocompact")
    assert pi.notices("warning") == []


def test_cheap_in_compactd_s_own_settings_skips_a_model_without_credentials(start_pi, model, home):
    write_json(home / ".config" / "compactd" / "settings.json", {"model": "cheap"})
    pi = start_pi(HISTORY, providers={"anthropic": ["claude-haiku-4-5"]})
    pi.call("compact")

    assert [request.model for request in model.requests] == ["claude-haiku-4-5"]


def test_an_unknown_model_is_named_once_and_the_conversation_s_is_used(start_pi, model):
    pi = start_pi(HISTORY, autocompact={"model": "local/smal"})
    pi.say("Hello")
    pi.call("compact")

    assert [request.model for request in model.asked("extract")] == ["main"]
    (warning,) = pi.notices("warning")
    assert "local/smal" in warning
