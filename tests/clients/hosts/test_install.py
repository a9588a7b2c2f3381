import json
import subprocess

import pytest

from compactd.errors import InputError
from compactd.hosts.hooked import CLAUDE_CODE, CODEX
from compactd.hosts.install import install
from support.formats import RULE, ClaudeCode, Codex, conversation

THEIRS = {"type": "command", "command": "echo compactd hook claude-code is nice"}
SETTINGS = {
    "model": "모델",
    "hooks": {"SessionStart": [{"matcher": "compact", "hooks": [THEIRS]}], "Stop": []},
    "permissions": {"allow": ["Bash(ls)"]},
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


def groups(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))["hooks"]["SessionStart"]


@pytest.mark.parametrize(
    ("client", "make", "flags", "place"),
    [
        ("claude-code", ClaudeCode, [], ".claude/settings.json"),
        ("claude-code", ClaudeCode, ["--project"], ".claude/settings.local.json"),
        ("codex", Codex, [], ".codex/hooks.json"),
        ("codex", Codex, ["--project"], ".codex/hooks.json"),
    ],
)
def test_the_installed_command_runs_without_path_and_can_be_undone(
    client, make, flags, place, cli, home, workspace
):
    path = (workspace if flags else home) / place
    assert str(path) in cli("install", client, *flags).stdout
    (group,) = groups(path)
    assert group["matcher"] == "compact"

    transcript = conversation(make()).save(workspace / "t.jsonl")
    event = {
        "session_id": "s",
        "source": "compact",
        "cwd": str(workspace),
        "transcript_path": str(transcript),
    }
    done = subprocess.run(
        group["hooks"][0]["command"],
        shell=True,
        input=json.dumps(event).encode(),
        capture_output=True,
        env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
    )
    assert RULE in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    cli("install", client, *flags, "--undo")
    assert not path.exists()


@pytest.mark.parametrize(("indent", "line_end"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_other_settings_are_undisturbed_to_the_byte(settings, indent, line_end):
    original = (
        (json.dumps(SETTINGS, indent=indent, ensure_ascii=False) + "\n").replace("\n", line_end).encode()
    )
    settings.write_bytes(original)
    install(CLAUDE_CODE, None, undo=False)
    assert [group["hooks"][0] == THEIRS for group in groups(settings)] == [True, False]
    install(CLAUDE_CODE, None, undo=True)
    assert settings.read_bytes() == original


def test_it_can_be_repeated(settings):
    install(CLAUDE_CODE, None, undo=False)
    first = settings.read_bytes()
    assert "already" in install(CLAUDE_CODE, None, undo=False)[0]
    assert settings.read_bytes() == first
    install(CLAUDE_CODE, None, undo=True)
    assert "is not in" in install(CLAUDE_CODE, None, undo=True)[0]


def test_the_hook_of_a_moved_installation_is_replaced_and_its_neighbour_stays(settings):
    old = {"type": "command", "command": "'/old place/bin/compactd' hook claude-code"}
    settings.write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [old, THEIRS]}]}}))
    install(CLAUDE_CODE, None, undo=False)
    theirs, ours = groups(settings)
    assert theirs == {"hooks": [THEIRS]} and "old place" not in ours["hooks"][0]["command"]


def test_a_linked_private_file_stays_linked_and_private(settings, home):
    (target := home / "dotfile.json").write_text('\ufeff{"env": {"KEY": "secret"}}', encoding="utf-8")
    target.chmod(0o600)
    settings.symlink_to(target)
    install(CLAUDE_CODE, None, undo=False)
    assert settings.is_symlink() and target.stat().st_mode & 0o777 == 0o600 and len(groups(target)) == 1


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"SessionStart": {}}}'])
def test_settings_that_it_cannot_understand_are_left_as_they_are(settings, content):
    settings.write_text(content)
    with pytest.raises(InputError, match=r"settings\.json"):
        install(CLAUDE_CODE, None, undo=False)
    assert settings.read_text() == content


def test_a_projects_link_cannot_aim_it_at_another_folder(workspace, home):
    (workspace / ".codex").symlink_to(home)
    with pytest.raises(InputError, match="leads out of the project"):
        install(CODEX, workspace, undo=False)
    assert list(home.iterdir()) == []


def test_an_unknown_client_gets_the_list(cli):
    assert "pi, claude-code, codex" in cli("install", "claude", code=1).stderr
