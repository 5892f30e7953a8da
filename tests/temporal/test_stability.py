import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite.color.arc import arc_to_rgb
from steadywhite.temporal.stability import max_illuminant_change, standard_distance


def test_measures_of_known_angles():
    lights = arc_to_rgb([[-3, 0], [3, 0], [1, 0], [-1, 0]])
    assert max_illuminant_change(lights) == pytest.approx(6)
    assert standard_distance(lights) == pytest.approx(5**0.5)


def test_one_light_is_steady():
    assert max_illuminant_change([[1, 2, 3]]) == standard_distance([[1, 2, 3]]) == 0


@given(st.integers(0, 1000))
def test_brightness_and_direction_of_time_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    lights = rng.uniform(0.2, 1, (9, 3))
    other = (lights * rng.uniform(0.1, 10, (9, 1)))[::-1]
    for measure in (max_illuminant_change, standard_distance):
        assert measure(other) == pytest.approx(measure(lights))
