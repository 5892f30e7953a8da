import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadywhite import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import EdgeBased
from steadywhite.estimators.registry import LU_2009, make_estimator


def test_parameters_follow_a_colon():
    assert make_estimator("General-Grey-World: p=13, sigma=2") == EdgeBased(p=13, sigma=2)
    assert make_estimator("gray-edge-1:max_side=none,p=inf") == EdgeBased(
        order=1, p=math.inf, sigma=6, max_side=None
    )


def test_the_settings_of_lu_et_al():
    found = [(method.order, method.p, method.sigma) for method in map(make_estimator, LU_2009)]
    assert found == [(0, 1, 0), (0, math.inf, 0), (0, 13, 2), (1, 1, 6), (2, 1, 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gray-wrold", "Did you mean 'gray-world'"),
        ("pca:q=3", "percent"),
        ("pca:percent", "percent=VALUE"),
        ("gray-world:p=many", "p is a number"),
        ("gray-world:p=nan", "p runs from"),
        ("gray-world:p=2,p=3", "once"),
        ("gray-edge-1:sigma=0", "sigma runs from"),
        ("gray-world:max_side=0", "max_side"),
    ],
)
def test_a_wrong_method_says_what_to_write(text, message):
    with pytest.raises(UsageError, match=message):
        make_estimator(text)


PIECES = [
    "pca",
    "gray-edge-2",
    "auto",
    ":",
    ",",
    "=",
    "p",
    "sigma",
    "order",
    "max_side",
    "1",
    "-2",
    "1e999",
    " ",
    "\0",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=9).map("".join))
def test_any_text_gives_an_estimator_or_a_usage_error(text):
    try:
        outcome = make_estimator(text)
    except UsageError as error:
        outcome = error
    assert isinstance(outcome, Estimator | UsageError)
