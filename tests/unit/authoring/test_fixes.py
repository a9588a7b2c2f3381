import pytest

from compactd.authoring.fixes import fixes_for
from compactd.spec.parse import parse_spec
from compactd.spec.problem import edited
from support.spec_text import SPEC, changed, found

PLAN = ".pi/session-state/plan.json"
CRITICAL = "llm\n    priority: critical\n"
CAPPED = f"{CRITICAL}    maxTokens: 1500\n"
FILL = "Use 'overflow: fill', which can shrink critical extracts"


def fixed(text):
    parsed = parse_spec(text)
    fixes = [fix for problem in parsed.problems for fix in fixes_for(parsed.document, problem)]
    return {fix.title: edited(text, fix.edits) for fix in fixes}


# The text, the fix's title, and the text after it.
CASES = [
    (changed("strategy", "stratgy"), "Change to 'strategy'", SPEC),
    (changed("llm", "LLM"), "Change to 'llm'", SPEC),
    (changed("llm", "model"), "Change to 'llm'", SPEC),
    (changed("1000", "1,000"), "Change to '1000'", SPEC),
    (changed("  plan:", "  plans:"), "Change to 'plan'", SPEC),
    (changed("wrap: decisions", "wrap: <decisions>"), "Change to 'decisions'", SPEC),
    (changed(f"source: {PLAN}", "source: plans.json"), f"Change to '{PLAN}'", SPEC),
    (changed(PLAN, "../plan.json"), f"Change to '{PLAN}'", SPEC),
    (changed(PLAN, ".pi/session-state/decisions.json"), f"Change to '{PLAN}'", SPEC),
    (changed("llm\n", "llm\n    extra:\n    - 1\n    - 2\n"), "Remove 'extra'", SPEC),
    (changed("llm\n", "llm\n    format: |\n      string\n"), "Remove 'format'", SPEC),
    (changed("llm\n", "llm\n    maxEntries: 5 # why\n"), "Remove 'maxEntries'", SPEC),
    (SPEC + "    - source: gone.json\n      as: Gone\n", "Remove this source", SPEC),
    (changed("    strategy: mechanical\n", ""), "Add 'strategy'", SPEC),
    (changed("llm", "mechanical"), "Have a model write it", SPEC),
    (
        changed("mechanical", "llm\n    maxEntries: 5"),
        "Make the extract mechanical",
        changed("mechanical", "mechanical\n    maxEntries: 5"),
    ),
    (changed("any", "{ a: string }"), "Put the value in quotes", changed("any", '"{ a: string }"')),
    (changed('"Plan:"', "## Plan"), "Put the value in quotes", changed('"Plan:"', '"## Plan"')),
    (SPEC.rpartition("    - ")[0], "Add a source for it", SPEC + "      wrap: plan\n"),
    (changed("llm\n", CRITICAL), "Add 'maxTokens: 500'", changed("llm\n", f"{CRITICAL}    maxTokens: 500\n")),
    (changed("llm\n", CAPPED), "Raise the budget to 1500", changed("llm\n", CAPPED, "1000", "1500")),
    (changed("llm\n", CAPPED), FILL, changed("llm\n", CAPPED, "trim-lowest", "fill")),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "title", "expected"), CASES, ids=[case[1] for case in CASES])
def test_a_fix_leaves_no_problem_and_changes_nothing_else(text, title, expected, newline):
    after = fixed(text.replace("\n", newline))[title]

    assert after == expected.replace("\n", newline)
    assert found(after) == []


def test_one_fix_adds_every_missing_key():
    (after,) = fixed("extracts:\n  open questions:\n    priority: low").values()

    assert (
        parse_spec(after).spec.extracts["open questions"].persist == ".pi/session-state/open-questions.json"
    )


def test_removing_an_items_first_key_keeps_the_item():
    after = fixed(changed("- source", "- zzz: 1\n      source"))["Remove 'zzz'"]

    assert parse_spec(after).spec == parse_spec(SPEC).spec


@pytest.mark.parametrize(
    "text", ["extracts: {a: {zzz: 1}}", "extracts:\n  a: {\n    zzz: 1, scope: project }"]
)
def test_whole_lines_are_never_added_or_removed_in_flow_style(text):
    assert fixed(text) == {}
