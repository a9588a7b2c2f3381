import json
import os
import re
import subprocess
import sys

import pytest

from support import needs, pi
from support.specs import STATE, write

SAMPLE = needs.SAMPLE
SHORT_TAIL = ("--keep-recent-tokens", 500)


def test_preview_shows_the_extracts_the_budget_and_the_summary(cli, workspace):
    out = cli("preview", SAMPLE, *SHORT_TAIL).stdout

    assert all(
        part in out for part in ("user-messages", "█", "of 12,000 tokens", "Never add a new dependency")
    )
    assert not list(workspace.iterdir())


def test_preview_says_what_a_full_context_gets_and_stats_tells_trims_from_summaries(cli):
    outlook = "calls and results would be trimmed, with no summary"
    assert outlook in cli("preview", SAMPLE, *SHORT_TAIL).stderr
    stubs = cli("preview", SAMPLE, "--trim").stdout
    assert (
        outlook in stubs and "[compactd pruned this output" in stubs and "Conversation summary" not in stubs
    )

    cli("call", "compact", stdin=json.dumps({"transcriptPath": str(SAMPLE), "trim": "first"}))
    cli("compact", SAMPLE, *SHORT_TAIL)

    stats = cli("stats").stdout
    assert "2 compactions: 1 summary and 1 trim" in stats and re.search(r"trim +21,\d+ +\d,\d+ ", stats)


def test_preview_of_a_short_conversation_still_shows_a_summary(cli, tmp_path):
    done = cli("preview", pi.write_jsonl(tmp_path / "s.jsonl", pi.entries(pi.turn("a"))))

    assert "No compaction is due" in done.stderr and "topic a" in done.stdout


def test_the_command_line_and_the_server_agree(cli, start_server):
    server = start_server(env=os.environ | {"PYTHONHASHSEED": "1"})
    printed = json.loads(cli("compact", SAMPLE, *SHORT_TAIL, "--json").stdout)

    params = {"transcriptPath": str(SAMPLE), "keepRecentTokens": 500}
    assert printed == server.call("compact", **params)
    assert printed == json.loads(cli("call", "compact", stdin=json.dumps(params)).stdout)


@pytest.mark.cold
def test_compact_then_recall_stats_and_rollback(cli, workspace):
    cli("compact", SAMPLE, *SHORT_TAIL)

    assert "test_first_request_is_allowed FAILED" in cli("recall", "first_request", "FAILED").stdout
    assert "█" in cli("stats").stdout
    cli("rollback", "--output", "back.jsonl")

    restored = list(map(json.loads, (workspace / "back.jsonl").read_text().splitlines()))
    original = [json.loads(line)["message"] for line in SAMPLE.read_text().splitlines()[1:]]
    assert restored and restored == original[: len(restored)]
    assert "it exists" in cli("rollback", "--output", "back.jsonl", code=1).stderr


def test_init_use_check_and_clean(cli, workspace):
    assert "created .pi/compaction/debugging.yaml" in cli("init", "--all").stdout
    assert "* debugging" in cli("use", "debugging").stdout
    assert "5 specs: 0 errors, 0 warnings" in cli("check").stdout
    orphan = write(workspace, f"{STATE}/old.json", "[]")

    assert "--confirm" in cli("clean").stdout and orphan.exists()
    assert "removed" in cli("clean", "--confirm").stdout and not orphan.exists()

    write(workspace, ".pi/compaction/bad.yaml", "extracts:\n  a: 3\n")
    assert cli("check", code=1).stdout.startswith(".pi/compaction/bad.yaml:2:6: ")


def test_init_writes_a_short_starter_that_changes_nothing_and_whose_examples_work(cli, service, workspace):
    messages = [pi.user("Close PAY-7"), *pi.turns(3)]

    def summary():
        return service.call("preview", messages=messages, keepRecentTokens=0, sessionId="s")["summary"]

    before = summary()

    assert "created .pi/compaction/default.yaml\nIn force: default" in cli("init").stdout

    (starter,) = (workspace / ".pi/compaction").iterdir()
    assert len(starter.read_text().splitlines()) < 15
    assert summary() == before
    starter.write_text(re.sub(r"(?m)^  # (?!To )", "  ", starter.read_text()))
    assert "## Tickets\n\n- PAY-7" in summary()
    assert "kept    your own .pi/compaction/default.yaml" in cli("init").stdout


def test_transcript_text_is_never_markup_or_an_escape_code(cli, tmp_path):
    text = "[bold]x[/red] :smile: \x1b]0;title\x07\x1b[2J\x9b2J \u202e end"
    path = pi.write_jsonl(tmp_path / "s.jsonl", pi.entries([pi.user(text)], session="\x1b[2J"))

    runs = [cli("compact", path, "--keep-recent-tokens", 0), cli("recall", "smile")]

    for done in runs:
        assert "[bold]x[/red] :smile:" in done.stdout
        assert not set("\x1b\x07\x9b\u202e") & set(done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("compact", "missing.jsonl"), "missing.jsonl: No such file"),
        (("preview",), "Name a transcript"),
        (("preview", SAMPLE, "--spec", "debuging"), "Did you mean 'debugging'?"),
        (("preview", SAMPLE, "--model", "anthropic/x"), "needs ANTHROPIC_API_KEY"),
        (("recall", "x"), "Nothing is archived"),
        (("call", "compress"), "No method is called"),
    ],
)
def test_bad_input_gets_a_message(cli, arguments, complaint):
    assert complaint in cli(*arguments, code=1).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["check", "summary"]])
def test_light_commands_load_nothing_heavy(workspace, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "compactd", *arguments]

    imports = subprocess.run(command, cwd=workspace, capture_output=True, text=True, check=True).stderr

    assert not {"pygls", "httpx", "tiktoken"} & {line.split("|")[-1].strip() for line in imports.splitlines()}
