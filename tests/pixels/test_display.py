import numpy as np
import pytest

from steadywhite import Picture
from steadywhite.color.spaces import SPACES
from steadywhite.pixels.display import for_display


@pytest.mark.parametrize(
    "space", [space for space in SPACES.values() if space.domain == "rendered"], ids=repr
)
def test_mid_grey_is_shown_as_mid_grey(space):
    stored = space.curve.encode(np.full((8, 8, 3), 0.18 * space.curve.diffuse_white))
    np.testing.assert_allclose(for_display(Picture(stored, space, levels=(0, 1))), 0.46, atol=0.03)
