import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import patchwork, to_linear, to_srgb8

from steadywhite import Picture
from steadywhite.pixels.states import classified, classify


def test_a_picture_needs_no_numba():
    script = (
        "import sys, numpy as np, steadywhite as sw\n"
        "picture = sw.Picture(np.ones((90, 90, 3), np.float32), 'srgb')\n"
        "assert picture.thumbnail(8, 8).usable.all() and picture.linear.min() > 0.999\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@given(st.integers(1, 40), st.integers(1, 40))
def test_resizing_averages_areas_in_linear_light(height, width):
    image = to_srgb8(patchwork(41, 53))
    expected = cv2.resize(to_linear(image), (width, height), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(Picture(image).resized(height, width).linear, expected, atol=2e-4)


def test_max_side_never_enlarges():
    picture = Picture(to_srgb8(patchwork(40, 60)))
    assert picture.within(360) is picture
    assert picture.within(30).linear.shape == (20, 30, 3)


def test_clipped_and_masked_pixels_are_found_before_averaging():
    image, mask = np.full((8, 8, 3), 1000, np.uint16), np.ones((8, 8), bool)
    image[0, 0, 2] = 65535
    image[4:, 4:], image[0, 4] = 0, 0
    image[4, 0], mask[4, 0] = 60000, False
    small = Picture(image, "camera", mask=mask).resized(2, 2)
    assert small.clipped.tolist() == [[True, False], [False, False]]
    assert small.valid.tolist() == [[True, True], [True, False]]
    np.testing.assert_allclose(small.linear[[0, 1], [1, 0]], 1000 / 65535, rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.int32, ">u2"])
def test_levels(dtype):
    image = np.tile(np.array([[100, 128, 128], [128, 1128, 2128], [200, 4128, 200]], dtype), (1, 9, 1))
    picture = Picture(image, "camera", levels=(128, 4128))
    np.testing.assert_allclose(picture.linear[0, :2], [[0, 0, 0], [0, 0.25, 0.5]], atol=1e-6)
    assert picture.valid[0].tolist() == [False, True, True] * 9
    assert picture.clipped[0].tolist() == [False, False, True] * 9


def test_floats_have_no_white_level_and_bad_values_are_masked():
    image = np.full((2, 20, 3), 5.0, np.float32)
    image[0, 3, 1], image[1, 9, 0], image[1, 18, 2], image[0, 0, 0] = np.nan, np.inf, -np.inf, -1
    picture = Picture(image, "linear-srgb")
    assert not picture.clipped.any()
    assert np.argwhere(~picture.valid).tolist() == [[0, 3], [1, 9], [1, 18]]
    assert (picture.linear.min(), picture.linear.max()) == (0, 5)


def test_a_thumbnail_is_not_fooled_by_stripes():
    image = np.zeros((1024, 2048, 3), np.uint8)
    image[::2, :, 0], image[:, ::4, 1] = 254, 254
    mean = Picture(image, "linear-srgb").thumbnail(32, 32).linear.mean(axis=(0, 1))
    np.testing.assert_allclose(mean, [0.5, 0.25, 0], atol=0.02)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_the_kernels_classify_as_numpy_does(dtype):
    rng = np.random.default_rng(0)
    image = rng.choice([0, 0, 9, 9, 200, np.nan if dtype == np.float32 else 255], (20, 37, 3)).astype(dtype)
    picture = Picture(image, "camera", levels=(0, 200), mask=rng.random((20, 37)) < 0.9)
    by_numba = np.empty((20, 37), np.uint8)
    classify(picture.validity, by_numba, 0)
    np.testing.assert_array_equal(picture.states, classified(picture.validity, np.s_[:]))
    np.testing.assert_array_equal(picture.states, by_numba)


def test_a_view_is_sampled_and_packed_as_its_copy_is():
    image = to_srgb8(patchwork(61, 53))[::-1, :, ::-1]
    view, copy = Picture(image), Picture(image.copy())
    np.testing.assert_array_equal(view.sampled(7, 9).pixels, copy.sampled(7, 9).pixels)
    np.testing.assert_array_equal(view.rows, image.reshape(61, -1))
