import csv
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import LINEAR
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.errors import Notice
from steadywhite.estimators.registry import make_estimator
from steadywhite.model_files import shipped_path
from steadywhite.pixels.picture import Picture

GREY, DAYLIGHT = np.ones(3), np.array([0.48, 1, 0.68])
PORTRAIT = to_linear(portrait()[::3, ::3])
WARM_LIGHT = np.array([1, 0.65, 0.3])
WARM = to_srgb8(to_linear(portrait()) * WARM_LIGHT)
AUTO = make_estimator("auto")
SPACES = ["camera", "linear-srgb"]


def apart(one, other):
    return float(recovery_error(np.asarray(one), np.asarray(other)))


def test_a_balanced_photo_is_left_alone():
    assert apart(sw.estimate(portrait()), GREY) < 1.5


@pytest.mark.parametrize("exposure", [1, 0.3])
@pytest.mark.parametrize("kelvin", [2800, 4000, 12000])
def test_most_of_a_known_cast_is_found(kelvin, exposure):
    cast = np.array(sw.Illuminant.from_kelvin(kelvin).rgb)
    found = sw.estimate(to_srgb8(PORTRAIT * exposure * cast / cast.max()))
    assert apart(found, cast) < apart(GREY, cast) / 2


@pytest.mark.parametrize("light", [DAYLIGHT, (0.72, 1, 0.38), (0.36, 1, 0.85)])
def test_the_light_of_camera_data_is_found(light):
    assert apart(sw.estimate(patchwork() * light, space="camera"), light) < 7


@given(stops=st.floats(-20, 20))
def test_camera_exposure_changes_nothing(stops):
    scene = PORTRAIT * DAYLIGHT
    assert apart(sw.estimate(scene * 2**stops, space="camera"), sw.estimate(scene, space="camera")) < 0.01


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("step", [1, 4])
def test_mirroring_changes_nothing(space, step):
    scene = PORTRAIT[::step, ::step] * DAYLIGHT
    found, mirrored = (sw.estimate(one, space=space, caution="none") for one in (scene, scene[:, ::-1]))
    assert apart(found, mirrored) < 0.02
    np.testing.assert_allclose(found.evidence, mirrored.evidence[:, ::-1], atol=1e-4)


def test_mirroring_a_large_photo_changes_nothing():
    assert apart(AUTO(Picture(WARM)), AUTO(Picture(WARM[:, ::-1]))) < 0.02


@pytest.mark.parametrize("turn", [np.fliplr, np.flipud, np.rot90])
def test_orientation_changes_nothing_for_histograms(turn):
    scene = PORTRAIT[::4, ::4] * DAYLIGHT
    assert apart(*(sw.estimate(one, "histograms", space="camera") for one in (scene, turn(scene)))) < 0.02


@given(
    level=st.sampled_from([0, 128, 200, 255]),
    widths=st.tuples(*4 * [st.integers(0, 30)]),
)
def test_borders_and_bars_are_no_evidence(level, widths):
    photo = WARM[::3, ::3]
    framed = np.pad(photo, [widths[:2], widths[2:], (0, 0)], constant_values=level)
    found, plain = AUTO(Picture(framed)), AUTO(Picture(photo))
    assert apart(found, plain) < 1
    assert found.cast_odds == pytest.approx(plain.cast_odds, abs=1)


def test_a_caption_does_not_hide_a_cast():
    captioned = WARM.copy()
    captioned[-80:-30, 40:-40] = np.where(np.arange(WARM.shape[1] - 80) % 12 < 5, 255, 128)[:, None]
    assert apart(sw.estimate(captioned), sw.estimate(WARM)) < apart(GREY, sw.estimate(WARM)) / 4


@pytest.mark.parametrize("pixels", [WARM.astype(np.uint16) * 257, WARM / 255, WARM.astype(np.float32) / 255])
def test_the_type_of_the_numbers_changes_nothing(pixels):
    assert apart(AUTO(Picture(pixels, "srgb")), AUTO(Picture(WARM))) < 0.5


def test_a_matrix_makes_an_odd_camera_as_good_as_any():
    balances = []
    for white in np.array([[1.0, 1, 0.35], [0.3, 1, 1.2]]):
        space = ColorSpace("odd", LINEAR, tuple((SRGB.to_xyz / white).ravel()), "camera")
        balances.append(np.array(AUTO(Picture(PORTRAIT * white, space))) / white)
    assert apart(*balances) < 0.01
    assert apart(balances[0], GREY) < 6


def test_a_batch_gives_each_picture_its_own_light():
    flat = np.zeros((9, 9, 3), np.uint8)
    pictures = [Picture(one) for one in (WARM, flat, portrait(), WARM[100:], WARM[:, ::-1]) * 2]
    for found, picture in zip(AUTO.many(pictures), pictures, strict=True):
        assert apart(found, AUTO(picture)) < 0.01
        assert found.confidence == pytest.approx(AUTO(picture).confidence, abs=1e-3)


def test_histograms_finds_a_cast_in_a_photo_too():
    assert apart(sw.estimate(WARM, "histograms"), WARM_LIGHT) < apart(GREY, WARM_LIGHT) / 2


def test_a_model_of_the_first_release_gives_the_same_answers(data):
    released = data / "released/578368f"
    method = make_estimator(f"auto:model={released / 'auto-camera.onnx'}")
    with (released / "auto-camera.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        picture = Picture(cv2.imread(str(released / row["file"]), -1)[..., ::-1], "camera")
        assert apart(method(picture), [float(row[channel]) for channel in "rgb"]) < 0.01
    assert rows


@pytest.mark.parametrize("name", ["linear-display-p3", "linear-adobe-rgb", "linear-bt2020", "acescg"])
def test_other_primaries_give_the_same_light(name):
    scene, space = PORTRAIT * [0.9, 0.6, 0.3], color_space(name)
    found = sw.estimate(scene @ SRGB.matrix_to(space).T, space=space)
    assert apart(found.in_space(SRGB), sw.estimate(scene, space="linear-srgb")) < 0.05


@pytest.mark.parametrize("exposure", [1e-4, 50])
def test_very_dark_and_hdr_pictures_still_show_their_cast(exposure):
    cast = np.array([1, 0.65, 0.3])
    assert apart(sw.estimate(PORTRAIT * cast * exposure, space="linear-srgb"), cast) < apart(GREY, cast) / 2


@given(space=st.sampled_from(SPACES), top=st.integers(0, 150), left=st.integers(0, 120), fill=st.floats())
def test_masked_pixels_change_nothing(space, top, left, fill):
    scene, mask = PORTRAIT * DAYLIGHT, np.ones(PORTRAIT.shape[:2], bool)
    mask[top : top + 70, left : left + 45] = False
    spoilt = np.where(mask[..., None], scene, [fill, 0, 1])
    assert sw.estimate(spoilt, space=space, mask=mask) == sw.estimate(scene, space=space, mask=mask)


def test_a_small_mask_on_a_large_photo_still_shows_the_cast():
    cast, mask = np.array([1, 0.65, 0.35]), np.zeros((3000, 4000), bool)
    image, small = np.zeros((*mask.shape, 3), np.uint8), to_srgb8(PORTRAIT * cast)
    place = np.s_[500 : 500 + small.shape[0], 700 : 700 + small.shape[1]]
    image[place], mask[place] = small, True
    found = sw.estimate(image, mask=mask)
    assert found.evidence[: len(found.evidence) // 3].sum() == pytest.approx(1, abs=1e-4)
    assert apart(found, cast) < apart(GREY, cast) / 2


@pytest.mark.parametrize("space", SPACES)
def test_weights_choose_between_two_lights(space):
    lights = np.array([[1, 0.7, 0.35], [0.45, 0.7, 1]]) * (DAYLIGHT if space == "camera" else 1)
    scene, left = np.hstack([patchwork() * light for light in lights]), np.arange(256) < 128
    for side, light in zip((left, ~left), lights, strict=True):
        found = sw.estimate(scene, space=space, weights=np.tile(side * 1e-3, (96, 1)))
        assert apart(found, light) < apart(*lights) / 5
        halves = np.array_split(found.evidence, 2, axis=1)
        assert halves[int(not side[0])].sum() > 0.9


@given(
    space=st.sampled_from(SPACES),
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    gains=st.tuples(*3 * [st.sampled_from([0, 1e-30, 0.01, 1, 1e30])]),
)
def test_any_picture_gets_a_finite_answer(space, shape, gains):
    found = sw.estimate(np.random.default_rng(0).random((*shape, 3)) * gains, space=space)
    assert np.isfinite(found.rgb).all()
    assert 0 <= found.confidence <= 1


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (200, 40, 30)])
def test_a_flat_picture_holds_no_evidence(color):
    assert sw.estimate(np.full((40, 40, 3), color, np.uint8)).confidence == 0


def test_a_model_for_the_other_domain_is_not_used():
    with pytest.warns(Notice, match="not for rendered"):
        found = sw.estimate(portrait(), f"auto:model={shipped_path('auto-camera')}")
    assert found == sw.estimate(portrait())


def test_the_shipped_models_say_what_they_have_seen():
    seen = make_estimator("auto").trained_on
    assert {"intel-tau", "nus"} <= set(seen)
    assert "gehler-shi" not in seen


def test_estimating_needs_no_training_library():
    script = (
        "import sys, numpy, steadywhite\n"
        "steadywhite.estimate(numpy.arange(192, dtype='uint8').reshape(8, 8, 3))\n"
        "print({'torch', 'onnx', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{'onnxruntime'}"


@pytest.mark.parametrize("name", ["auto", "histograms"])
def test_scenes_that_no_model_has_seen_beat_the_classical_methods(unseen_scenes, name):
    assert unseen_scenes.error(name) < 0.75 * unseen_scenes.error("shades-of-gray")


def test_real_casts_are_removed_and_the_right_rendering_is_kept(data):
    right, *wrong = (cv2.imread(str(file))[::4, ::4, ::-1] for file in sorted(data.glob("casts/presets/*")))
    before, after = (
        [np.abs(step(one) / 1 - right).mean() for one in wrong] for step in (np.array, sw.correct)
    )
    assert np.mean(after) < 0.6 * np.mean(before)
    assert np.array_equal(sw.correct(right), right)
