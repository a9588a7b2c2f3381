"""Calls are quoted with what the host reported, and nothing is concluded from them."""

import re

import pytest
from msgspec.structs import replace

from compactd.summary.compose import summarise
from compactd.summary.facts.output import gist
from support import formats, pi
from support.specs import mechanical, write_spec
from support.summaries import section, summary_of

VERDICTS = re.compile(r"mended|still fail|pushed|committed|still running|no edit|passed after", re.I)


def later(count):
    """Unrelated work, so that what came before it is no longer among the last steps."""
    return pi.turns(count, "later", lines=2)


def test_a_failure_is_followed_by_the_wider_run_and_no_verdict():
    summary = summary_of(
        pi.user("Mend the parser"),
        *pi.bash("go test ./parse", "--- FAIL: TestEmpty\nFAIL", code=1),
        *pi.edit("parse/parse.go"),
        *pi.bash("go test ./...", "ok  shelf/parse 0.1s"),
        *later(9),
    )

    assert (
        "`go test ./parse` → failed, exit 1: --- FAIL: TestEmpty | FAIL; "
        "later, `go test ./...` → ok shelf/parse 0.1s"
    ) in summary
    assert summary.count("TestEmpty") == 1 and not VERDICTS.search(summary)


def test_a_failure_with_nothing_like_it_after_stays_however_it_was_run():
    summary = summary_of(
        pi.user("Round half up"),
        *pi.bash("cd api && ./ci/wrapped check", "..F\nFAILED test_half_cent\n1 failed, 3 passed", code=1),
        *pi.bash("cd web && ./ci/wrapped check", "12 passed"),
        *later(9),
    )

    assert "[1] `./ci/wrapped check` (in api) → failed, exit 1: FAILED test_half_cent" in summary
    assert "later," not in summary


def test_an_old_failure_that_the_agent_went_round_is_left_out():
    attempt = [*pi.bash("tsc --noEmit", "error TS1343", code=2), *pi.bash("make build", "built")]

    summary = summary_of(pi.user("Check the types"), *attempt, *later(10))

    assert "TS1343" not in summary and "(at least 1 more entry left out)" in summary


def test_only_a_commands_latest_run_is_listed_and_a_pipe_claims_no_exit_code():
    summary = summary_of(
        pi.user("Fix the dates"),
        *pi.bash("rake test", "test_leap_day: expected 29\n14 runs, 1 failures", code=1),
        *pi.bash("rake test 2>&1 | tail", "test_short_year: expected 1999\n14 runs, 2 failures"),
        *later(1),
    )

    assert section(summary, "Commands").strip() == (
        "- [1] `rake test 2>&1 | tail` → test_short_year: expected 1999 | 14 runs, 2 failures"
    )


@pytest.mark.parametrize(
    ("again", "status"),
    [
        ("pytest -q", "resolved"),
        ("pytest -q && echo fine", "resolved"),
        ("pytest -q | tail", "open"),
        ("pytest -q; true", "open"),
        ("pytest", "open"),
        ("cd other && pytest -q", "open"),
    ],
)
def test_resolved_means_that_the_same_command_exited_with_0(service, again, status):
    messages = [*pi.bash("pytest -q", "1 failed", code=1), *pi.bash(again, "")]

    assert [each["status"] for each in service.extract("error-observations", messages)] == [status]


def test_a_commit_is_known_only_by_what_git_printed(service):
    messages = [
        pi.user("Commit and push"),
        *pi.bash('pytest && git commit -qm "Never made"; git status -s', "1 failed\n M a.py"),
        *pi.bash("git commit -qa -F - <<'EOF'\nStop double billing\n\nWhy.\nEOF", ""),
        *pi.bash("git commit -am Import", "[import 4be1c07] Import\n 1 file changed"),
        *pi.bash("git push origin main", "Everything up-to-date"),
        *later(1),
    ]

    summary = summary_of(*messages)

    assert service.extract("commands", messages)["commits"] == ["4be1c07 Import"]
    assert all(text in summary for text in ("Stop double billing", "] Import", "→ Everything up-to-date"))
    assert not VERDICTS.search(summary)


def test_a_commands_folder_is_said_once():
    summary = summary_of(*pi.bash("cd api && make", ""), *pi.bash("cd web && cd ui && make", ""))

    assert "`make` (in api) →" in summary and "`cd web && cd ui && make` →" in summary


def test_a_plan_that_was_only_read_for_an_earlier_request_is_not_quoted():
    plan = pi.read("docs/plan-old.md", "# Plan\nThe ledger_v1 tables move to shard_9 in stage 4.")
    messages = [*pi.turn("a"), pi.user("Rename the tool in every document"), *plan]
    messages += [*pi.change("docs/plan-old.md", "ledger_v1", "ledger_v2"), pi.assistant("Renamed.")]

    assert "shard_9" in summary_of(*messages) and "shard_9" not in summary_of(*messages, *pi.turn("b"))


def test_the_last_step_of_a_long_script_is_not_cut_off():
    script = f"git add {' '.join(f'src/file_{n}.py' for n in range(30))} && cat notes && npm publish"

    assert re.search(r"`git add src/file_0.py .*… && npm publish`", summary_of(*pi.bash(script, "")))


def test_every_call_that_may_have_changed_something_is_shown_as_called():
    summary = summary_of(
        pi.user("Go"),
        *pi.bash("alembic upgrade head", ""),
        *pi.tool("send_email", '{"error":"mailbox full"}', error=True, to="north@example.com"),
        *pi.tool("send_email", '{"id":"em_2"}', to="south@example.com"),
        *pi.bash("gh issue create --fill", "https://example.com/issues/7"),
        *pi.bash("gh issue create --fill", "https://example.com/issues/8"),
        *pi.bash("ls -l && git log -3", "nothing of note"),
        pi.assistant("", pi.call("bash", command="npm publish")),
        pi.user("My laptop crashed. Where were we?"),
        *later(12),
    )

    for line in (
        "`alembic upgrade head` → (no text)",
        '`send_email to=north@example.com` → failed: {"error":"mailbox full"}',
        '`send_email to=south@example.com` → {"id":"em_2"}',
        "issues/7",
        "issues/8",
        "`npm publish` → no result is recorded",
    ):
        assert summary.count(line) == 1
    assert "nothing of note" not in summary


def test_a_story_keeps_the_actions_when_no_other_section_does(service, workspace):
    write_spec(workspace, {"story": mechanical()})

    assert "rf_1" in service.compact([*pi.tool("issue_refund", "id rf_1", order=7), *later(3)])["summary"]


@pytest.mark.parametrize("is_cut_off", [True, False])
def test_a_call_is_not_said_to_lack_a_result_that_it_may_have(is_cut_off):
    made = pi.call("bash", command="npm publish")
    messages = [pi.assistant("", made, stopReason="aborted")] if is_cut_off else [pi.assistant("", made)]
    messages += [] if is_cut_off else [pi.result(made | {"id": "lost"}, "published")]

    assert "no result" not in summary_of(pi.user("Release it"), *messages)


def test_what_the_messages_that_stay_have_run_again_is_left_to_them(service):
    messages = [pi.user("Fix it"), *pi.bash("make check", "3 errors", code=2), *pi.turns(6)]
    messages += [pi.user("And the checks?"), *pi.bash("make check", "fine"), pi.assistant("Fine.")]

    summary = service.compact(messages, keepRecentTokens=1_500)["summary"]

    assert "make check" not in section(summary, "Commands") and "Last steps" not in summary
    assert "3 errors; a later run → fine" in summary


def test_a_list_that_is_cut_says_how_much_is_missing():
    commits = (pi.bash(f"git commit -am L{n}", f"[main 0a0{n:04}] L{n}") for n in range(60))

    summary = summary_of(pi.user("Commit each"), *(each for commit in commits for each in commit), budget=700)

    left_out = sum(map(int, re.findall(r"(\d+) more entr", summary)))
    assert "L59" in summary and left_out + summary.count("[main ") == 60


@pytest.mark.parametrize(
    ("output", "failed", "wanted"),
    [
        (f"{pi.log('t', 300)}\n== 212 passed in 3.1s ==", False, "212 passed in 3.1s"),
        (f"{pi.log('a', 200)}\nFAIL: test_b\n{pi.log('b', 200)}", True, "FAIL: test_b"),
        (
            f"handles an error\ninvalid menu\n{pi.log('t', 30)}\nRun the formatter.",
            True,
            "Run the formatter.",
        ),
        (f"Traceback (most recent call last):\n{pi.log('frame', 9)}\nKeyError: 'a'", True, "KeyError: 'a'"),
        ("x=function(){return error};" * 40_000, True, "x=function"),
    ],
    ids=["counts", "the middle", "the end", "an exception", "minified"],
)
def test_a_long_output_is_told_by_its_decisive_lines(output, failed, wanted):
    lines, _ = gist(output, failed)

    assert any(wanted in line for line in lines) and sum(map(len, lines)) < 520


def test_output_is_believed_only_where_the_exit_code_is_not_the_commands_own():
    output = f"ERROR: an extension was skipped\n{pi.log('t', 9)}\n52 passing"

    plain, piped = (summary_of(*pi.bash(command, output)) for command in ("npm test", "npm test | tail -20"))

    assert "→ … 52 passing" in plain and "→ ERROR: an extension was skipped … 52 passing" in piped


def test_scratch_files_are_left_out_and_deleted_ones_are_removed(service):
    messages = [
        *pi.tool("write", path="/tmp/probe.py", content="x = 1"),
        *(each for path in ("old/a.py", "old/b.py", "new/c.py") for each in pi.edit(path)),
        *pi.bash("rm -rf old"),
    ]

    files = service.extract("file-awareness", messages)

    assert (files["modified"], files["removed"]) == (["new/c.py"], ["old/a.py", "old/b.py"])


def test_an_edit_is_quoted_until_a_later_one_takes_its_lines_out():
    summary = summary_of(
        pi.user("Raise the limit"),
        *pi.change("src/config.py", "MAX_MB = 10", "MAX_MB = 50"),
        *pi.change("src/config.py", "MAX_MB = 50", "MAX_MB = 250"),
        *pi.bash("git checkout -- config.py", ""),
    )

    assert "replaced `MAX_MB = 50` with `MAX_MB = 250`" in summary and "= 10" not in summary


def test_an_edit_is_not_spliced_and_a_whole_file_is_not_said_to_be_added():
    summary = summary_of(
        *pi.change("a.py", "open(x)\nwork(x)\nclose(x)", "work(x)"),
        *pi.tool("write", path="config.toml", content="[features]\nhooks = true"),
    )

    assert "removed `open(x) ⏎ … ⏎ close(x)`" in summary and "Wrote in config.toml: `hooks = true`" in summary


def test_a_new_file_is_told_by_its_first_comment_and_its_definitions():
    code = (
        "// Runs shell commands for every mode.\nexport function run(command) {\n  return spawn(command)\n}"
    )

    summary = summary_of(*pi.tool("write", path="run.js", content=code))

    assert (
        "Wrote in run.js: `// Runs shell commands for every mode.`, `export function run(command)`" in summary
    )


def test_the_places_being_worked_in_are_kept():
    summary = summary_of(
        *pi.turn("old"),
        pi.user("Remove the duplicate keys from the tree"),
        *pi.edit("src/view.ts"),
        *pi.tool("read", "text", path="src/tree.ts", offset=37, limit=30),
    )

    assert "newest first: src/tree.ts (read lines 37-66); view.ts (edited)\n" in summary


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("bash", {"command": "rm -r build"}), ("read", {"path": ".env"}), ("write", {"path": "Makefile"})],
)
def test_a_call_that_the_user_refused_is_shown_as_that_long_after(name, arguments):
    work = [pi.user("Tidy up"), *pi.tool(name, "No", error=True, **arguments), *later(9)]
    messages = formats.messages_of(work)
    messages[2] = replace(messages[2], refused=True)

    summary = summarise(messages)

    assert re.search(rf"{re.escape(*arguments.values())}.*refused by the user", summary)
