import numpy as np
import pytest
from scenes import WARM, patchwork, portrait, to_linear
from scipy.stats import gennorm
from staged import scene

import steadywhite as sw
from steadywhite.color.angles import recovery_error, unit
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.stage_blend import Opinions
from steadywhite.estimators.combining.stage_choices import choose, combine, tally
from steadywhite.estimators.combining.weibull import _fit

COMBINING = [
    *("natural-statistics", "indoor-outdoor", "stages", "stages:stage=BOX"),
    *(f"stages:segmentation={name}" for name in ("none", "hard", "soft")),
]


def off_by(degrees):
    return unit([np.tan(np.radians(45 + degrees)), 1, 0])


@pytest.mark.parametrize("method", COMBINING)
def test_the_light_on_grey_surfaces_is_found(method):
    grey = scene("box").light.mean(axis=2, keepdims=True) * WARM
    assert recovery_error(sw.estimate(grey, method, space="linear-srgb"), WARM) < 0.05


def test_each_segment_takes_its_best_candidate_weighted_by_the_inverse_error():
    lights = np.zeros((1, 6, 2, 3))
    lights[0, :3] = [[off_by(5), off_by(3)], [off_by(2), off_by(9)], [off_by(7), off_by(-4)]]
    weights = choose(tally(lights, off_by(0)[None], np.array([1])))
    np.testing.assert_allclose(weights[1, 1:3], [[1 / 2, 0], [0, 1 / 4]])
    assert recovery_error(combine(lights, weights[[1]])[0], off_by(0)) < 0.01
    # A stage that was never seen uses the best candidate on the whole picture.
    assert recovery_error(combine(lights, weights[[2]])[0], off_by(3)) < 1e-6


def test_the_blend_learns_whom_to_trust_and_follows_a_cast():
    random = np.random.default_rng(0)
    truths, stages = random.uniform(0.5, 1, (200, 3)), np.zeros(200, int)
    noise = np.full((6, 3, 1), 0.15)
    noise[:, 1] = 0.01
    lights, sizes = (
        truths[:, None, None] * np.exp(noise * random.normal(size=(200, 6, 3, 3))),
        np.ones((200, 6, 2)),
    )
    coefficients = Opinions(lights, sizes).learn(truths, stages, np.arange(150))[stages]
    learned, even = (Opinions(lights, sizes).blend(coefficients * share) for share in (1, 0))
    assert recovery_error(learned, truths)[150:].mean() < 0.4 * recovery_error(even, truths)[150:].mean()
    assert recovery_error(Opinions(lights * WARM, sizes).blend(coefficients), learned * WARM).max() < 1e-6


def test_sigma_is_in_proportion_to_the_picture():
    assert [one.sigma for one in Candidates().estimators(180)] == [0, 0, 1, 3, 2.5]
    assert Candidates.parse("pca + general-gray-world:p=13;sigma=2").estimators(360)[1].p == 13


@pytest.mark.parametrize("text", ["pca+stages", "pca+grey-wrld", "pca+"])
def test_wrong_candidates_are_refused(text):
    with pytest.raises(sw.UsageError):
        Candidates.parse(text)


def test_a_given_place_picks_its_estimator():
    image = patchwork(240, 360)
    for place, method in (("indoor", "shades-of-gray"), ("outdoor", "gray-edge-2:sigma=5")):
        lights = (
            sw.estimate(image, name, space="camera") for name in (f"indoor-outdoor:place={place}", method)
        )
        assert recovery_error(*lights) < 1e-4


@pytest.mark.parametrize("gamma", [0.8, 1.5, 3])
def test_the_weibull_fit_recovers_its_parameters(gamma):
    values = gennorm.rvs(gamma, scale=0.1 * gamma ** (1 / gamma), size=40_000, random_state=0).astype(
        np.float32
    )
    assert _fit(values, np.ones(len(values), bool)) == pytest.approx((0.1, gamma), rel=0.04)


def test_each_segment_has_its_own_light():
    image = to_linear(portrait()).mean(axis=2, keepdims=True) * np.ones(3)
    horizon = sw.find_stage(image, space="linear-srgb", stage="bkgGnd").scene.layout.points[0]
    image[int(horizon / 10 * len(image)) :] *= WARM
    found = sw.find_stage(image, "gray-world", space="linear-srgb", stage="bkgGnd")
    near, far = found.segments
    assert (found.stage, near.name, far.name) == ("bkgGnd", "ground", "background")
    assert recovery_error(near.light, WARM) < recovery_error(near.light, (1, 1, 1))
    assert recovery_error(far.light, (1, 1, 1)) < recovery_error(far.light, WARM)


def test_segments_of_a_photo_that_looks_right_are_still_measured():
    found = sw.find_stage(portrait())
    lights = [segment.light for segment in found.segments]
    assert recovery_error(lights, (1, 1, 1)).min() > 0.5 < recovery_error(*lights)
