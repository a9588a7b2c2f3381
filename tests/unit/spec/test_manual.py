"""The examples in the page on specs and in Pi's skill do what is said of them."""

import re

import pytest

from support import pi
from support.needs import REPOSITORY
from support.spec_text import found
from support.specs import write

MANUAL = (REPOSITORY / "docs/specs.md").read_text(encoding="utf-8")
SKILL = (REPOSITORY / "editor-clients/pi/skills/compaction-specs/SKILL.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", MANUAL + SKILL, re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_sound_and_its_patterns_catch_no_encoding(service, workspace, example):
    write(workspace, ".pi/compaction/mine.yaml", example)

    result = service.call(
        "preview", messages=[pi.user("Use UTF-8 and SHA-256")], keepRecentTokens=0, spec="mine"
    )

    assert found(example) == []
    assert not [each for each in result["extracts"] if each["name"] == "tickets" and each.get("data")]


@pytest.mark.parametrize("name", ["partners", "latency"])
def test_the_sections_that_are_shown_are_real(service, workspace, name):
    write(workspace, ".pi/compaction/default.yaml", next(each for each in EXAMPLES if f"{name}:" in each))
    sample = str(REPOSITORY / "docs/synthetic-session.jsonl")

    summary = service.call("preview", transcriptPath=sample, keepRecentTokens=0)["summary"]

    assert re.search(rf"## {name.title()}\n\n(?:- .*\n)+", MANUAL)[0] in summary
