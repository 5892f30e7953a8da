import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB, color_space
from steadywhite.datasets import open_dataset
from steadywhite.errors import Notice
from steadywhite.estimators.registry import make_estimator
from steadywhite.model_files import shipped_path

GREY, DAYLIGHT = np.ones(3), np.array([0.48, 1, 0.68])
PORTRAIT = to_linear(portrait()[::3, ::3])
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
@pytest.mark.parametrize("turn", [np.fliplr, np.flipud, np.rot90])
def test_orientation_changes_nothing(space, turn):
    scene = PORTRAIT[::4, ::4] * DAYLIGHT
    assert apart(sw.estimate(turn(scene), space=space), sw.estimate(scene, space=space)) < 0.02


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
    assert np.count_nonzero(found.evidence) > 200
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


@pytest.mark.filterwarnings("ignore:taken as linear")
def test_real_camera_images_beat_gray_world(data):
    samples = open_dataset(data / "reference").samples
    auto, gray_world = (
        np.mean([apart(make_estimator(method)(sample.load()), sample.truth) for sample in samples])
        for method in ("auto", "gray-world")
    )
    assert auto < min(2.5, gray_world)
