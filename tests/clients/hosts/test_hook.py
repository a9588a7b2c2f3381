"""The hook as a process, given the JSON that each host documents for SessionStart."""

import json
import re
import subprocess

import pytest

from support import needs
from support.formats import REQUEST, RULE, WRITERS, ClaudeCode, Codex, conversation, long_conversation
from support.truth import letters, truth_of

each_host = pytest.mark.parametrize("make", [ClaudeCode, Codex])


def event(workspace, path, **fields):
    documented = {
        "session_id": "session-1",
        "transcript_path": path and str(path),
        "cwd": str(workspace),
        "hook_event_name": "SessionStart",
        "source": "compact",
        "model": "some-model",
        "permission_mode": "default",
    }
    return json.dumps(documented | fields)


def context_of(done):
    output = json.loads(done.stdout)
    assert list(output) == ["hookSpecificOutput"]
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.fixture(autouse=True)
def outside_a_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def hook(cli, workspace, tmp_path):
    def run(writer, **fields):
        path = writer.save(tmp_path / "transcript.jsonl")
        return cli("hook", WRITERS[type(writer)], stdin=event(workspace, path, **fields))

    return run


@each_host
def test_it_adds_the_users_words_the_plan_open_errors_and_files(make, hook):
    done = hook(conversation(make()))
    context = context_of(done)
    for fact in (REQUEST, RULE, "Test it (in progress)", "`mypy src`", "src/upload.py", "one type error"):
        assert fact in context
    assert done.stderr == ""


def test_its_recall_command_works_as_written_from_any_directory(hook, workspace, home):
    (workspace := workspace / "it's a $folder").mkdir()
    context = context_of(hook(conversation(Codex()), cwd=str(workspace)))
    command = re.search(r"`([^`]+) QUERY`", context)[1]
    found = subprocess.run(f"{command} load_config", shell=True, cwd=home, capture_output=True, text=True)
    assert "return RETRY_LIMIT" in found.stdout


@each_host
@pytest.mark.parametrize("word", ["internationalization", "재시도🙂"])
def test_it_stays_within_the_hosts_limit_and_uses_it(make, word, hook):
    context = context_of(hook(long_conversation(make(), 60, word, lines=3)))
    size = len(context.encode()) if make is Codex else len(context.encode("utf-16-le")) // 2
    assert 3_000 < size <= 10_000
    assert all(fact in context for fact in ("Task 59:", "module_59.py", "recall --session"))
    # Codex keeps the user's words itself, so an opening is all that the story may quote.
    assert (f"Task 0: {word}0 {word}1 {word}2 {word}3 {word}4 {word}5 " in context) == (make is not Codex)


def test_codex_is_given_the_messages_that_are_too_old_for_it_to_keep(hook):
    writer = Codex()
    writer.user("Never touch the billing tables")
    for turn in range(9):
        writer.user(f"Paste {turn}: " + f"line {turn} of a long log\n" * 500)

    assert "Never touch the billing tables" in context_of(hook(writer))


@each_host
def test_a_later_compaction_has_everything_once_and_not_its_own_earlier_note(make, hook):
    writer = conversation(make())
    note = context_of(hook(writer))
    writer.compacted("The host's account")
    if make is Codex:
        writer.user(note, role="developer")
    else:
        writer.line("attachment", attachment={"type": "hook_additional_context", "content": [note]})
    writer.user("Now document it")
    context = context_of(hook(writer))
    assert [context.count(text) for text in (REQUEST, "Now document it", "The host's account")] == [1, 1, 0]


def test_turns_that_were_rewound_since_the_last_compaction_are_gone(hook):
    writer = conversation(ClaudeCode())
    fork = writer.leaf
    writer.user("Abandoned")
    assert "Abandoned" in context_of(hook(writer))
    writer.leaf = fork
    writer.user("Chosen")
    context = context_of(hook(writer))
    assert "Abandoned" not in context and "Chosen" in context and context.count(RULE) == 1


@pytest.mark.parametrize(
    ("make", "place"),
    [
        (ClaudeCode, ".claude/projects/-work-app/session-1.jsonl"),
        (Codex, ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-session-1.jsonl"),
    ],
)
def test_without_a_path_it_finds_the_transcript_by_its_session(make, place, cli, workspace, home):
    conversation(make()).save(home / place)
    assert RULE in context_of(cli("hook", WRITERS[make], stdin=event(workspace, None)))


def test_state_goes_to_the_project_after_the_agent_has_changed_directory(hook, workspace, monkeypatch):
    (workspace / "src").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(workspace))
    hook(conversation(ClaudeCode()), cwd=str(workspace / "src"))
    assert (workspace / ".pi").is_dir() and not (workspace / "src" / ".pi").exists()


def test_a_store_that_cannot_be_written_costs_only_recall(hook, workspace):
    (workspace / ".pi").write_text("in the way")
    done = hook(conversation(Codex()))
    assert RULE in context_of(done) and "recall" not in context_of(done)
    assert "warning" in done.stderr


def test_a_broken_spec_in_the_project_still_gives_the_facts(hook, workspace):
    (workspace / ".pi/compaction").mkdir(parents=True)
    (workspace / ".pi/compaction/hook.yaml").write_text("extracts: [")
    done = hook(conversation(Codex()))
    assert RULE in context_of(done) and "hook.yaml" in done.stderr


def test_a_projects_spec_is_used_and_cannot_pass_the_limit(hook, cli, workspace):
    cli("init", "hook")
    spec = workspace / ".pi/compaction/hook.yaml"
    spec.write_text(
        spec.read_text().replace("overflow: fill", "overflow: trim-lowest").replace("From the", "OURS")
    )
    context = context_of(hook(long_conversation(Codex(), 60, lines=3)))
    assert "OURS" in context and len(context.encode()) <= 10_000


def test_a_session_that_starts_for_another_reason_is_left_alone(hook, workspace):
    done = hook(conversation(Codex()), source="startup")
    assert (done.stdout, done.stderr, list(workspace.iterdir())) == ("", "", [])


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        (["codex"], "", "expected the hook's JSON"),
        (["codex"], "[]", "expected a JSON object"),
        (["codex"], {"session_id": 7}, "'session_id' is missing"),
        (["codex"], {"transcript_path": "/no/such/file"}, "/no/such/file"),
        (["codex"], {"transcript_path": "a\0b"}, "no transcript"),
        (["codex"], {"cwd": "/no/such/folder"}, "/no/such/folder"),
        (["claude-code"], {}, "nothing of a Claude Code conversation"),
        (["cursor"], {}, "claude-code or codex"),
        (["--unknown", "extra"], {}, "claude-code or codex"),
        ([], {}, "claude-code or codex"),
    ],
)
def test_any_fault_exits_0_with_one_line_on_stderr(arguments, given, cause, cli, workspace, tmp_path):
    path = conversation(Codex()).save(tmp_path / "transcript.jsonl")
    done = cli("hook", *arguments, stdin=given if isinstance(given, str) else event(workspace, path, **given))
    (line,) = done.stderr.splitlines()
    assert cause in line and done.stdout == ""


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_on_real_transcripts_it_has_the_start_of_every_request_that_the_host_drops(host, cli, workspace):
    for path in sorted((needs.corpus() / host).iterdir()):
        context = context_of(cli("hook", host, stdin=event(workspace, path, session_id=path.stem)))
        assert len(context if host == "claude-code" else context.encode()) <= 10_000
        typed = truth_of(path).typed[-1 if host == "codex" else 0 :]
        assert [text for text in typed if letters(text)[:40] not in letters(context)] == []


def test_a_subagent_whose_transcript_is_not_found_is_given_nothing_of_its_parents(hook):
    assert hook(conversation(ClaudeCode()), agent_id="a1").stdout == ""
