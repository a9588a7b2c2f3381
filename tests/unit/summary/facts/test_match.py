"""Extracts that a spec declares with a pattern."""

import pytest

from support import pi
from support.direct import codes
from support.spec_text import changed, found
from support.specs import STATE, mechanical, write_spec

TIMING = r"(?P<test>\w+) took (?P<ms>\d+) ms"
TIMED = "Array of { test: string, ms: number }"


@pytest.fixture
def matched(service, workspace):
    """The entries, without their refs."""

    def run(messages, pattern, shape="any", **match):
        write_spec(workspace, {"found": mechanical(format=shape, match={"pattern": pattern} | match)})
        entries = service.extract("found", messages)
        assert all(entry.pop("ref") for entry in entries)
        return entries

    return run


def runs(*outputs):
    return [message for output in outputs for message in pi.bash("make bench", output)]


@pytest.mark.parametrize(
    ("where", "numbers"),
    [
        ({}, "124"),
        ({"role": "user"}, "1"),
        ({"role": "assistant"}, "2"),
        ({"role": "call"}, "3"),
        ({"role": "toolResult"}, "4"),
        ({"tool": "shell"}, "4"),
        ({"tool": "read"}, ""),
        ({"role": "assistant", "tool": "bash"}, "3"),
        ({"role": ["user", "assistant", "tool", "call"]}, "1234"),
        ({"role": ["user", "call"], "tool": "read"}, "1"),
    ],
)
def test_role_and_tool_say_what_is_searched(matched, where, numbers):
    messages = [pi.user("See BUG-1 and BUG-1"), pi.assistant("Or BUG-2"), *pi.bash("show BUG-3", "BUG-4")]

    assert "".join(entry["n"] for entry in matched(messages, r"BUG-(?P<n>\d+)", **where)) == numbers


@pytest.mark.parametrize(("options", "values"), [({}, [400, 900]), ({"repeats": True}, [900, 400, 900])])
def test_a_value_that_comes_back_is_the_latest(matched, options, values):
    messages = runs("load took 900 ms", "load took 400 ms", "load took 900 ms")

    assert [entry["ms"] for entry in matched(messages, TIMING, TIMED, **options)] == values


@pytest.mark.parametrize("key", ["test", ["test"]])
def test_a_key_keeps_only_its_latest_value(matched, key):
    messages = runs("load took 900 ms\nsave took 30 ms", "load took 400 ms")

    assert matched(messages, TIMING, TIMED, key=key) == [
        {"test": "save", "ms": 30, "outcome": "ok"},
        {"test": "load", "ms": 400, "outcome": "ok"},
    ]


@pytest.mark.parametrize(
    ("shape", "text", "value"),
    [
        ("{ v: number }[]", "0.25", 0.25),
        ("{ v: number }[]", "-1,200", -1200),
        ("{ v: number | null }[]", "1e3", 1000),
        ("{ v: integer }[]", "12", 12),
        ("{ v: boolean }[]", "False", False),
        ("number[]", "7", 7),
        ("{ v: string }[]", "007", "007"),
        ("{ v: integer }[]", "1.5", "1.5"),
        ("{ v: number }[]", "0,125", "0,125"),
        ("{ v: number }[]", "nan", "nan"),
        ("{ v: number }[]", "1e999", "1e999"),
        ("{ v: number }[]", "9007199254740993", "9007199254740993"),
        ("Some numbers", "12", "12"),
    ],
)
def test_a_value_takes_its_type_from_the_format_or_stays_text(matched, shape, text, value):
    (entry,) = matched([pi.user(f"v={text}")], r"v=(?P<v>\S+)", shape)

    assert (entry["v"], type(entry["v"])) == (value, type(value))


def test_one_pattern_under_two_formats_gives_each_its_own_types(service, workspace):
    match = {"pattern": r"\d+"}
    write_spec(workspace, {"a": mechanical(format="number[]", match=match), "b": mechanical(match=match)})

    assert [service.extract(name, [pi.user("7")])[0]["text"] for name in "ab"] == [7, "7"]


@pytest.mark.parametrize("role", ["tool", "call"])
def test_an_entry_has_the_outcome_of_its_latest_call(matched, role):
    messages = [*pi.bash("deploy v1", "v1"), *pi.bash("deploy v2", "v2"), *pi.bash("deploy v1", "v1", code=3)]

    assert matched(messages, r"v\d", role=role) == [
        {"text": "v2", "outcome": "ok"},
        {"text": "v1", "outcome": "failed, exit 3"},
    ]


def test_parallel_calls_each_keep_their_own_outcome(matched):
    first, second = pi.call("bash", command="deploy v1 v2"), pi.call("bash", command="deploy v2")
    messages = [pi.assistant("", first, second), pi.result(second), pi.result(first, "no", error=True)]

    assert [entry["outcome"] for entry in matched(messages, r"v\d", role="call")] == ["failed", "ok"]


def test_a_group_called_outcome_keeps_its_value(matched):
    assert matched(runs("job: skipped"), r"job: (?P<outcome>\w+)") == [{"outcome": "skipped"}]


def test_markdown_mentions_an_outcome_only_if_the_call_went_wrong(service, workspace):
    sources = [{"source": f"{STATE}/times.json", "render": "markdown"}]
    write_spec(workspace, {"times": mechanical(format=TIMED, match={"pattern": TIMING})}, sources=sources)

    summary = service.compact([*runs("a took 9 ms"), *pi.bash("make bench", "a took 0 ms", code=2)])[
        "summary"
    ]

    assert "- a · ms: 9\n- a · ms: 0 (its call: failed, exit 2)\n" in summary


def test_a_runaway_pattern_is_stopped(service, workspace, monkeypatch):
    monkeypatch.setattr("compactd.limits.PATTERN_SECONDS", 0.1)
    write_spec(workspace, {"slow": mechanical(match={"pattern": r"(a|aa)+$"}), "user-messages": mechanical()})

    result = service.compact([pi.user("a" * 80 + "!")])

    assert codes(result) == ["pattern-timeout"]
    assert "aaaa!" in result["summary"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ("role: usr", ("wrong-value", "usr")),
        ("role: [user, cal]", ("wrong-value", "cal")),
        ("key: tests", ("wrong-value", "tests")),
        ("key: [test, 3]", ("wrong-type", "3")),
        ("repeats: yes", ("wrong-type", "yes")),
    ],
)
def test_a_wrong_option_is_marked_where_it_stands(keys, problem):
    text = changed("mechanical\n", f"mechanical\n    match: {{pattern: '(?P<test>.+)', {keys}}}\n")

    assert found(text) == [problem]
