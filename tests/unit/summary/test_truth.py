"""Cutting, joining and labelling must not make a summary say what the conversation did not."""

import pytest

from compactd.spec.resolve import bundled_spec
from compactd.summary.budget import Budget
from compactd.summary.compose import summarise
from compactd.summary.facts.model import Said
from compactd.summary.fitting.room import Room
from compactd.summary.inputs import HostSummary, ModelNotes, Observations
from compactd.summary.sections.excerpts import excerpts, joined
from compactd.summary.sections.pastes import quoted_parts
from compactd.text import characters
from compactd.tokens.counting import count
from support import formats, pi
from support.summaries import section, summary_of

IMPORTS = "import os, sys, json, re\n" * 12
LATER = [pi.assistant("That is all."), pi.user("Now look at the docs site"), pi.assistant("It is fine.")]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("test -d out && rm gen.py || echo skipped", "skipped"),
        ("if [ -f x ]; then cp x gen.py; fi", ""),
        ("make || echo broken > gen.py", "built"),
        ("rm gen.py; echo done", "rm: das Entfernen von 'gen.py' ist nicht möglich\ndone"),
        ("sed -i s/a/b/ gen.py; ls", "sed: can't read gen.py: No such file or directory\nREADME"),
        ("mv old.py gen.py; ls", "mv: cannot stat 'old.py': No such file or directory"),
        ("echo a > gen.py; ls", "bash: line 1: gen.py: Permission denied"),
        ("git rm --dry-run gen.py", "rm 'gen.py'"),
    ],
)
def test_a_step_that_may_not_have_run_is_only_quoted(command, output):
    summary = summary_of(pi.user("Tidy up"), *pi.bash(f"touch made.py; {command}", output), *LATER)

    assert "made.py" in section(summary, "Files") and command in summary
    assert "gen.py" not in section(summary, "Files") + section(summary, "What happened")


def test_a_commit_does_not_hide_the_steps_beside_it():
    committed = "[main abc1234] Release\n 1 file changed\n"
    summary = summary_of(
        *pi.bash("git add . && git commit -m Release && git log -1", committed + "abc1234 Release"),
        *pi.bash("git commit -m Docs; make deploy; echo ok", committed + "make: No rule for deploy\nok"),
    )

    assert "`git commit …` → [main abc1234] Release\n" in summary
    assert "make deploy; echo ok` → [main abc1234] Release | make: No rule for deploy" in summary


def test_the_steps_of_a_long_command_are_spelt_as_typed():
    command = f"cat > /tmp/a.py <<'EOF'\n{IMPORTS}EOF\nENV=prod python /tmp/a.py \"$DATA\" 'a; b' > out.log"

    assert "`… ; ENV=prod python /tmp/a.py \"$DATA\" 'a; b' > out.log`" in summary_of(*pi.bash(command))


@pytest.mark.parametrize(
    "shape",
    [
        "ENV={} ./deploy.sh",
        "psql < {}.sql",
        "cat {}.yaml | kubectl apply -f -",
        f"python - <<EOF\n{IMPORTS}{{}}()\nEOF",
        f"python -c '{IMPORTS * 3}{{}}()'",
    ],
    ids=["variable", "file", "pipe", "here-document", "argument"],
)
def test_a_command_that_is_given_something_else_is_another_command(service, shape):
    messages = [*pi.bash(shape.format("prod"), "error: quota", 1), *pi.bash(shape.format("test"), "fine")]

    assert [each["status"] for each in service.extract("error-observations", messages)] == ["open"]
    assert "a later run" not in summary_of(pi.user("Deploy both"), *messages, *LATER)


def test_output_keeps_its_gaps_and_its_true_ending():
    short = summary_of(*pi.bash("./poll", "down\nup\ndown"))
    mended = summary_of(
        pi.user("Fix the build"),
        *pi.bash("make", "error: no rule", 2),
        *pi.bash("make", "a: skipped\nb: built"),
        *LATER,
    )

    assert "→ down | up | down" in short and "a later run → … b: built" in mended


def test_an_edit_too_long_to_compare_is_not_said_to_remove_lines():
    body = "".join(f"value_{n} = {n}\n" for n in range(2_000))

    summary = summary_of(pi.user("Add it"), *pi.change("a.py", body, f"first_of_all = 1\n{body}"), *LATER)

    assert "replaced" not in summary and "removed `" not in summary


@pytest.mark.parametrize(
    ("reply", "quoted"),
    [
        ("## Rejected\n### Redis\nUse it.\n## Chosen\nPostgres.", "Rejected > Redis: Use it."),
        ("## Report\n### Redis\nUse it.", "Redis: Use it."),
        ("Ich würde das " + "wirklich " * 12 + "NICHT tun:\n- Use it.", "NICHT tun: Use it."),
        ("Capture both:\n\nUse it.\nCount the other lines.", "Capture both: Use it. …"),
        ("## Remedy\nWe could:\n- wait\n\nUse it.", "Remedy: … Use it."),
        ("## Remedy\n```\n" + "a = 1;\n" * 60 + "```\nUse it.", "Remedy: … Use it."),
    ],
)
def test_a_passage_quoted_alone_keeps_what_governs_it(reply, quoted):
    found = excerpts(Said(1, 1, "m1", reply), "Replied", 1)

    text = joined([each.entry(0) for each in found if each.passage.text == "Use it."])

    assert text.endswith(quoted) and "Report" not in text


def test_the_end_of_one_sentence_is_not_joined_to_the_start_of_another():
    text = 'The cache is shared. A lock ("one for each key") would prevent that. It is optional.'

    shown = quoted_parts(text, ["The cache is shared.", ") would prevent that.", "It is optional."], "m1")

    assert shown == "The cache is shared. … It is optional."


def test_a_sentence_from_a_later_point_keeps_that_points_number():
    text = "1. Rename the flag. It is unclear.\n2. Keep the cache. It saves a call."

    shown = quoted_parts(text, ["1. Rename the flag.", "It saves a call."], "m1")

    assert shown.split() == "1. Rename the flag. … 2. … It saves a call.".split()


def test_the_task_has_no_hole_where_an_instruction_stood():
    rule = "Never push to main without asking me."
    inside, last = f"Fix the exporter. {rule} Otherwise do as you like.", f"Fix the exporter. {rule}"

    whole, cut = summary_of(pi.user(inside)), summary_of(pi.user(last))

    assert inside in section(whole, "Now") and rule in section(whole, "Standing")
    assert cut.count(rule) == 1 and "some may be mere remarks" in section(cut, "Standing")


def test_a_lead_in_the_hooks_text_does_not_repeat_an_instruction():
    rule = "Never restart the primary database, " + "whatever the dashboard or the pager says, " * 6 + "ever."
    messages = [pi.user(f"{rule} Why is it slow?"), pi.assistant("`pool_size` is 2 on eu-north-7."), *LATER]
    host = Observations(host_summary=HostSummary(f"{rule} Why is it slow?", 0, is_current=True))

    text = summary_of(*messages, spec="hook", observations=host)

    assert "eu-north-7" in text and text.count("Never restart") == 1


def test_the_hooks_target_is_in_tokens_in_any_script():
    replies = (
        pi.assistant(f"큐 q{n}에 작업 {n * 31}개가 남았고 호스트 h{n}는 꺼져 있습니다.") for n in range(150)
    )
    messages = [each for n, reply in enumerate(replies) for each in (pi.user(f"큐 {n}의 상태는요?"), reply)]

    text = summarise(
        formats.messages_of(messages), Budget(bundled_spec("hook"), length=Room(9_800, characters))
    )

    assert 1_200 < count(text) <= 1_500


def test_beside_notes_an_answered_request_gives_way_to_the_modified_files():
    brief = "Build these:\n" + "\n".join(f"- Sheet {n} holds ledger_{n} for {n * 3} days" for n in range(40))
    work = [pi.user(brief), *(each for n in range(45) for each in pi.edit(f"src/sheet_{n}.py"))]
    notes = ModelNotes({"summary": {"critical_context": pi.log("n", 150).split("\n")}}, tell_the_story=True)

    under_way, done = summary_of(*work, notes=notes), summary_of(*work, pi.assistant("Built."), notes=notes)

    assert all(section(each, "Files").count("sheet_") == 45 for each in (under_way, done))
    assert section(done, "Now").count("ledger_") < section(under_way, "Now").count("ledger_") == 40


def test_an_edit_that_puts_a_text_in_its_own_place_changes_no_file():
    same, other = pi.change("same.py", "x = 1", "x = 1"), pi.change("other.py", "x = 1", "x = 2")

    summary = summary_of(pi.user("Tidy up"), *same, *other)

    assert "Edited other.py" in summary and "`edit same.py` →" in summary and summary.count("same.py") == 1


def test_the_steps_of_a_numbered_plan_are_not_said_to_be_open():
    plan = pi.assistant("Plan:\n1. Parse the file\n2. Render it")

    summary = summary_of(pi.user("Build the viewer"), plan, *pi.bash("make parser", "built"))

    assert "- Parse the file\n- Render it" in summary and "[ ]" not in summary
