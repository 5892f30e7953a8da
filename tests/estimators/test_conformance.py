"""What every method must do, built in or a user's own."""

import warnings

import numpy as np
import pytest
from scenes import WARM, patchwork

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


@pytest.fixture(autouse=True)
def _without_notices():
    with warnings.catch_warnings(action="ignore", category=sw.Notice):
        yield


@pytest.mark.parametrize("method", EVERY)
def test_every_method_passes_the_checks(method):
    sw.check_estimator(method)


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        (lambda picture: picture.linear.max(axis=(0, 1)) + 1e-9, "ignores_what_is_masked"),
        (
            lambda picture: own_method(picture) * picture.linear[9, 9, 0] ** 0,
            "tiny_pictures: raised IndexError",
        ),
        (lambda picture: np.random.default_rng().random(3), "answers_alike"),
    ],
)
def test_the_checks_name_what_is_wrong(method, fault):
    with pytest.raises(AssertionError, match=fault):
        sw.check_estimator(method)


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
    assert recovery_error(sw.estimate(image, method, space="camera", caution="none"), WARM) < 0.1
    assert (
        recovery_error(
            sw.estimate(
                image, f"{method}{',' if ':' in method else ':'}authors=true", space="camera", caution="none"
            ),
            WARM,
        )
        > 15
    )
