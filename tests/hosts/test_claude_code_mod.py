"""The mod's summaries and faults, in real Claude Code."""

import json
import shutil
import subprocess
import threading

import pytest

from support import needs
from support.claude_code import FULL, NEAR, chatting, claude_code, step
from support.plugins import BY_HOST, FAULTS, RULE, printing, use_spec
from support.sandbox import PATIENCE
from support.scripted_model import Reply, call


@pytest.fixture
def host(tmp_path):
    with claude_code(tmp_path) as claude:
        claude.sandbox.write(".pi/compaction/settings.json", '{"prune": false}')
        yield claude


def test_install_work_two_compactions_recall_resume_and_undo(host):
    use_spec(host, with_model=True)
    asked = host.summarisers.by_compactd
    with chatting(host) as chat:
        chat.say(RULE, "Noted.")
        chat.work("alpha", "beta", "gamma")
        side_by_side = [*step("delta").calls, ("Bash", {"command": "echo beside-$((6 * 7))"})]
        chat.say("Run the delta job", Reply("Two at once.", side_by_side), "Both are done.")
        chat.say("/compact the retry logic, 再試行 🙂")
        sent = chat.say("Carry on", "Yes.")

        assert "the retry logic, 再試行 🙂" in asked[0].last
        assert "alpha-1x" in asked[0].last
        assert "model note 1" in sent.text
        # The hook would have added it a second time.
        assert sent.text.count(RULE) == 1
        assert "alpha-150x" not in sent.text
        assert "delta-150x" in sent.text

    with chatting(host) as chat:
        resumed = chat.say("Back again, 你好", "Welcome.")
        assert "model note 1" in resumed.text
        assert "alpha-150x" not in resumed.text
        assert [resumed.text.count(output) for output in ("delta-150x", "beside-42")] == [1, 1]
        chat.work("epsilon", "zeta")
        sent = chat.say("Finish it", step("eta", FULL, cached=FULL - 100), "Finished.")

        # The second was asked on top of the cached conversation.
        assert asked[1].body["system"] == resumed.body["system"]
        assert "zeta-1x" in asked[1].text
        assert "zeta-1x" not in asked[1].last
        assert "model note 2" in sent.text
        assert [sent.text.count(words) for words in (RULE, "Run the delta job", "again, 你好")] == [1, 1, 1]
        assert "delta-150x" not in sent.text
        assert "eta-150x" in sent.last

        found = chat.say("What was it?", call("mcp__compactd__recall", query="alpha-150x"), "That.")
        assert "alpha-150x finished" in found.last
        assert chat.faults == []
    assert (len(asked), host.summarisers.by_host) == (2, [])

    host.sandbox.run("compactd", "compact", host.transcript(), "--keep-recent-tokens", "0", "--skip-llm")
    found = json.loads(host.sandbox.run("compactd", "recall", "delta-150x", "--json").stdout)
    assert sum("delta-150x finished" in hit["text"] for hit in found["hits"]) == 1

    host.sandbox.run("compactd", "install", "claude-code", "--undo")
    with chatting(host) as chat:
        chat.say("/compact")
        assert BY_HOST in chat.say("And now?", "Now.").text


def test_a_sub_agent_is_compacted_by_itself_and_keeps_its_task(host):
    task = "Count the widgets, and change nothing"
    agent = call("Agent", description="Count", prompt=task, run_in_background=False)
    steps = [step(f"sub{n}", FULL if n in (3, 7) else 500) for n in range(8)]
    recall = call("mcp__compactd__recall", query="sub1-77x")
    with chatting(host) as chat:
        parent = chat.say(RULE, agent, *steps, recall, "There are 7.", "It says 7.")
    own = host.model.requests[-2]

    assert own.text.count(task) == 1
    assert "sub1-77x finished" in own.last
    assert printing("sub0") in own.text
    assert "sub0-150x" not in own.text
    assert "sub4-150x" not in own.text
    assert RULE not in own.text
    assert printing("sub0") not in parent.text
    assert host.summarisers.by_host == []


@pytest.mark.cold
def test_a_summary_is_prepared_near_the_threshold_and_the_compaction_asks_no_model(host):
    use_spec(host, with_model=True)
    summarisers = host.summarisers

    def once_prepared(_request):
        summarisers.wait_for_request()
        return step("delta", FULL)

    with chatting(host) as chat:
        near = step("gamma", NEAR, cached=NEAR - 100)
        sent = chat.say(RULE, step("alpha"), step("beta"), near, once_prepared, "Done.")

    assert len(summarisers.by_compactd) == 1
    assert "model note 1" in sent.text
    assert "alpha-150x" not in sent.text
    assert "delta-150x" in sent.last


def test_a_session_that_is_not_saved_is_compacted_from_its_messages_when_the_model_fails(host):
    use_spec(host, with_model=True)
    host.summarisers.faults.append(Reply("No.", status=400))
    host.flags.append("--no-session-persistence")
    with chatting(host) as chat:
        chat.say(RULE, "Noted.")
        chat.work("alpha", "beta", "gamma", "delta")
        chat.say("/compact")
        sent = chat.say("Carry on", "Yes.")

    assert RULE in sent.text
    assert "alpha-150x" not in sent.text
    assert "delta-150x" in sent.text
    (notice,) = chat.faults
    assert "HTTP 400" in notice


def test_the_model_is_lent_to_single_commands_where_no_server_stays_up(host):
    use_spec(host, with_model=True)
    program = host.sandbox.write("only-commands.sh", '[ "$1" = call ] && exec compactd "$@"')
    host.sandbox.environment["COMPACTD"] = f"sh {program}"
    with chatting(host) as chat:
        sent = chat.say(RULE, step("alpha"), step("beta"), step("gamma", FULL), "Done.")

    assert "model note 1" in sent.text
    assert (chat.faults, host.summarisers.by_host) == ([], [])


def test_a_slow_preview_does_not_hand_the_compaction_to_claude_code(host):
    use_spec(host, with_model=True)
    compacted = threading.Event()
    host.summarisers.faults.append(lambda _: compacted.wait(PATIENCE) and Reply("Too late.", status=400))
    with chatting(host) as chat:
        chat.say(RULE, step("alpha"), step("beta", NEAR), "Nearly.")
        host.summarisers.wait_for_request()
        sent = chat.say("Go on", step("gamma", FULL), "Yes.")
        compacted.set()
        assert "model note 2" in sent.text


@pytest.mark.parametrize("fault", FAULTS)
def test_claude_code_compacts_by_itself_and_the_user_is_told_once(host, fault):
    command, cause = FAULTS[fault]
    host.sandbox.environment |= {"COMPACTD": command, "COMPACTD_TIMEOUT": "1" if fault == "hanging" else ""}
    with chatting(host) as chat:
        chat.say(RULE, step("alpha"), "Noted.")
        chat.say("/compact")
        sent = chat.say("Carry on", step("beta"), step("gamma", FULL), "Done.")

    assert len(host.summarisers.by_host) == 2
    assert BY_HOST in sent.text
    # Only the mod's command is at fault here, so the hook adds the user's words.
    assert RULE in sent.text
    (notice,) = chat.faults
    assert cause in notice
    assert "compactd install claude-code --replace" in notice


def test_the_mod_fits_the_types_of_this_claude_code(host, tmp_path):
    host.sandbox.environment["CLAUDE_CODE_TMPDIR"] = str(scratch := host.sandbox.root / "scratch")
    # It writes its types when this skill loads.
    host.say("/plugin-authoring")
    clients, copy = needs.REPOSITORY / "editor-clients", tmp_path / "clients"
    for name in ("core", "claude-code", "pi"):
        shutil.copytree(clients / name, copy / name, ignore=shutil.ignore_patterns("node_modules", "types"))
    shutil.copytree(next(scratch.rglob("claude-code.d.ts")).parent, copy / "claude-code/.claude-plugin/types")

    checked = subprocess.run(
        [needs.program("tsc"), "-p", copy / "claude-code"], capture_output=True, text=True
    )
    assert (checked.returncode, checked.stdout) == (0, "")
