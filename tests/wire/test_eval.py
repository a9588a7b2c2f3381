import json

from support import needs, pi
from support.specs import mechanical, write, write_spec, written_files


def test_specs_are_scored_side_by_side_with_what_each_lost(cli, workspace):
    write_spec(workspace, {"user-messages": mechanical(maxEntries=1)}, "forgetful")
    before = written_files(workspace)

    out = cli("eval", needs.SAMPLE, "--spec", "summary", "--spec", "forgetful").stdout

    row = next(line for line in out.splitlines() if "User messages, 10 rounds" in line)
    assert row.split()[4::2] == ["100%", "33%"]
    assert "One partner keeps hammering" in out.split("forgetful lost:")[1]
    assert "string matches" in out and out.index("Mean size") < out.index("User messages")
    assert written_files(workspace) == before


def test_the_users_own_facts_are_scored(cli, workspace, tmp_path):
    messages = [pi.user("Fix PAY-1"), *pi.bash("cat tickets", "PAY-2 is related"), *pi.turns(3)]
    path = pi.write_jsonl(tmp_path / "s.jsonl", pi.entries(messages))
    write(
        workspace,
        ".pi/compaction/mine.yaml",
        "extends: summary\nextracts:\n  t: {match: {pattern: 'PAY-\\d'}}\n",
    )

    done = cli(
        "eval", path, "--spec", "summary", "--spec", "mine", "--expect", r"PAY-\d+", "--expect", "nowhere"
    )

    row = next(line for line in done.stdout.splitlines() if "Expected facts, 10 rounds" in line)
    assert row.split()[4::2] == ["50%", "100%"]
    assert "Expected facts: PAY-2" in done.stdout and "'nowhere' matches nothing" in done.stderr
    assert "--expect '('" in cli("eval", path, "--expect", "(", code=1).stderr


def test_it_says_when_built_in_sections_stood_in(cli, workspace):
    write_spec(workspace, {"tickets": mechanical(match={"pattern": "BUG-9"})}, "empty")

    (warning,) = json.loads(cli("eval", needs.SAMPLE, "--spec", "empty", "--json").stdout)["warnings"]

    assert "built-in sections stood in" in warning["message"]
