"""Codex's own sandbox lets a command read the home folder, where the archive is, and not write it."""

import pytest

from support import needs
from support.real_hosts import Codex

SETTINGS = {"sandbox_mode": "workspace-write", "sandbox_workspace_write.exclude_slash_tmp": True}


@pytest.mark.cold
def test_a_command_recalls_there_and_still_gets_a_summary(tmp_path):
    compact = ("compactd", "compact", str(needs.SAMPLE), "--keep-recent-tokens", "0")
    with Codex(tmp_path) as codex:
        codex.configure(SETTINGS)
        codex.sandbox.run("git", "init", "--quiet")
        codex.sandbox.run(*compact)
        command = f"compactd recall dependency --limit 1; {' '.join(compact)} --session other | grep '^# '"
        arguments = {"cmd": command, "yield_time_ms": 30_000}
        codex.model.script.extend([codex.script(f"text(await tools.exec_command({arguments}))"), "Done."])

        codex.say("Look it up")

        output = codex.model.requests[-1].last
    assert "air-gapped" in output and "# Conversation summary" in output
    assert output.count("warning:") == 1 and "COMPACTD_HOME" in output
