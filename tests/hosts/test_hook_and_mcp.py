"""Real Claude Code and Codex with the hook and the MCP server, judged by what reaches the model."""

import json

import pytest

from support.hooked_hosts import HOSTS_OWN, LONG_OUTPUT, TOOL, HookedClaudeCode, HookedCodex
from support.real_hosts import ClaudeCode
from support.scripted_model import Reply, call

RULE, LATER = "Never touch the billing code", "Name the branch quokka"


@pytest.fixture(params=[HookedClaudeCode, HookedCodex], ids=["claude-code", "codex"])
def host(request, tmp_path):
    with request.param(tmp_path) as started:
        yield started


def test_install_work_two_compactions_recall_resume_and_undo(host):
    host.install()
    assert "MCP server in" in host.compactd("doctor")
    host.compactd("pin", "Indent with tabs")
    with host.running() as tell:
        tell(RULE, host.shell(LONG_OUTPUT), host.shell("touch notes.txt"))
        assert "Indent with tabs" in host.model.requests[0].text
        tell("/compact")
        assert "Pinned" in tell(LATER, host.use("pin", text="The mascot is a wombat"))
        assert all(fact in host.context for fact in (HOSTS_OWN, RULE, "notes.txt", f"`{TOOL}` tool"))
        tell("/compact")
        tell("Go on")
        assert all(fact in host.context for fact in (RULE, "wombat", "notes.txt"))
        assert "The rest is archived" not in host.context
        assert "The rest is archived" in json.dumps(host.heard)
        assert RULE in tell("Go on", host.use("sessions"))

    host.say("Go on", host.recall, "Done.")

    found = host.model.requests[-1].last
    assert "deploy port 4711" in found and "latest" not in found
    session = json.dumps({"sessionId": host.transcript().stem[-36:]})
    assert "wombat" in host.sandbox.run("compactd", "call", "pin", stdin=session).stdout

    host.uninstall()
    with host.running() as tell:
        tell("/compact")
        tell("Go on")
    assert HOSTS_OWN in host.context and f"`{TOOL}` tool" not in host.context
    assert "compactd" not in host.run("mcp", "list").stdout


@pytest.mark.cold
def test_with_a_projects_set_up_a_conversation_recalls_its_own_past(host):
    host.sandbox.run("git", "init", "--quiet")
    host.install("--project")
    with host.running() as tell:
        tell(RULE, host.shell(LONG_OUTPUT))
        tell("/compact")
        assert "deploy port 4711" in tell("Go on", host.recall)
        if isinstance(host, ClaudeCode):
            # Its server keeps running, with the old session in its environment.
            tell("/clear")
            assert "port 4711" not in (found := tell("Go on", host.recall)) and "project" in found
    assert ".pi" not in host.sandbox.run("git", "status", "--porcelain").stdout


@pytest.mark.parametrize("fault", ["missing", "crashing", "hanging"])
def test_when_compactd_fails_the_host_compacts_by_itself_and_carries_on(host, fault):
    program = host.home / "bin/compactd"
    if fault != "missing":
        body = "exec sleep 600" if fault == "hanging" else "echo half an answ; kill -SEGV $$"
        host.sandbox.write("~/bin/compactd", f'#!/bin/sh\necho "$1" >> ~/started\n{body}\n').chmod(0o755)
    host.install()
    host.break_compactd(program)

    with host.running() as tell:
        tell(RULE)
        tell("/compact")
        assert "420" in tell("Go on", host.shell("echo $((6 * 7))0"))

    assert HOSTS_OWN in host.context
    assert fault == "missing" or set((host.home / "started").read_text().split()) == {"hook", "mcp"}


def test_a_claude_code_subagent_gets_and_recalls_its_own_past(tmp_path):
    with HookedClaudeCode(tmp_path) as host:
        host.install()
        task = {"description": "Look", "prompt": "Find the port", "subagent_type": "general-purpose"}
        work = [host.shell(LONG_OUTPUT), host.shell("touch notes.txt"), host.shell("true")]
        filling = Reply(calls=host.shell("true").calls, used=990_000)

        host.say(
            RULE,
            call("Agent", run_in_background=False, **task),
            *work,
            filling,
            host.recall,
            "Found.",
            "Done.",
        )

    compacted, recalled = (request for request in host.model.requests if HOSTS_OWN in request.text)
    assert all(fact in compacted.text for fact in ("notes.txt", TOOL))
    assert RULE not in compacted.text
    assert "deploy port 4711" in recalled.last
