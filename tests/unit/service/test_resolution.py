import pytest

from compactd.errors import InputError
from compactd.spec.locations import bundled_files
from compactd.spec.parse import parse_spec
from compactd.spec.resolve import bundled_spec
from support import pi
from support.direct import codes
from support.specs import mechanical, write, write_spec

PLAN = {"plan": mechanical()}


def in_force(service, method="preview", **params):
    return service.call(method, messages=pi.turn("a"), keepRecentTokens=0, **params)["spec"]["name"]


def test_each_step_comes_before_those_below_it(service, workspace):
    assert in_force(service) == "summary"
    write_spec(workspace, PLAN, "moved").rename(workspace / ".pi/compaction.yaml")
    assert in_force(service) == "compaction"
    write_spec(workspace, PLAN)
    assert in_force(service) == "default"
    write(workspace, ".pi/compaction/active", "\ufeffreviewing\r\n")
    assert in_force(service) == "reviewing"
    write(workspace, ".pi/workflow-state.json", '{"compactionSpec": "debugging"}')
    assert in_force(service) == "debugging"
    service.call("useSpec", name="implementing", once=True)
    assert in_force(service) == "implementing"
    assert in_force(service, spec="summary") == "summary"


def test_a_one_shot_override_is_used_up_by_compact_alone(service):
    service.call("useSpec", name="debugging", once=True)

    used = [in_force(service, method) for method in ("preview", "compact", "compact")]

    assert used == ["debugging", "debugging", "summary"]


@pytest.mark.parametrize("event", ["start", "switch", "fork", "tree"])
def test_leaving_the_session_clears_a_one_shot_override(service, event):
    service.call("useSpec", name="debugging", once=True)

    service.call("sessionEvent", event=event, sessionId="s")

    assert in_force(service) == ("debugging" if event == "start" else "summary")


def test_an_invalid_spec_is_skipped_unless_it_is_asked_for(service, workspace):
    write(workspace, ".pi/compaction/default.yaml", "extracts:\n  a: 3\n")

    result = service.compact(pi.turn("a"))

    assert (result["spec"]["name"], codes(result)) == ("summary", ["invalid-spec"])
    with pytest.raises(InputError, match=r"spec: \.pi/compaction/default\.yaml:2:6: "):
        service.compact(pi.turn("a"), spec="default")


def test_use_spec_copies_a_bundled_spec_and_never_overwrites(service, workspace):
    own = write_spec(workspace, PLAN, "reviewing")
    before = own.read_bytes()

    service.call("useSpec", name="reviewing")
    result = service.call("useSpec", name="debugging")

    assert (result["active"], result["available"]) == ("debugging", sorted(bundled_files()))
    copy = (workspace / ".pi/compaction/debugging.yaml").read_text(encoding="utf-8")
    assert parse_spec(copy).spec == bundled_spec("debugging").spec
    assert own.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "complaint"), [("debuging", "Did you mean 'debugging'"), ("../x", "not a spec name")]
)
def test_an_unknown_name_changes_nothing(service, workspace, name, complaint):
    with pytest.raises(InputError, match=complaint):
        service.call("useSpec", name=name)

    assert not list(workspace.iterdir())


@pytest.mark.parametrize("name", bundled_files())
def test_with_no_model_every_bundled_spec_still_hands_over_the_work(service, name):
    result = service.compact(pi.turn("a"), spec=name)

    assert not result["warnings"]
    for fact in (
        "Please handle topic a",
        "Topic a is handled",
        "src/a.py",
        "pytest tests/test_a.py",
        "recall",
    ):
        assert fact in result["summary"]
