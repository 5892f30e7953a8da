"""Images as people hold them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import WARM, patchwork, portrait, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SPACES
from steadywhite.io.metadata.icc import profile_of_space

PHOTO = to_srgb8(patchwork(24, 32) * WARM)
GRAY_WORLD = {"method": "gray-world"}


def batch_of(*shape):
    lights = np.random.default_rng(0).uniform(0.5, 1, (*shape, 1, 1, 3))
    return to_srgb8(patchwork(24, 32) * lights)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "RGBX", "YCbCr", "HSV", "CMYK", "LAB", "P"])
def test_a_pillow_image_comes_back_in_its_own_mode(mode):
    image = Image.fromarray(PHOTO).convert(mode)
    image.info["dpi"] = (300, 300)
    fixed = sw.correct(image, **GRAY_WORLD)
    assert (fixed.mode, fixed.size, fixed.info["dpi"]) == (mode, image.size, (300, 300))
    expected = sw.correct(np.asarray(image.convert("RGB")), **GRAY_WORLD)
    assert np.abs(np.asarray(fixed.convert("RGB"), int) - expected).max() <= 4


def test_a_pillow_image_is_read_by_its_profile():
    image = Image.fromarray(PHOTO)
    image.info["icc_profile"] = profile_of_space(SPACES["adobe-rgb"])
    np.testing.assert_allclose(sw.correct(image, WARM), sw.correct(PHOTO, WARM, space="adobe-rgb"), atol=1)


@pytest.mark.parametrize("mode", ["L", "LA", "1", "I;16", "F"])
def test_a_grey_pillow_image_is_left_as_it_is(mode):
    image = Image.fromarray(PHOTO[..., 0]).convert(mode)
    with pytest.warns(sw.Notice, match="greyscale"):
        assert sw.correct(image) == image


@pytest.mark.parametrize(
    ("shape", "axis"), [((9, 8), -1), ((9, 8, 1), -1), ((2, 9, 8), 0), ((5, 9, 8), None)]
)
def test_a_grey_array_is_left_as_it_is(shape, axis):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    with pytest.warns(sw.Notice, match="greyscale"):
        np.testing.assert_array_equal(sw.correct(image, WARM, channel_axis=axis), image)


def test_alpha_is_kept_and_what_it_hides_is_no_evidence():
    image = np.dstack([PHOTO, np.tile(np.arange(32, dtype=np.uint8) // 8 * 80, (24, 1))])
    image[:, :8, :3] = (0, 200, 0)
    assert sw.estimate(image, "gray-world") == sw.estimate(PHOTO, "gray-world", mask=image[..., 3] > 0)
    fixed = sw.correct(image, WARM)
    np.testing.assert_array_equal(fixed, np.dstack([sw.correct(image[..., :3], WARM), image[..., 3]]))


@given(st.lists(st.integers(0, 3), max_size=2), st.sampled_from([-1, -3]))
def test_a_batch_equals_a_loop(shape, axis):
    batch = batch_of(*shape)
    expected = np.reshape(
        [sw.correct(one, **GRAY_WORLD) for one in batch.reshape(-1, 24, 32, 3)], batch.shape
    )
    held = np.ascontiguousarray(np.moveaxis(batch, -1, axis))
    np.testing.assert_array_equal(
        np.moveaxis(sw.correct(held, channel_axis=axis, **GRAY_WORLD), axis, -1), expected
    )
    if batch.size:
        lights = sw.estimate(held, "gray-world", channel_axis=axis)
        assert np.shape(lights) == (*shape, 3)
        np.testing.assert_array_equal(sw.correct(batch, lights), expected)
        np.testing.assert_array_equal(sw.correct(batch, np.asarray(lights)), expected)


def test_the_default_answers_alike_for_a_batch():
    photo = portrait()[::3, ::3]
    batch = np.stack([sw.relight(photo, WARM), photo * 0, sw.relight(photo, WARM[::-1])])
    alone = [sw.estimate(one) for one in batch]
    assert recovery_error(sw.estimate(batch), alone).max() < 0.01
    with pytest.warns(sw.Notice, match="1 of the batch, from image 1: no evidence"):
        sw.correct(batch)


def test_a_batch_takes_one_mask_or_one_for_each():
    batch, left = batch_of(2), np.broadcast_to(np.arange(32) < 16, (24, 32))
    lights = sw.estimate(batch, "gray-world", mask=np.stack([left, ~left]))
    assert lights == [sw.estimate(batch, "gray-world", mask=mask)[n] for n, mask in enumerate((left, ~left))]
    with pytest.raises(sw.UsageError, match=r"\(2, 3\)"):
        sw.correct(batch, np.ones((3, 3)))


@pytest.mark.parametrize("kind", ["uint8", "float16", "bfloat16", "float32", "float64"])
def test_a_tensor_comes_back_as_one(kind):
    torch = pytest.importorskip("torch")
    batch, scale = batch_of(2), 1 if kind == "uint8" else 255
    tensor = (torch.from_numpy(batch).permute(0, 3, 1, 2) / scale).to(getattr(torch, kind))
    fixed = sw.correct(tensor.requires_grad_(kind == "float32"), space="srgb", channel_axis=1, **GRAY_WORLD)
    assert (fixed.dtype, fixed.shape, fixed.device) == (tensor.dtype, tensor.shape, tensor.device)
    np.testing.assert_allclose(
        fixed.float().permute(0, 2, 3, 1) * scale, sw.correct(batch, **GRAY_WORLD), atol=2
    )


@given(
    st.tuples(*[st.floats(0.1, 1)] * 3),
    st.sampled_from([np.float16, np.float32, np.float64]),
    st.sampled_from([None, "von-kries", "bradford"]),
)
def test_floats_with_a_display_curve_stay_in_range(light, dtype, adaptation):
    image = np.random.default_rng(0).uniform(-0.2, 1.2, (9, 40, 3)).clip(0, 1).astype(dtype)
    for call in (sw.correct, sw.relight):
        result = call(image, light, space="srgb", adaptation=adaptation)
        assert 0 <= result.min() <= result.max() <= 1


def test_floats_beyond_white_are_not_clipped():
    image = SPACES["srgb"].curve.encode(3 * WARM * np.ones((2, 2, 1)))
    fixed = sw.correct(image, WARM, space="srgb")
    assert fixed.min() > 1.3
    assert np.ptp(fixed) < 1e-6


def test_a_sensors_matrix_gives_its_lights_a_temperature():
    matrix = np.array([[0.703, -0.080, -0.101], [-0.442, 1.256, 0.206], [-0.085, 0.199, 0.576]])
    image = patchwork().mean(axis=2, keepdims=True) * (matrix @ [1.0985, 1, 0.3558])
    light = sw.estimate(image, "gray-world", space="camera", xyz_to_camera=matrix)
    assert light.kelvin == pytest.approx(2856, abs=10)
    assert np.ptp(sw.correct(image, light, space="camera"), axis=2).max() < 1e-5
