import cv2
import numpy as np
import pytest
from scenes import WARM, portrait, to_linear
from staged import scene

from steadywhite.evaluation.geometry.precision import average_precision
from steadywhite.geometry.classifier import Classifier
from steadywhite.geometry.sift import rgb_sift
from steadywhite.geometry.templates import mirrored_stage
from steadywhite.pixels.picture import Picture


def classify(light):
    return Classifier()(Picture(light, "linear-srgb"))


def test_a_portrait_is_a_person_under_any_light():
    plain, cast = (classify(to_linear(portrait()) * light) for light in (1, 0.1 * WARM))
    assert plain.stage == cast.stage == "persBkg"
    assert cast.scores == pytest.approx(plain.scores, abs=0.02)
    assert sum(plain.scores.values()) == pytest.approx(1)


def test_the_mirror_image_has_the_mirrored_stage_and_points():
    light = scene("1side-wallLR", 3, 192).light
    found, mirrored = classify(light), classify(light[:, ::-1])
    assert (found.stage, mirrored.stage) == ("1side-wallLR", "1side-wallRL")
    for stage, layout in found.layouts.items():
        assert mirrored.layouts[mirrored_stage(stage)].points == pytest.approx(
            layout.mirrored().points, abs=0.2
        )


def test_the_points_follow_the_picture():
    scenes = [scene("skyGnd", seed, 192) for seed in range(12)]
    true, fitted = np.array(
        [(s.layout.points, classify(s.light).layouts["skyGnd"].points) for s in scenes]
    ).T[0]
    assert np.abs(fitted - true).mean() < 0.8 * np.abs(true.mean() - true).mean()


def test_a_flat_picture_fits_no_stage():
    assert classify(np.full((50, 50, 3), 0.4)).stage == "none"


def test_rgb_sift_ignores_each_channels_gain_and_offset():
    pixels = cv2.resize(portrait(), (96, 96)).astype(np.float32)
    descriptors = rgb_sift(pixels)
    assert descriptors.shape == (13, 13, 384)
    np.testing.assert_allclose(rgb_sift(pixels * (0.5, 1, 2) + (9, 0, 30)), descriptors, atol=2e-3)


def test_rgb_sift_agrees_with_opencv():
    pixels = cv2.resize(portrait(), (192, 192), interpolation=cv2.INTER_AREA)
    ours = rgb_sift(pixels)[8, 12, 128:256].reshape(8, 4, 4)
    point = cv2.KeyPoint(12 + 6 * 12, 12 + 6 * 8, 4, 0)
    theirs = cv2.SIFT.create().compute(pixels[..., 1].copy(), [point])[1].reshape(4, 4, 8)
    # OpenCV counts its angles anticlockwise.
    assert np.corrcoef(ours.ravel(), theirs.transpose(2, 0, 1)[-np.arange(8)].ravel())[0, 1] > 0.9


def test_average_precision_is_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    random = np.random.default_rng(0)
    scores, relevant = random.integers(0, 9, 60) / 9, random.random(60) < 0.3
    assert average_precision(scores, relevant) == pytest.approx(
        metrics.average_precision_score(relevant, scores)
    )
