import json
import math
import resource
import subprocess
import sys

import pytest
import yaml

from compactd.spec.document import read_document
from compactd.spec.parse import describe, parse_spec
from support.spec_text import BUNDLED, SPEC, changed, found


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (word, word)
            for word in ("no", "yes", "on", "off", "y", "2026-01-02", "1:30", "1_000", "0b11", "=")
        ),
        *(("012", 12), ("0o17", 15), ("0x1F", 31), ("1e3", 1000), ("+5", 5), ("1.5", 1.5), ("4000.0", 4000)),
        *(("true", True), ("FALSE", False), ("tRue", "tRue"), ("~", None), ("null", None), ("", None)),
        *(('"12"', "12"), ("'true'", "true"), ("!!str 12", "12"), ("-.inf", -math.inf), ("１２", "１２")),
        *((f"a{char}b", f"a{char}b") for char in "\x85\u2028\u2029\ufeff"),
    ],
)
def test_scalars_mean_what_yaml_1_2_says(written, value):
    read = read_document(f"key: {written}\n").value["key"]

    assert (read, type(read)) == (value, type(value))


def test_a_key_that_looks_like_a_number_is_a_name():
    assert list(parse_spec(changed("  decisions:", "  404:")).spec.extracts) == ["404", "plan"]


def test_spans_cover_exactly_the_key_and_the_value():
    text = "😀: &x  한글  # note\nblock: |\n  one\n  two\n\nlist:\n  - *x\n  - 'q'\n\n# end\n"
    text = text.replace("\n", "\r\n")
    document = read_document(text)

    assert [span.of(text) for span in document.keys.values()] == ["😀", "block", "list"]
    assert {at: span.of(text) for at, span in document.values.items() if at} == {
        ("😀",): "한글",
        ("block",): "|\r\n  one\r\n  two",
        ("list",): "- *x\r\n  - 'q'",
        ("list", 0): "*x",
        ("list", 1): "'q'",
    }


def test_merged_keys_give_way_to_own_keys_and_to_earlier_merges():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n"

    assert read_document(text).value["c"] == {"x": 3, "y": 1, "z": 2}


def test_an_anchor_may_be_set_again():
    assert read_document("[&a 1, *a, &a 2, *a]").value == [1, 1, 2, 2]


AS_SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed endings": lambda text: text.replace("\n", "\r\n", 7),
    "no final newline": str.rstrip,
    "blank lines around": lambda text: f"\n \n{text}\n  \n\n",
    "trailing blanks": lambda text: text.replace("llm\n", "llm \t \n"),
    "comments": lambda text: "# 说明 😀\n" + text.replace("llm\n", "llm # why\n# more\n"),
    "document markers": lambda text: f"%YAML 1.2\n---\n{text}...\n",
    "front matter dashes": lambda text: f"---\n{text}---\n",
    "indented as a whole": lambda text: "".join(f"  {line}" for line in text.splitlines(True)),
    "backslashes": lambda text: text.replace(".pi/session-state/", ".pi\\session-state\\"),
    "dot slash": lambda text: text.replace("source: .pi", "source: ./.pi"),
    "by another tool": lambda text: yaml.safe_dump(yaml.safe_load(text), indent=4, sort_keys=False),
    "as json": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
}


@pytest.mark.parametrize("save", AS_SAVED.values(), ids=AS_SAVED)
def test_a_spec_as_people_save_it_means_the_same(save):
    for text in (SPEC, *BUNDLED):
        parsed = parse_spec(save(text))

        assert parsed.problems == []
        assert parsed.spec == parse_spec(text).spec


@pytest.mark.parametrize("form", ["bom", "crlf", "cr", "bom and crlf", "mixed endings"])
def test_lines_and_columns_do_not_depend_on_how_the_file_was_saved(form):
    text = AS_SAVED[form](changed("Decisions made", "a\u2028b 😀", "trim-lowest", "trim"))
    (problem,) = parse_spec(text).problems

    assert describe(problem, "a.yaml", text).startswith("a.yaml:14:13: error: 'overflow' must be one of")


def test_an_empty_optional_key_means_its_default():
    spec = parse_spec(changed("llm\n", "llm\n    priority:\n    match:\n", " trim-lowest", "")).spec

    assert spec == parse_spec(SPEC).spec


@pytest.mark.parametrize("typed", ["12.000", "12,000", "12_000", "12 000", "12k", '"12000"', "12000 tokens"])
def test_a_number_as_people_type_it_is_never_misread(typed):
    parsed = parse_spec(changed("1000", typed))

    assert parsed.spec is None
    assert [problem.message for problem in parsed.problems] == [
        "'budget' must be a whole number. Did you mean 12000?"
    ]


def aliases(levels, first="[x, x]", fan="[{0}, {0}, {0}, {0}, {0}, {0}, {0}, {0}]"):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {fan.format(f'*a{n}')}\n" for n in range(levels)
    )


def many(count, body):
    return "extracts:\n" + "".join(f"  e{n}: {body.replace('N', str(n))}\n" for n in range(count))


PAST_A_LIMIT = {
    "size": (lambda: "#" * 2**20 + "\n" + SPEC, "1 MiB"),
    "size in bytes": (lambda: "#" + "한" * 400_000, "1 MiB"),
    "brackets": (lambda: "[" * 500_000, "32 levels"),
    "dashes": (lambda: "- " * 400_000, "32 levels"),
    "values": (lambda: "[" + "1," * 400_000 + "]", "20,000 values"),
    "aliases": (lambda: aliases(20), "20,000 values"),
    "merges": (lambda: aliases(20, "{}", "{{<<: [{0}, {0}, {0}, {0}, {0}, {0}]}}"), "20,000 values"),
    "aliased text": (lambda: aliases(3, "x" * 500_000), "aliases expanded"),
    "cycle": (lambda: "&a [*a, *a]", "32 levels"),
    "merge cycle": (lambda: "&a {<<: *a}", "32 levels"),
    "patterns": (lambda: many(1000, "{match: {pattern: 'N(a|b){1000}'}}"), "50 patterns"),
    "nested repeats": (lambda: many(1, f"{{match: {{pattern: '{'(' * 40}a{')+' * 40}'}}}}"), "multiply"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize(("make", "cause"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_spec_past_a_limit_is_refused_in_little_memory_and_time(make, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    script = (
        "import sys; from compactd.spec.parse import parse_spec\n"
        "parsed = parse_spec(sys.stdin.buffer.read().decode())\n"
        "print(parsed.spec, [p.message for p in parsed.problems if 'limit' in p.message])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=make().encode(), capture_output=True, preexec_fn=cap, check=True
    )

    assert done.stdout.startswith(b"None")
    assert cause.encode() in done.stdout


def test_a_large_spec_under_the_limits_is_read():
    body = "{description: d, persist: N.json, format: string, strategy: llm}"

    assert len(parse_spec(many(1500, body)).spec.extracts) == 1500


def test_a_flood_of_warnings_does_not_hide_an_error():
    text = "".join(f"key{n}: 1\n" for n in range(1000)) + changed(".pi/session-state/plan.json", "/plan.json")

    assert ("unsafe-path", "/plan.json") in found(text)
    assert len(found(text)) == 200
