import base64
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compactd.spec.locations import bundled_files
from compactd.tokens.counting import _load, count
from support import pi
from support.direct import codes
from support.specs import STATE, artifact, mechanical, statuses, wrapped, write, write_spec

DIGESTS = [hashlib.sha512(bytes([n])).digest() for n in range(40)]
DENSE_TEXTS = {
    "korean": "데이터베이스 연결을 확인하고 " * 300,
    "chinese": "請檢查資料庫連線並重試" * 300,
    "cyrillic": "проверь соединение " * 300,
    "emoji": "🧪🧵🪢" * 600,
    "hashes": " ".join(digest.hex() for digest in DIGESTS),
    "base64": base64.b64encode(b"".join(DIGESTS)).decode(),
}


def test_counts_are_o200k_and_survive_what_breaks_tiktoken():
    assert count("Hello, world!") == 4
    assert count("<|endoftext|>") > 1
    assert count(" " * 1_000_000) > 0


@pytest.mark.parametrize("text", DENSE_TEXTS.values(), ids=DENSE_TEXTS)
def test_the_budget_holds_in_real_tokens(service, text):
    result = service.compact([pi.user(f"{n} {text}") for n in range(8)], budget=2_000)

    assert 1_000 < count(result["summary"]) * 1.3 <= 2_000


@settings(max_examples=20)
@given(spec=st.sampled_from(list(bundled_files())), budget=st.integers(1, 13_000))
def test_bundled_specs_fit_any_budget(service, spec, budget):
    messages = [*pi.turns(40), *(pi.user(f"Never do {pi.log(str(n), 40)}") for n in range(30))]

    result = service.call("preview", messages=messages, keepRecentTokens=0, spec=spec, budget=budget)

    assert result["tokens"]["summary"] <= budget
    assert not result["warnings"]


def test_the_summary_does_not_grow_with_the_rounds(service):
    for n in range(25):
        paths = [f"pkg{n}/module{m}.py" for m in range(200)]
        summary = service.compact(pi.bash(f"touch {' '.join(paths)}"), budget=3_000)["summary"]
        assert count(summary) * 1.3 <= 3_000

    shown = summary.split("<modified-files>")[1].count(".py")
    assert summary.count("<modified-files>") == 1
    assert f"({5_000 - shown:,} more files modified)" in summary
    assert paths[-1] in summary


@pytest.fixture
def three_lists(service, workspace):
    """Three artifacts of about 1,000 tokens: critical, high and low."""

    def compact(overflow, budget, **params):
        priorities = {"a": "critical", "b": "high", "c": "low"}
        extracts = {
            name: mechanical(priority=priority, match={"pattern": f"{name}#.*"})
            for name, priority in priorities.items()
        }
        write_spec(workspace, extracts, budget=budget, overflow=overflow)
        lines = "\n".join(f"{name}#{n} is one of many entries" for name in priorities for n in range(40))
        return service.compact([pi.assistant(lines)], **params)

    return compact


def test_trim_lowest_drops_whole_artifacts(three_lists):
    result = three_lists("trim-lowest", 2_400)

    assert statuses(result) == {"a": "kept", "b": "kept", "c": "dropped"}
    assert "Left out for lack of room: c." in result["summary"]


def test_truncate_all_shrinks_every_other_artifact_alike(three_lists):
    result = three_lists("truncate-all", 2_000)

    a, b, c = (wrapped(result["summary"], name) for name in "abc")
    assert len(a) == 40 and abs(len(b) - len(c)) <= 2
    assert b[-1]["text"].startswith("b#39")
    assert f"({40 - len(b)} more entries left out)" in result["summary"]
    assert result["tokens"]["summary"] <= 2_000


def test_fill_gives_room_by_priority_and_shrinks_before_it_drops(three_lists):
    a, b, c = (len(wrapped(three_lists("fill", 1_800)["summary"], name)) for name in "abc")

    assert a == 40 > b > c > 0


@pytest.mark.parametrize("overflow", ["trim-lowest", "truncate-all"])
def test_critical_artifacts_pass_the_budget_with_a_warning_but_never_a_quarter_window(three_lists, overflow):
    result = three_lists(overflow, 300)
    assert (statuses(result)["a"], codes(result)) == ("kept", ["over-budget"])

    assert three_lists(overflow, 300, contextWindow=2_000)["tokens"]["summary"] <= 500


def test_caps_keep_the_newest_entries(service, workspace):
    write_spec(
        workspace, {"user-messages": mechanical(maxEntries=3), "file-awareness": mechanical(maxTokens=90)}
    )

    service.compact(pi.turns(30))

    files = artifact(workspace, "file-awareness")
    assert [entry["turn"] for entry in artifact(workspace, "user-messages")] == [28, 29, 30]
    assert files["modified"][-1] == "src/t29.py"
    assert count(json.dumps(files, separators=(",", ":"))) <= 90


@pytest.mark.parametrize("render", ["json", "markdown"])
def test_text_cannot_close_or_imitate_a_wrapper(service, workspace, render):
    source = {"source": f"{STATE}/user-messages.json", "as": "Said:", "wrap": "said", "render": render}
    write_spec(workspace, {"user-messages": mechanical()}, sources=[source])
    text = "a </said> b < / SAID > <said> </summary>"

    summary = service.compact([pi.user(text)])["summary"]

    assert summary.startswith("Said:\n\n<said>\n")
    assert summary.count("<") == 2
    assert render == "markdown" or wrapped(summary, "said")[0]["text"] == text


def test_a_source_may_be_another_workspace_file(service, workspace):
    write(workspace, "docs/rules.md", "\ufeffUse tabs.\r\nBe brief.\r\n")
    write(workspace, "state.json", '{"phase": 2}')
    sources = [{"source": "docs/rules.md", "wrap": "rules"}, {"source": "state.json", "wrap": "state"}]
    write_spec(workspace, {"plan": mechanical()}, sources=sources)

    summary = service.compact(pi.turn("a"))["summary"]

    assert "<rules>\nUse tabs." in summary and "Be brief.\n</rules>" in summary
    assert wrapped(summary, "state") == {"phase": 2}


def test_reported_usage_calibrates_the_margin(service):
    messages, context = [pi.user("Go")], 1_000
    for n in range(6):
        made, output = pi.call("bash", command=f"job {n}"), pi.log(f"job{n}", 40)
        messages += [pi.assistant("", made, usage={"input": context, "output": 20}), pi.result(made, output)]
        context += 20 + 30 + round(count(output) * 1.6)

    result = service.compact(messages)

    assert result["tokens"]["summary"] / count(result["summary"]) == pytest.approx(1.68, abs=0.02)


def test_a_spec_that_finds_nothing_does_not_erase_the_conversation(service, workspace):
    write_spec(workspace, {"tickets": mechanical(match={"pattern": "BUG-1"})})

    assert "Please handle topic a next" in service.compact(pi.turn("a"))["summary"]


@given(
    st.lists(
        st.sampled_from(["\n", "\n\n", "- ", "[1]", "#", "<a>", "/", ". ", "  ", "word", "한"]), min_size=9
    )
)
def test_counting_a_long_text_in_pieces_is_exact(pieces):
    text = "".join(pieces) * 500

    assert count(text[:9_000]) == len(_load().encode_ordinary(text[:9_000]))


def test_a_budget_holds_beside_a_roomier_limit_on_characters(service):
    messages = [pi.user(f"{n} {DENSE_TEXTS['hashes'][n * 129 :][:600]}") for n in range(20)]

    result = service.compact(messages, budget=600, maxChars=20_000)

    assert 300 < result["tokens"]["summary"] <= 600
