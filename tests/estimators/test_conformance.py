"""What every method must do, built in or a user's own."""

import warnings

import numpy as np
import pytest
from scenes import WARM, patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.estimators.registry import METHODS


def own_method(picture):
    return picture.linear[picture.usable].sum(axis=0) + 1e-9


CLASSICAL = [
    *("gray-world", "white-patch", "shades-of-gray", "general-gray-world", "gray-edge-1", "gray-edge-2"),
    *("pca", "grayness-index"),
]
EVERY = [*(name for name in METHODS if name not in ("as-shot", "none")), own_method]
CAMERA = (to_linear(portrait()[::4, ::4]) * 0.8 + 0.01) * [0.55, 1, 0.6]


@pytest.fixture(autouse=True)
def _without_notices():
    with warnings.catch_warnings(action="ignore", category=sw.Notice):
        yield


@pytest.mark.parametrize("method", EVERY)
def test_the_answer_is_a_unit_vector_and_the_input_is_untouched(method):
    image = CAMERA.astype(np.float32)
    before = image.copy()
    light = np.asarray(sw.estimate(image, method, space="camera"))
    assert np.linalg.norm(light) == pytest.approx(1)
    assert (light > 0).all()
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize("method", EVERY)
def test_what_is_masked_has_no_influence(method):
    mask = np.ones(CAMERA.shape[:2], bool)
    mask[30:70, 40:90] = False
    lights = [
        sw.estimate(
            np.where(mask[..., None], CAMERA, filler), method, space="camera", levels=(0, 1), mask=mask
        )
        for filler in ((1, 0, 0), (0, 0.2, 0.9), np.nan)
    ]
    assert recovery_error(lights, lights[0]).max() < 1e-3


@pytest.mark.parametrize("method", EVERY)
@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (5, 7), (40, 40)])
def test_empty_and_tiny_pictures_give_a_finite_answer(method, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for image in (noise, noise * 0, noise | 255):
        assert np.isfinite(sw.estimate(image, method)).all()
    assert np.isfinite(sw.estimate(noise, method, mask=np.zeros(shape, bool))).all()


@pytest.mark.parametrize("method", EVERY)
def test_memory_layout_does_not_matter(method):
    image = to_srgb8(CAMERA)
    expected = sw.estimate(image, method)
    for view in (
        np.asfortranarray(image),
        image[..., ::-1].copy()[..., ::-1],
        np.dstack([image, image])[..., :3],
    ):
        assert recovery_error(sw.estimate(view, method), expected) < 1e-3


@pytest.mark.parametrize("method", CLASSICAL)
def test_a_classical_method_finds_the_light_on_grey_surfaces(method):
    grey = patchwork(64, 64).mean(axis=2, keepdims=True) * WARM
    assert recovery_error(sw.estimate(grey, method, space="linear-srgb"), WARM) < 0.01


@pytest.mark.parametrize("method", CLASSICAL)
def test_weights_choose_between_two_lights(method):
    shading = patchwork(96, 200).mean(axis=2, keepdims=True)
    left = np.arange(200) < 100
    image = shading * np.where(left[:, None], WARM, WARM[::-1])
    weights = np.broadcast_to(np.arange(200) < 60, (96, 200)) * 0.3
    assert recovery_error(sw.estimate(image, method, space="linear-srgb", weights=weights), WARM) < 0.1
    assert (
        recovery_error(sw.estimate(image, method, space="linear-srgb", weights=weights[:, ::-1]), WARM[::-1])
        < 0.1
    )


@pytest.mark.parametrize("method", ["gray-edge-1", "gray-edge-2", "gray-edge-2:sigma=5"])
def test_the_outline_of_a_blacked_out_chart_is_no_edge(method):
    # The only true edges are faint and warm; the outline would be strong and blue.
    image = np.array([0.1, 0.3, 0.7]) + 0.05 * patchwork(64, 64).mean(axis=2, keepdims=True) * WARM
    image[20:40, 25:45] = 0
    assert recovery_error(sw.estimate(image, method, space="camera"), WARM) < 0.1
    assert (
        recovery_error(
            sw.estimate(image, f"{method}{',' if ':' in method else ':'}authors=true", space="camera"), WARM
        )
        > 15
    )
