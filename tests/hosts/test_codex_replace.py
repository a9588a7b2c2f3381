"""Real Codex with `--replace`, under which it keeps nothing when it compacts."""

import re

import pytest

from support.hooked_hosts import HOSTS_OWN, LONG_OUTPUT, HookedCodex
from support.scripted_model import Reply

RULE = "Never touch the billing code"
# More than Codex takes from a hook by default.
REQUEST = "Port these modules: " + " ".join(f"module_{n}" for n in range(1_100))


@pytest.fixture
def host(tmp_path):
    with HookedCodex(tmp_path) as started:
        started.sandbox.path.append(started.program.parent)
        yield started


def filling(host, command):
    """After this step, Codex compacts in the middle of the turn."""
    return Reply(calls=host.shell(command).calls, used=4 * host.COMPACT_AT)


def test_the_users_words_and_the_turn_under_way_survive_and_undo_restores_the_settings(host):
    before = (config := host.home / ".codex/config.toml").read_text()
    assert "under development" in host.compactd("install", "codex", "--replace")
    host.compactd("install", "codex", "--undo")
    assert config.read_text() == before and not (host.home / ".codex/hooks.json").exists()

    host.install()
    host.compactd("install", "codex", "--replace")
    assert "until you trust it" in host.sandbox.run("compactd", "doctor", check=False).stdout
    host.trust_hook()
    with host.running() as tell:
        tell(RULE, host.shell(f"seq 20000 30000; {LONG_OUTPUT}; seq 40000 50000"))
        tell(REQUEST, host.shell("seq 1 9000"), filling(host, "echo step $((6 * 7)) of 50"))
        context = host.context
        assert all(fact in context for fact in (RULE, REQUEST, "step 42 of 50", "carry on from where"))
        assert HOSTS_OWN not in context and "port 4711" not in context
        ref = re.search(r"pruned this output; recall (m\d+)", context)[1]
        assert "20000" in tell("Name the branch quokka", host.use("recall", ref=ref))
        tell("/compact")

    # Codex was closed before it ran the hook.
    host.say("Go on", "Done.")

    assert all(fact in host.context for fact in (RULE, REQUEST, "quokka", "step 42 of 50"))
    assert host.context.count("<dialogue>") == 1
    assert "setting features.token_budget in" in host.compactd("doctor")

    host.compactd("install", "codex", "--no-replace")
    host.trust_hook()
    with host.running() as tell:
        tell(RULE, filling(host, "true"))
    assert HOSTS_OWN in host.context and "<dialogue>" not in host.context


@pytest.mark.cold
def test_when_the_hook_does_not_run_the_agent_is_told_how_to_get_the_conversation_back(host):
    host.compactd("install", "codex", "--replace")
    with host.running() as tell:
        tell(RULE, filling(host, "true"))
        assert RULE not in host.context
        command = re.search(r"`([^`]+ preview [^`]+) ID`", host.context)[1]
        assert RULE in tell("Go on", host.shell(f"{command} $CODEX_THREAD_ID"))
        assert RULE in tell("Go on", host.use("recall", query="billing", scope="project"))
