import json

from support import needs, pi
from support.specs import files_under, mechanical, write_spec


def test_specs_are_scored_side_by_side_with_what_each_lost(cli, workspace):
    write_spec(workspace, {"user-messages": mechanical(maxEntries=1)}, "forgetful")
    before = files_under(workspace)

    out = cli("eval", needs.SAMPLE, "--spec", "summary", "--spec", "forgetful").stdout

    row = next(line for line in out.splitlines() if "User messages, 10 rounds" in line)
    assert row.split()[4::2] == ["100%", "33%"]
    assert "One partner keeps hammering" in out.split("forgetful lost:")[1]
    assert "string matches" in out
    assert files_under(workspace) == before


def test_names_count_only_if_the_dropped_messages_alone_held_them(cli, tmp_path):
    messages = [
        *pi.read("lib.py", "def load_ledger(): ..."),
        *pi.bash("make", "warning: deprecatedFlag is set"),
        *pi.turns(40, lines=100),
        *pi.edit("app.py", "load_ledger(deprecatedFlag, brand_new_name, handle_t39)"),
    ]
    path = pi.write_jsonl(tmp_path / "s.jsonl", pi.entries(messages))

    (result,) = json.loads(cli("eval", path, "--json").stdout)["results"]

    own, tail = result["scores"], result["plainTail"]
    assert own["namesNeeded"]["kept"] and set(own["namesNeeded"]["lost"]) == {"deprecatedFlag"}
    assert tail["namesNeeded"]["kept"] == 0
    assert 0.95 * own["tokens"] < tail["tokens"] <= own["tokens"]
