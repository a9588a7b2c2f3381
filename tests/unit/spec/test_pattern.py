import pytest

from compactd.spec.pattern import PatternError, compile_pattern


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^TODO: (?<what>.+)$", "x\nTODO: it"),
        (r"(?P<id>[A-Z]{2,10}-\d+)", "see AB-12"),
        (r"(\d{4})-(\d){2}-(\d){2}" + r"(\s\d+)+" * 20, "2026-01-02" + " 1" * 20),
        (r"(?i)[[:alpha:]){9999}]{3}.{0,100000}", "abc"),
        ("(?x) (\\d+ \\s+)+  # a comment (with a bracket\n end", "1 end"),
    ],
)
def test_patterns_that_people_write_compile(pattern, text):
    assert compile_pattern(pattern).search(text)


@pytest.mark.parametrize(
    "pattern",
    [
        "a{999999999}",
        r"\\{999999999}",
        "((a{100}){100}){100}",
        "(" * 30 + "a" + ")+" * 30,
        "(a{200})(?#between){200}",
        "(?x)(a{2 0 0}) # between\n {200}",
        "([)]{200}){200}",
    ],
)
def test_repeats_that_would_take_gigabytes_to_compile_are_refused(pattern):
    with pytest.raises(PatternError, match="multiply"):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    "pattern", ["(", "a" * 2001, "(" * 999 + ")" * 999, "(?au)a", "a(?x:b)", "(?V1)a", "(?fi)a", "*"]
)
def test_a_pattern_that_cannot_be_used_is_a_pattern_error(pattern):
    with pytest.raises(PatternError):
        compile_pattern(pattern)
