import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite import Picture
from steadywhite.correction.value import Correction

TUNGSTEN, BLUE = [1.9, 0.85, 0.2], [0.55, 1.0, 2.3]
WHITES = {"u1": 255, "u2": 65535, "f4": 1, "f2": 1, "i2": 1023}


def noise(dtype, shape=(40, 531), seed=0):
    """All levels, with many shadows and many clipped channels."""
    values = np.minimum(1.15 * np.random.default_rng(seed).random((*shape, 3)) ** 2, 1)
    return (values * WHITES[dtype]).astype(dtype)


def corrected(correction, pixels, white, **options):
    return correction(Picture(pixels, correction.space, levels=(0, white)), **options)


@pytest.mark.parametrize("dtype", WHITES)
@pytest.mark.parametrize(
    ("space", "adaptation", "light"),
    [
        ("srgb", "camera", TUNGSTEN),
        ("adobe-rgb", "camera", BLUE),
        ("srgb", "bradford", BLUE),
        ("srgb", "von-kries", TUNGSTEN),
        ("bt2100-hlg", "cat16", TUNGSTEN),
        ("linear-srgb", "von-kries", BLUE),
        ("linear-srgb", "bradford", BLUE),
    ],
)
def test_every_type_is_within_a_code_of_double_precision(dtype, space, adaptation, light):
    correction, pixels, white = (
        Correction.removing(light, space, adaptation=adaptation),
        noise(dtype),
        WHITES[dtype],
    )
    exact = corrected(correction, pixels.astype(float), white).clip(0, None)
    error = corrected(correction, pixels, white).clip(0, None) - exact
    code = {"f4": 2**-14, "f2": 2**-10}.get(dtype, 1)
    # A pure power curve is infinitely steep at black, where a difference of two lights can end.
    lit = exact > (0.03 * white if space in ("adobe-rgb", "bt2100-hlg") and code * 4096 < white else -1)
    assert np.abs(error[lit]).max() <= code
    assert abs(error.mean()) < 0.1 * code


@pytest.mark.parametrize("light", [TUNGSTEN, BLUE])
def test_shadows_have_no_bands(light):
    ramp = np.arange(64, dtype=np.uint8)[None, :, None].repeat(3, axis=2)
    correction = Correction.removing(light)
    result = corrected(correction, ramp, 255).astype(int)
    assert np.abs(result - corrected(correction, ramp.astype(float), 255)).max() < 0.6
    assert np.diff(result, axis=1).min() >= 0


LAYOUTS = {
    "packed": lambda x: x.copy(),
    "with alpha": lambda x: np.dstack([x, x[..., :1]])[..., :3],
    "reversed": lambda x: x[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "channels first": lambda x: np.moveaxis(np.moveaxis(x, 2, 0).copy(), 0, 2),
}


@given(
    st.sampled_from([1, 7, 8, 9, 255, 256, 257, 263, 264, 520]),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["camera", "von-kries"]),
    st.booleans(),
)
def test_width_and_layout_change_nothing(width, layout, adaptation, in_place):
    correction, whole = Correction.removing(TUNGSTEN, adaptation=adaptation), noise("u1", (3, 531))
    around = LAYOUTS[layout](whole)
    result = corrected(correction, around[:, :width], 255, in_place=in_place).astype(int)
    assert np.abs(result - corrected(correction, whole, 255)[:, :width]).max() <= (width < 8)
    np.testing.assert_array_equal(around[:, width * in_place :], whole[:, width * in_place :])
    if layout == "with alpha":
        np.testing.assert_array_equal(around.base[..., 3], whole[..., 0])


@pytest.mark.parametrize("dtype", ["u1", "f2"])
def test_a_gain_map_is_stretched_over_the_picture(dtype):
    variation = np.random.default_rng(0).uniform(0.7, 1.4, (3, 5, 3))
    correction, pixels, white = (
        Correction.removing(BLUE, variation=variation),
        noise(dtype, (200, 300)),
        WHITES[dtype],
    )
    result = corrected(correction, pixels, white).astype(float)
    assert np.abs(result - corrected(correction, pixels.astype(float), white)).max() < white / 200
    corner = replace(correction, gain_map=None, matrix=correction.matrix * correction.gain_map[-1, 0])
    assert np.abs(result - corrected(corner, pixels, white))[-20:, :20].max() < white / 200


@pytest.mark.parametrize(
    ("light", "clipped"),
    [(BLUE, [206, 226, 254]), (BLUE, [225, 240, 255]), (TUNGSTEN, [255, 240, 200]), (BLUE, [255, 255, 255])],
)
def test_a_pale_pixel_with_a_clipped_channel_turns_white(light, clipped):
    result = corrected(Correction.removing(light), np.full((1, 8, 3), clipped, np.uint8), 255)
    assert np.ptp(result) <= 2


def test_a_clipped_colour_stays_a_colour_and_a_small_correction_stays_small():
    colours = np.array([[[255, 0, 0], [255, 255, 0], [40, 90, 255], [255, 220, 225]] * 2], np.uint8)
    assert np.ptp(corrected(Correction.removing(BLUE), colours, 255)[0, :3], axis=1).min() > 100
    assert (
        np.abs(corrected(Correction.removing([1.001, 1, 1]), colours, 255) - colours.astype(int)).max() <= 3
    )


@pytest.mark.parametrize("space", ["srgb", "linear-srgb"])
def test_gains_keep_what_is_negative_huge_or_no_number(space):
    pixels = np.float32([[[-0.5, 1e-30, 300], [np.nan, 0.5, 900], [0, -40, 1]] * 3])
    correction = Correction.removing(BLUE, space, adaptation="von-kries")
    np.testing.assert_allclose(
        corrected(correction, pixels, None), corrected(correction, pixels.astype(float), None), 1e-5
    )


def test_signed_integers_are_mirrored_below_black():
    pixels, correction = noise("i2") // 4, Correction.removing([1.3, 1, 0.7])
    np.testing.assert_array_equal(corrected(correction, -pixels, 1023), -corrected(correction, pixels, 1023))


def test_correcting_needs_no_numba():
    script = (
        "import sys, numpy as np, steadywhite as sw\n"
        "sw.correct(np.full((9, 9, 3), 99, np.uint8), [1.2, 1, 0.8])\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
