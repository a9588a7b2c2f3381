"""A pattern that stands in for another on ASCII text finds what that one does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactd.summary.instructions import wording
from compactd.summary.sections import ranking

TWINS = {"tokens": (wording._ASCII_TOKEN, wording._TOKEN), "terms": (ranking._ASCII_TERM, ranking._TERM)}


@pytest.mark.parametrize("name", TWINS)
@given(text=st.text("aZ09_'./- \n", max_size=20) | st.text(st.characters(codec="ascii"), max_size=20))
def test_both_find_the_same(name, text):
    quick, general = TWINS[name]

    assert quick.findall(text) == general.findall(text)
