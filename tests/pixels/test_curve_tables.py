import numpy as np
import pytest

from steadywhite.color.spaces import SPACES
from steadywhite.pixels.encoding import Encoding


@pytest.mark.parametrize("name", ["srgb", "adobe-rgb", "prophoto", "bt2100-pq", "bt2100-hlg", "acescg"])
def test_single_precision_follows_the_exact_curve(name):
    encoding = Encoding(SPACES[name].curve, 0.0, None)
    stored = np.float32([0, 1e-30, 1, np.nan, *np.random.default_rng(0).uniform(-1.2, 1.2, 5000)])
    np.testing.assert_allclose(
        encoding.decode(stored), encoding.decode(stored.astype(float)), rtol=5e-5, atol=1e-6
    )
