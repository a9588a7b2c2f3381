import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from compactd.spec.parse import describe, parse_spec
from support.spec_text import SPEC, changed, edited_specs


def check(text):
    parsed = parse_spec(text)
    assert (parsed.spec is None) == any(problem.severity == "error" for problem in parsed.problems)
    for problem in parsed.problems:
        assert 0 <= problem.span.start <= problem.span.end <= len(text)
        assert "\n" not in describe(problem, "a.yaml", text).encode().decode()
    return parsed


@settings(max_examples=250)
@given(edited_specs())
def test_recovery_never_turns_broken_yaml_into_a_spec(edit):
    text, _ = edit
    if check(text).spec and text.isascii():
        # A tag that PyYAML cannot construct is still YAML, so its parser is the judge.
        assert list(yaml.parse(text, Loader=yaml.CSafeLoader))


@settings(max_examples=250)
@given(st.text(" \n\r\t:-#'\"[]{},&*!|>?%a1\\\xa0\u2028", max_size=30) | st.text(max_size=30))
@example("!%ff a")
@example("[" * 2000)
@example(changed("any", "any\n    match: {pattern: '" + "[[:" * 600 + "'}"))
def test_any_text_gives_problems_inside_the_text(text):
    assert check(text).problems


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(list(parse_spec(SPEC).document.values.values())), VALUES)
def test_any_value_in_any_place_is_judged(span, value):
    flow = yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]

    check(SPEC[: span.start] + flow + SPEC[span.end :])
