import itertools
import os
import re

import pytest

from compactd.transcript.discovery import latest_conversation
from support.formats import ClaudeCode, Codex, Pi

_times = itertools.count(1_750_000_000)


def place(make, home, cwd):
    if make is Pi:
        return home / ".pi/agent/sessions" / f"-{str(cwd).replace('/', '-')}--"
    if make is ClaudeCode:
        return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    return home / ".codex/sessions/2026/01/02"


@pytest.fixture
def had(home, workspace):
    """Save a conversation where its host would, later than all before it."""

    def save(make, cwd=workspace, request="Hello there", change=lambda entry: entry, **options):
        writer, time = make(cwd=str(cwd), **options), next(_times)
        if request:
            writer.user(request)
            writer.say("Hello.")
        writer.entries = list(map(change, writer.entries))
        path = writer.save(place(make, home, cwd) / f"rollout-{time}.jsonl")
        os.utime(path, (time, time))
        return path

    return save


def test_the_latest_of_any_host_is_chosen(had, workspace):
    for make, host in 2 * [(Pi, "Pi"), (ClaudeCode, "Claude Code"), (Codex, "Codex")]:
        path = had(make)
        assert latest_conversation(workspace) == (host, path)


@pytest.mark.parametrize("make", [Pi, ClaudeCode, Codex])
def test_another_folders_conversation_is_never_chosen(had, make, workspace):
    own = had(make, workspace / "a-b")
    had(make, workspace / "a" / "b")
    assert latest_conversation(workspace / "a-b").path == own
    assert latest_conversation(workspace) is None


def test_empty_damaged_and_subagents_files_are_passed_over(had, workspace):
    own = had(ClaudeCode)
    for make in (Pi, ClaudeCode, Codex):
        had(make, request="")
        had(make).write_bytes(b"\xff\x00 not JSON\n[]\n")
    had(ClaudeCode, change=lambda entry: entry | {"isSidechain": True})
    had(Codex, source={"subagent": "review"})
    (own.parent / "gone.jsonl").symlink_to("nowhere")
    assert latest_conversation(workspace).path == own


@pytest.mark.parametrize("make", [Pi, ClaudeCode, Codex])
def test_a_folders_name_is_no_pattern(had, make, workspace):
    folder = workspace / "my [old] 프로젝트_v1.2"
    path = had(make, folder)
    assert latest_conversation(folder).path == path


@pytest.mark.parametrize(("make", "variable"), [(ClaudeCode, "CLAUDE_CONFIG_DIR"), (Codex, "CODEX_HOME")])
def test_a_hosts_folder_may_be_moved(had, make, variable, home, workspace, monkeypatch):
    had(make)
    monkeypatch.setenv(variable, str(next(home.iterdir()).rename(home / "moved")))
    assert latest_conversation(workspace).path.is_relative_to(home / "moved")


def test_preview_says_which_conversation_it_chose(had, cli):
    path = had(Codex, request="Rename the exporter")
    done = cli("preview")
    assert f"Codex conversation in this directory: {path}" in done.stderr
    assert "Rename the exporter" in done.stdout


def test_preview_says_when_there_is_none(cli):
    assert "No Pi, Claude Code or Codex conversation was found" in cli("preview", code=1).stderr
