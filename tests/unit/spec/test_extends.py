"""Specs that extend others, and keys that are derived."""

import shutil

import pytest
import yaml

from compactd import limits
from compactd.archive.specs import copy_bundled, write_starter
from compactd.errors import InputError, Warnings
from compactd.spec import locations
from compactd.spec.model import Spec
from compactd.spec.parse import parse_bundled, parse_spec
from compactd.spec.resolve import bundled_spec, load_named
from compactd.workspace import Workspace
from support import pi
from support.direct import codes
from support.needs import REPOSITORY
from support.spec_text import SPEC, found
from support.specs import STATE, artifact, statuses, write

RELEASED = sorted((REPOSITORY / "tests/data/released-specs").glob("*.yaml"))
TICKETS = "extracts:\n  tickets:\n    match: {pattern: 'PAY-\\d+'}\n"
BASE = """\
extracts:
  notes: {description: What was decided, maxTokens: 500, priority: critical}
  ids: {match: {pattern: '(?P<id>A-\\d+)', role: user}}
  plan: {}
  file-awareness: {}
reassemble:
  title: Base
  budget: 3000
  overflow: truncate-all
  sources:
    - {source: notes, as: "### Notes", render: markdown}
    - {source: ids, as: "### Ids", render: markdown}
    - {source: plan, as: "### Plan", wrap: plan}
    - {source: file-awareness, render: markdown}
"""


@pytest.fixture
def project(workspace):
    """Write specs by name, and give the last of them resolved."""

    def load(**texts):
        for name, text in texts.items():
            write(workspace, f".pi/compaction/{name}.yaml", text)
        return load_named(Workspace.at(workspace), name, Warnings())

    return load


@pytest.fixture
def child(project):
    return lambda text: project(base=BASE, child=f"extends: base\n{text}").spec


def order(spec):
    return [source.source.removeprefix("<archive>/").removesuffix(".json") for source in spec.sources]


def test_four_lines_add_a_section_to_the_built_in_summary(service, project, workspace):
    messages = [pi.user("Close PAY-12, in UTF-8"), *pi.turns(2)]
    before = service.call("preview", messages=messages, keepRecentTokens=0, sessionId="s")["summary"]
    project(default=f"extends: summary\n{TICKETS}")

    result = service.compact(messages)

    assert not result["warnings"]
    assert result["summary"].replace("## Tickets\n\n- PAY-12\n\n", "") == before
    assert result["summary"].index("## Tickets") < result["summary"].index("<modified-files>")
    assert artifact(workspace, "tickets")[0]["text"] == "PAY-12"


def test_a_new_extract_is_not_starved_when_the_summary_is_full(service, project):
    project(default=f"extends: summary\n{TICKETS}")
    messages = []
    for n in range(60):
        messages += [pi.user(f"Step {n}"), *pi.bash(f"make step{n}", pi.log(f"error{n}", 4), code=1)]
        messages += [*pi.read(f"t{n}.txt", f"PAY-{n % 15}"), pi.assistant(pi.log(f"reply{n}", 12))]

    result = service.compact(messages, budget=3000)

    assert "shrunk" in statuses(result).values()
    assert statuses(result)["tickets"] == "kept"


def test_a_broad_pattern_leaves_room_for_the_other_sections(service, project):
    project(default=f"extends: summary\n{TICKETS}")
    everything = " ".join(f"PAY-{n}" for n in range(5_000))

    result = service.compact([*pi.turns(8), *pi.read("all.txt", everything), pi.assistant("Read.")])

    assert [name for name, status in statuses(result).items() if status in ("shrunk", "dropped")] == [
        "tickets"
    ]
    assert "PAY-4999" in result["summary"]


def test_an_extract_needs_only_what_cannot_be_derived():
    text = "extracts:\n  plan:\n  Open Q/A: {description: Questions}\n  ids: {match: {pattern: a}}\n"

    extracts = parse_spec(text).spec.extracts.values()

    assert [(e.strategy, e.persist, e.format) for e in extracts] == [
        ("mechanical", "<archive>/plan.json", "any"),
        ("llm", "<archive>/Open-Q-A.json", "string[]"),
        ("mechanical", "<archive>/ids.json", "any"),
    ]


def test_keys_merge_down_to_those_of_a_match_and_null_restores_a_default(child):
    spec = child(
        "extracts:\n  notes: {maxTokens: null, priority: low}\n  ids: {match: {key: id}}\n"
        "reassemble: {budget: 900, title: null}"
    )

    notes, match = spec.extracts["notes"], spec.extracts["ids"].match
    assert (notes.description, notes.max_tokens, notes.priority) == ("What was decided", None, "low")
    assert (match.pattern, match.role, match.key) == (r"(?P<id>A-\d+)", ("user",), ("id",))
    assert (spec.reassemble.budget, spec.reassemble.title) == (900, "")
    assert spec.reassemble.overflow == "truncate-all"


@pytest.mark.parametrize("rest", ["", "extracts:\n  # none yet\nreassemble:\n", "extracts: {plan: {}}"])
def test_a_child_that_says_nothing_is_its_parent(project, child, rest):
    assert child(rest) == project(base=BASE).spec


def test_a_pattern_takes_over_an_extract_that_a_model_wrote(project):
    spec = project(base=SPEC, child="extends: base\nextracts: {decisions: {match: {pattern: a}}}").spec

    assert spec.extracts["decisions"].strategy == "mechanical"


def test_a_source_goes_or_moves_with_its_extract(child):
    spec = child("extracts:\n  ids: null\n  plan: {persist: out/todo.json}")

    assert list(spec.extracts) == ["notes", "plan", "file-awareness"]
    assert order(spec) == ["notes", "out/todo", "file-awareness"]
    assert spec.sources[1].label == "### Plan"


@pytest.mark.parametrize(
    ("parent", "looks"),
    [
        (BASE, ("### Tickets", "", "markdown")),
        ("extracts: {plan: {}}", ("Tickets:", "tickets", "json")),
        (SPEC, ("Tickets:", "", "json")),
    ],
    ids=["headings", "no sources", "labels"],
)
def test_a_new_extract_is_shown_in_its_parents_style(project, parent, looks):
    spec = project(base=parent, child=f"extends: base\n{TICKETS}").spec

    assert [(s.label, s.wrap, s.render) for s in spec.sources if "tickets" in s.source] == [looks]


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("", "notes ids plan tickets file-awareness"),
        ("NOTES.md", "notes ids plan NOTES.md tickets file-awareness"),
        ("tickets notes", "tickets notes ids plan file-awareness"),
        ("ids tickets", "notes ids tickets plan file-awareness"),
        ("plan notes", "plan ids notes tickets file-awareness"),
        ("file-awareness tickets plan ids notes", "file-awareness tickets plan ids notes"),
    ],
)
def test_listed_sources_take_the_childs_order_and_the_rest_stay(child, listed, expected):
    sources = ", ".join(f"{{source: {name}}}" for name in listed.split())

    assert order(child(f"{TICKETS}reassemble:\n  sources: [{sources}]")) == expected.split()


def test_a_listed_source_changes_only_the_keys_that_it_gives(child):
    sources = f"[{{source: ./{STATE}/plan.json, wrap: null}}, {{source: tickets, as: Mine}}]"

    plan, tickets = child(f"{TICKETS}reassemble:\n  sources: {sources}").sources[2:4]

    assert (plan.label, plan.wrap, tickets.label, tickets.render) == ("### Plan", "", "Mine", "markdown")


def test_a_projects_spec_hides_a_bundled_one_from_all_but_itself(project):
    spec = project(summary=f"extends: summary\n{TICKETS}", mine="extends: summary.yaml").spec

    assert list(spec.extracts) == [*bundled_spec("summary").spec.extracts, "tickets"]


def test_a_running_server_notices_a_changed_parent(service, project):
    project(base=BASE, middle="extends: base", default="extends: middle")
    service.compact([pi.user("A-1 and B-2")])
    assert service.call("reassemble", sessionId="s")["text"] == ""

    project(base=BASE.replace("ids", "codes").replace("A-", "B-"))

    assert "- B-2" in service.call("reassemble", sessionId="s")["text"]
    assert "- B-2" in service.compact([pi.user("More")])["summary"]


def test_a_parents_warning_reaches_the_user_with_the_parents_place(service, project):
    project(base=BASE + "titel: x\n", default="extends: base")

    (warning,) = service.compact(pi.turn("a"))["warnings"]

    assert warning["message"].startswith(".pi/compaction/base.yaml:15:1: warning: Unknown key")


@pytest.mark.parametrize(
    ("texts", "error"),
    [
        ({"a": "extends: sumary"}, r"a.yaml:1:10: error: .*Did you mean 'summary'\? \[unknown-spec\]$"),
        ({"a": "extends: ../b"}, r"a.yaml:1:10: error: '../b' is not a name"),
        ({"a": "extends: [b]"}, r"a.yaml:1:10: error: 'extends' must be the name of one spec"),
        ({"a": "extends: a"}, r"a.yaml:1:10: error: .*circle: a → a\. \[circular-extends\]$"),
        ({"c": "extends: b", "b": "extends: c", "a": "\nextends: b"}, r"a.yaml:2:10: .*circle: b → c → b\."),
        (
            {"c": "extracts: {x: 1}", "b": "extends: c", "a": "extends: b\nextracts: {x: {priority: low}}"},
            r"^\S+a.yaml:1:10: error: .* has an error, at \S+c.yaml:1:15: .*\[invalid-parent\]$",
        ),
        (
            {"b": "extracts: {plan: {}}", "a": "extends: b\nextracts: {plan: null}"},
            "2:11: .*must not be empty",
        ),
        (
            {"b": BASE, "a": "extends: b\nextracts:\n  notes: {persist: <archive>/plan.json}"},
            r"a.yaml:3:20: error: 'plan' is written to this path too",
        ),
    ],
)
def test_a_fault_in_extending_is_one_error_at_its_place(workspace, texts, error):
    for name, text in texts.items():
        write(workspace, f".pi/compaction/{name}.yaml", text)

    with pytest.raises(InputError, match=error):
        load_named(Workspace.at(workspace), "a", Warnings())


def test_a_parent_is_never_read_through_a_link_out_of_the_workspace(project, workspace, tmp_path):
    project(other=BASE)
    (workspace / ".pi/compaction/base.yaml").symlink_to(write(tmp_path, "outside.yaml", BASE))

    with pytest.raises(InputError, match=r"'base' cannot be read.*out of the workspace"):
        project(child="extends: base")


def test_a_chain_of_parents_has_a_limit(project):
    chain = {f"s{n + 1}": f"extends: s{n}" for n in range(limits.SPEC_PARENTS)}

    assert project(s0=BASE, **chain).spec.extracts
    with pytest.raises(InputError, match="limit of 8 parents"):
        project(last=f"extends: s{limits.SPEC_PARENTS}")


@pytest.mark.parametrize(
    ("line", "problem"),
    [("zzz: null", ("nothing-to-remove", "zzz")), ("user-messages:", ("empty-extract", "user-messages"))],
)
def test_a_removal_that_may_be_a_slip_is_a_warning(line, problem):
    text = f"extends: summary\nextracts:\n  {line}\n"

    assert found(text) == [problem]
    assert parse_spec(text).spec


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: file.stem)
def test_a_spec_that_spells_everything_out_gains_and_loses_nothing(file):
    text = file.read_text(encoding="utf-8")

    assert parse_spec(text).spec == Spec.model_validate(yaml.safe_load(text))


def test_in_a_spelt_out_spec_a_source_with_an_extracts_name_is_still_a_file():
    assert parse_spec(SPEC + "    - source: plan\n").spec.sources[-1].source == "plan"


@pytest.mark.parametrize(
    ("text", "params"),
    [
        ("extends: default", {"budget": 700}),
        ("extends: default\nreassemble: {budget: 700}", {}),
    ],
    ids=["unchanged child", "changed child"],
)
def test_a_bundled_specs_sections_shrink_under_a_smaller_budget(service, project, text, params):
    project(default=text)

    result = service.compact([pi.user(pi.log(f"note{n}", 3)) for n in range(40)], **params)

    assert statuses(result)["user-messages"] == "shrunk"
    assert "over-budget" not in codes(result)


def test_an_overflow_that_the_project_chose_is_inherited(project):
    base = "extends: summary\nreassemble: {overflow: trim-lowest}"

    assert project(base=base, mine=f"extends: base\n{TICKETS}").spec.reassemble.overflow == "trim-lowest"


@pytest.fixture
def bundled_child(tmp_path, monkeypatch):
    """A bundled spec that extends `default`, whatever the real ones do."""
    folder = shutil.copytree(REPOSITORY / "specs", tmp_path / "package/specs")
    write(folder, "billing.yaml", f"extends: default\n{TICKETS}")
    monkeypatch.setattr(locations, "bundled", lambda name: folder.parent / name)
    yield "billing"
    parse_bundled.cache_clear()


def test_a_bundled_child_and_its_copy_ignore_the_projects_file_of_the_parents_name(
    project, workspace, bundled_child
):
    project(default=BASE)
    before = load_named(Workspace.at(workspace), bundled_child, Warnings())

    copy_bundled(Workspace.at(workspace), bundled_child)

    copy = load_named(Workspace.at(workspace), bundled_child, Warnings())
    assert before.spec.reassemble.overflow == bundled_spec("default").spec.reassemble.overflow
    assert list(before.spec.extracts) == [*bundled_spec("default").spec.extracts, "tickets"]
    assert copy.path and copy.spec == before.spec


@pytest.mark.parametrize(
    ("path", "text"),
    [(".pi/compaction.yaml", SPEC), (".pi/compaction/active", "default")],
    ids=["own", "chosen"],
)
def test_the_starter_never_changes_what_is_in_force(service, workspace, path, text):
    write(workspace, path, text)
    before = statuses(service.call("preview", messages=pi.turn("a"), keepRecentTokens=0))

    write_starter(Workspace.at(workspace))

    assert statuses(service.compact(pi.turn("a"))) == before
