import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite.color.angles import recovery_error
from steadywhite.color.illuminant import Illuminant
from steadywhite.estimators.caution import believed, believed_share, leaves_likely_cast

GREY, FAINT, STRONG = (1, 1, 1), (1.1, 1, 0.85), (1.7, 1, 0.3)
COLORS, ODDS = st.tuples(*3 * [st.floats(0.05, 1)]), st.floats(-1000, 1000)


def light(rgb, odds, uncertainty=6.0):
    return Illuminant.of(rgb, cast_odds=odds, uncertainty=uncertainty)


@given(COLORS, ODDS, st.floats(0, 5), st.floats(0, 100))
def test_more_caution_or_lower_odds_never_believe_more(rgb, odds, more, uncertainty):
    high, normal, none = (
        believed_share(light(rgb, odds, uncertainty), one) for one in ("high", "normal", "none")
    )
    assert 0 <= high <= normal <= none == 1
    assert normal <= believed_share(light(rgb, odds + more, uncertainty), "normal")


@given(COLORS, ODDS)
def test_the_believed_light_is_no_further_from_grey(rgb, odds):
    assert recovery_error(believed(light(rgb, odds), "normal"), GREY) <= recovery_error(rgb, GREY) + 0.5


def test_a_large_change_needs_more_certainty_than_a_small_one():
    assert believed_share(light(FAINT, 2.5), "normal") == 1
    assert believed_share(light(STRONG, 2.5), "normal") < 0.7
    assert believed_share(light(STRONG, 6), "normal") == 1


def test_an_uncertain_estimate_is_believed_less():
    assert believed_share(light(STRONG, 2, 15), "normal") < believed_share(light(STRONG, 2, 4), "normal")


def test_a_picture_that_looks_right_gets_exactly_grey():
    assert np.ptp(believed(light(STRONG, -2), "normal").rgb) == 0


def test_an_estimate_without_odds_is_believed():
    assert believed(Illuminant.of(STRONG), "high") == Illuminant.of(STRONG)


@pytest.mark.parametrize(
    ("found", "named"),
    [
        (light(STRONG, 0.5), True),
        (light(STRONG, -2), False),
        (light(STRONG, 8), False),
        (light(GREY, 0.1), False),
    ],
)
def test_only_a_likely_cast_that_stays_in_is_named(found, named):
    assert leaves_likely_cast(found, "normal") == named
    assert not leaves_likely_cast(found, "none")
