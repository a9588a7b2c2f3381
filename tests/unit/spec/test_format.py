import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compactd.spec.format import FormatError, format_schema


@pytest.mark.parametrize(
    ("shape", "fits", "does_not"),
    [
        ("string", "a", 1),
        ("Array of strings.", ["a"], [1]),
        ("List<int>", [1], [1.5]),
        ("[boolean]", [True], True),
        ("(string | null)[][]", [["a", None]], [[1]]),
        ("| 'open' | \"done\" | 'open'", "done", "other"),
        ("Record<string, string[]>", {"a": ["b"]}, {"a": "b"}),
        ("{ a: string, b?: number }", {"a": ""}, {"b": 1}),
        ("{ a: any }", {"a": [1]}, {"a": 1, "extra": 2}),
        (
            '{\r\n  "a b": string; // why\r\n  이유: { x: bool },\r\n}',
            {"a b": "", "이유": {"x": True}},
            {"a b": ""},
        ),
        ("Array of { array: string, any: number }", [{"array": "", "any": 1}], [{"array": 1, "any": 1}]),
    ],
)
def test_a_shape_becomes_a_schema(shape, fits, does_not):
    validator = jsonschema.Draft202012Validator(format_schema(shape))

    assert validator.is_valid(fits)
    assert not validator.is_valid(does_not)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ("", "expected a type, found the end"),
        ("A few sentences", "found 'A'"),
        ("{ a: strng }", "such as 'string', found 'strng'"),
        ("{ a string }", "expected ':'"),
        ("{ a: string", "found the end"),
        ("string and more", "expected the end"),
        ("{ a: string, a?: number }", "given twice"),
        *((deep, "nests deeper") for deep in ("(" * 100_000, "Array of " * 1000, "string" + "[]" * 1000)),
    ],
    ids=lambda value: value[:24],
)
def test_anything_else_says_why_it_is_no_shape(shape, cause):
    with pytest.raises(FormatError, match=cause):
        format_schema(shape)


TOKENS = [*"{}[]()<>|:,;?.\"'\n", "Array", "of", "Record", "string", "number", "any", "a", "'x'", "//", "😀"]
SHAPES = st.recursive(
    st.sampled_from(["string", "number", "any", "null", "'x'", "'y'"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}[]", "Array of {}", "({} | {})", "{{ a: {}, b?: {} }}", "Record<string, {}>"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(SHAPES, st.lists(st.sampled_from(TOKENS), max_size=3), st.integers(0, 60))
def test_any_text_gives_a_valid_schema_or_a_format_error(shape, noise, place):
    try:
        schema = format_schema(shape[:place] + " ".join(noise) + shape[place:])
    except FormatError:
        assert noise or shape.count("[]") + shape.count("Array") > 4
    else:
        jsonschema.Draft202012Validator.check_schema(schema)
