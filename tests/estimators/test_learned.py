"""The shipped FC4, SIIE, quasi-unsupervised and FFCC models."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import WARM, patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.errors import FileError, collect_notices
from steadywhite.estimators.learned import published as learned
from steadywhite.estimators.learned.ffcc import FFCC, Posterior, chroma_histograms
from steadywhite.estimators.registry import make_estimator
from steadywhite.model_files import load_model, shipped_path
from steadywhite.pixels.picture import Picture

METHODS = ("fc4", "siie", "quasi-unsupervised", "ffcc")
DAYLIGHT, TUNGSTEN = np.array([0.48, 1, 0.68]), np.array([0.85, 1, 0.33])
each_method = pytest.mark.parametrize("method", METHODS)


def scene(light, seed=0):
    patches = patchwork(seed=seed)
    return (np.sqrt(patches * patches.mean(axis=2, keepdims=True)) * light).astype(np.float32)


def estimate(image, method, **options):
    return sw.estimate(image, method, space="camera", **options)


def between(first, second):
    return recovery_error(np.asarray(first), np.asarray(second))


@each_method
@pytest.mark.parametrize("light", [DAYLIGHT, TUNGSTEN])
def test_the_estimate_follows_the_light(method, light):
    assert between(estimate(scene(light), method), light) < 0.25 * between(DAYLIGHT, TUNGSTEN)


@each_method
@pytest.mark.parametrize("exposure", [2.0**-20, 2.0**12])
def test_exposure_changes_nothing(method, exposure):
    image = scene(DAYLIGHT)
    assert between(estimate(image * exposure, method), estimate(image, method)) < 0.01


@each_method
def test_masked_pixels_change_nothing(method):
    image, mask = scene(DAYLIGHT), np.ones((96, 128), bool)
    mask[11:60, 23:77] = False
    spoilt = np.where(mask[..., None], image, np.float32([50, 0, np.nan]))
    assert estimate(spoilt, method, mask=mask) == estimate(image, method, mask=mask)
    assert between(estimate(image, method, mask=mask), estimate(image, method)) < 3


@each_method
def test_weights_choose_between_two_lights(method):
    image, left = np.hstack([scene(DAYLIGHT), scene(TUNGSTEN, 1)]), np.zeros((96, 256))
    left[:, :128] = 1
    cool, warm = (np.asarray(estimate(image, method, weights=weights)) for weights in (left, 1 - left))
    assert cool[2] / cool[0] > 1.1 * warm[2] / warm[0]
    assert between(estimate(image, method, weights=7 * left), cool) < 0.01


@each_method
def test_without_evidence_there_is_no_estimate(method):
    image, nothing = scene(DAYLIGHT), np.zeros((96, 128))
    pictures = [Picture(flat, "camera") for flat in (0 * image, 0 * image + WARM, image[:1, :1])]
    pictures += [Picture(image, "camera", mask=nothing > 0), Picture(image, "camera", weights=nothing)]
    assert [make_estimator(method)(picture).confidence for picture in pictures] == [0] * 5


@each_method
@settings(max_examples=25)
@given(arrays(np.uint16, st.tuples(st.integers(1, 5), st.integers(1, 5), st.just(3))), st.booleans())
def test_any_tiny_picture_gives_a_light(method, pixels, rendered):
    with collect_notices():
        light = make_estimator(method)(Picture(pixels, "srgb" if rendered else "camera"))
    assert min(light.rgb) > 0
    assert 0 <= light.confidence <= 1


@each_method
def test_a_camera_model_says_so_on_a_photo_and_still_follows_its_cast(method):
    photo = portrait()
    with collect_notices() as notices:
        plain, cast = (sw.estimate(image, method) for image in (photo, to_srgb8(to_linear(photo) * WARM)))
    assert ["camera data" in notice for notice in notices] == [True] * (method != "quasi-unsupervised")
    assert between(np.asarray(cast) / np.asarray(plain), WARM) < 0.6 * between(np.ones(3), WARM)


@pytest.mark.parametrize("method", ["fc4", "quasi-unsupervised"])
def test_the_evidence_lies_on_valid_pixels(method):
    mask = np.ones((96, 128), bool)
    mask[:, 64:] = False
    left, right = np.hsplit(estimate(scene(DAYLIGHT), method, mask=mask).evidence, 2)
    assert left.min() >= 0
    assert left.any()
    assert not right.any()


@each_method
def test_no_gehler_shi_image_was_trained_on(method):
    seen = set(make_estimator(method).trained_on) & {"gehler-shi", "nus", "intel-tau", "photos"}
    assert seen == (set() if method == "quasi-unsupervised" else {"nus", "intel-tau"})


def test_the_models_are_small_and_run_without_pytorch():
    assert sum(shipped_path(method).stat().st_size for method in METHODS) < 13e6
    program = (
        "import sys, numpy, steadywhite\n"
        "image = numpy.random.default_rng(0).random((32, 32, 3), 'float32')\n"
        f"assert all(steadywhite.estimate(image, m, space='camera').confidence for m in {METHODS})\n"
        "assert not {'torch', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("damage", [{"height": 10**6}, {"width": "64"}, {"usual_light": [1, 0, 1]}])
def test_damaged_settings_are_refused(damage, monkeypatch):
    model = load_model(None, "ffcc")
    monkeypatch.setattr(learned, "load_model", lambda *_: replace(model, settings=model.settings | damage))
    with pytest.raises(FileError, match="damaged"):
        estimate(scene(DAYLIGHT), "ffcc")


def test_ffcc_histograms_follow_the_definition():
    planes = np.random.default_rng(0).uniform(0.002, 0.9, (4, 12, 14)).astype(np.float32)
    planes[:3, 0, 0], planes[3] = 1, planes[3] > 0.2
    kept = planes[3] * (planes[:3].max(0) < 1)
    shifted = np.lib.stride_tricks.sliding_window_view(
        np.pad([*planes[:3], kept], [(0, 0), (1, 1), (1, 1)], "edge"), (3, 3), (1, 2)
    )
    edges = (np.abs(shifted[:3] - planes[:3, ..., None, None]) * shifted[3]).sum((3, 4))
    edges /= np.maximum(shifted[3].sum((2, 3)) - 1, 1)
    for found, image in zip(chroma_histograms(planes, planes[3]), (planes[:3], edges), strict=True):
        r, g, b = image[:, (kept > 0) & (image.min(0) >= 1 / 256)]
        expected = np.zeros((64, 64))
        np.add.at(expected, tuple(np.rint(32 * np.log([g / r, g / b]) + 14).astype(int) % 64), 1 / r.size)
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_ffcc_tells_a_light_from_its_alias():
    candle = np.exp([0.3, 0, -1.95])
    assert between(estimate(scene(candle), "ffcc"), candle) < 7
    assert between(estimate(scene(candle), "ffcc:dealias=false"), candle) > 20


def test_ffcc_confidence_is_its_covariance():
    picture = Picture(scene(DAYLIGHT), "camera")
    posterior, light = FFCC().posterior(picture), FFCC()(picture)
    draws = np.random.default_rng(0).multivariate_normal(posterior.mean, posterior.covariance, 2000)
    angles = between([Posterior(draw, posterior.covariance).light for draw in draws], light)
    assert posterior.spread == pytest.approx(np.sqrt(np.mean(angles**2)), rel=0.05)
    assert light.confidence == pytest.approx(1 / (1 + (posterior.spread / 4) ** 2))


@each_method
@pytest.mark.filterwarnings("ignore::steadywhite.errors.Notice")
def test_unseen_scenes_beat_a_constant_answer_and_gray_world(method, unseen_scenes):
    assert unseen_scenes.error(method) < 0.85 * min(
        unseen_scenes.constant_error(), unseen_scenes.error("gray-world")
    )
