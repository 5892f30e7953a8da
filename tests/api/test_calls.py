import multiprocessing
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import WARM, patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.adaptation import ADAPTATIONS, MAX_GAIN
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SPACES, SRGB

lights = st.tuples(*[st.floats(0.3, 1)] * 3).map(np.array)
TYPES = [np.uint8, np.uint16, np.float16, np.float32, np.float64]


def stored(values, dtype):
    return (
        values.astype(dtype)
        if np.dtype(dtype).kind == "f"
        else np.rint(values * np.iinfo(dtype).max).astype(dtype)
    )


def fractions(pixels):
    return pixels.astype(float) / (1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("space", ["srgb", "linear-srgb"])
@pytest.mark.parametrize("shape", [(3, 5), (150, 171)])
def test_the_gains_are_von_kries_in_linear_light(dtype, space, shape):
    curve = SPACES[space].curve
    image = stored(curve.encode(0.4 * patchwork(*shape)), dtype)
    fixed = sw.correct(image, WARM, space=space, adaptation="von-kries")
    assert (fixed.dtype, fixed.shape) == (image.dtype, image.shape)
    expected = curve.encode(curve.decode(fractions(image)) * (WARM @ SRGB.luminance) / WARM)
    np.testing.assert_allclose(
        fractions(fixed), expected, atol={1: 0.6 / 255, 2: 1e-3}.get(image.itemsize, 3e-6)
    )


@given(lights, st.sampled_from(["von-kries", "bradford", "cat16"]))
def test_grey_becomes_grey_and_keeps_its_luminance(light, adaptation):
    image = np.broadcast_to(0.2 * light, (4, 9, 3))
    fixed = sw.correct(image, light, space="linear-srgb", adaptation=adaptation)
    np.testing.assert_allclose(fixed, 0.2 * light @ SRGB.luminance, rtol=1e-6)


@given(lights, st.sampled_from(TYPES), st.sampled_from(["srgb", "linear-srgb"]), st.sampled_from(ADAPTATIONS))
def test_clipped_white_stays_white(light, dtype, space, adaptation):
    adaptation = None if adaptation == "camera" else adaptation
    image = stored(np.ones((30, 45, 3)), dtype)
    levels = (0, 1) if image.dtype.kind == "f" else None
    np.testing.assert_array_equal(
        sw.correct(image, light, space=space, levels=levels, adaptation=adaptation), image
    )


@pytest.mark.parametrize("space", ["srgb", "linear-srgb"])
def test_a_half_clipped_highlight_takes_no_opposite_tint(space):
    ramp = np.linspace(0.2, 3, 200)[None, :, None] * WARM * np.ones((3, 1, 1))
    fixed = sw.correct(
        stored(SPACES[space].curve.encode(np.minimum(ramp, 1)), np.uint8),
        WARM,
        space=space,
        adaptation="von-kries",
    )
    assert np.ptp(fixed, axis=2).max() <= 4


@given(lights, st.integers(0, 99))
def test_every_path_treats_highlights_alike(light, seed):
    image = np.random.default_rng(seed).integers(150, 256, (9, 75, 3), np.uint8)
    for space in ("srgb", "linear-srgb"):
        exact = sw.correct(image.astype(float), light, space=space, levels=(0, 255))
        assert np.abs(sw.correct(image, light, space=space) - exact).max() <= 1.01


def test_a_black_level_is_kept():
    image = np.full((2, 16, 3), (2048, 3048, 2548), np.uint16)
    image[0, :, 0] = 2548
    fixed = sw.correct(image, (0.5, 1, 0.5), space="camera", levels=(2048, 15000))
    assert fixed[:, 0].tolist() == [[2906] * 3, [2048, 2906, 2906]]


def test_hdr_values_are_neither_clipped_nor_ignored():
    image = (40 * patchwork().mean(axis=2, keepdims=True) * WARM).astype(np.float32)
    fixed = sw.correct(image, method="white-patch", space="linear-srgb")
    assert fixed.max() > 20
    np.testing.assert_allclose(fixed[..., 0], fixed[..., 2], rtol=1e-4)


def test_strength():
    image = portrait()
    np.testing.assert_array_equal(sw.correct(image, WARM, strength=0), image)
    half = sw.correct(np.broadcast_to(0.2 * WARM, (1, 1, 3)), WARM, space="linear-srgb", strength=0.5)
    assert recovery_error(half, np.sqrt(WARM)) < 1e-6


def test_a_wild_light_gives_bounded_gains():
    image = np.full((2, 2, 3), 0.01)
    gains = sw.correct(image, (1, 0, 1e-9), space="linear-srgb") / image
    assert 1 / MAX_GAIN <= gains.min() <= gains.max() <= MAX_GAIN * 1.0001


@pytest.mark.parametrize("method", ["auto", "gray-world", "gray-edge-2", "pca"])
@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (200, 40, 30), (255, 120, 0), (90, 90, 160)])
def test_a_picture_with_no_evidence_is_left_as_it_is(method, color):
    noise = np.random.default_rng(0).integers(-2, 3, (80, 80, 3))
    for image in (np.full((80, 80, 3), color, np.uint8), np.clip(noise + color, 0, 255).astype(np.uint8)):
        with pytest.warns(sw.Notice, match="no evidence"):
            np.testing.assert_array_equal(sw.correct(image, method=method), image)
        np.testing.assert_array_equal(sw.correct(image, sw.estimate(image, method)), image)


@pytest.mark.filterwarnings("ignore::steadywhite.Notice")
@pytest.mark.parametrize("method", ["auto", "gray-world"])
@pytest.mark.parametrize("caution", ["high", "normal", "none"])
def test_estimate_gives_the_light_that_correct_removes(method, caution):
    for image in (portrait(), sw.relight(portrait(), WARM), np.full((40, 40, 3), (200, 150, 90), np.uint8)):
        options = {"method": method, "caution": caution}
        np.testing.assert_array_equal(
            sw.correct(image, sw.estimate(image, **options)), sw.correct(image, **options)
        )


@given(st.tuples(*[st.floats(0.5, 1)] * 3))
def test_correct_undoes_relight(light):
    image = SRGB.curve.encode(0.5 * patchwork(12, 16))
    cast = sw.relight(image, light, space="srgb")
    np.testing.assert_allclose(sw.correct(cast, light, space="srgb"), image, atol=1e-4)


def test_nudges_move_the_light_by_their_amounts():
    gray = np.full((2, 2, 3), 137, np.uint8)
    red, green, blue = sw.correct(gray, (1, 1, 1), warmer=20)[0, 0]
    assert red > green > blue
    red, green, blue = sw.correct(gray, (1, 1, 1), tint_shift=10)[0, 0]
    assert red > green < blue


@pytest.mark.parametrize("call", [sw.correct, sw.Settings, sw.Balance, sw.LiveBalance])
def test_a_mistyped_keyword_names_the_right_one(call):
    with pytest.raises(sw.UsageError, match="Did you mean 'strength'"):
        call(strenght=1)


def test_a_correction_is_a_small_value():
    correction = sw.Correction.removing(WARM)
    packed = pickle.dumps(correction)
    assert len(packed) < 2000
    np.testing.assert_array_equal(pickle.loads(packed)(portrait()), sw.correct(portrait(), WARM))


@pytest.mark.parametrize("name", [name for name in sw.__all__ if name[0] != "_"])
def test_every_public_name_has_an_example(name):
    assert ">>>" in getattr(sw, name).__doc__


def test_a_small_lit_subject_in_the_dark_is_evidence():
    image = np.zeros((400, 400, 3), np.uint8)
    image[101:120, 101:120] = to_srgb8(patchwork(19, 19).mean(axis=2, keepdims=True) * WARM)
    assert np.ptp(sw.correct(image, method="gray-world", adaptation="von-kries"), axis=2).max() <= 2


@pytest.mark.parametrize("kelvin", [3200, 4000, 12000])
def test_the_default_follows_a_known_cast(kelvin):
    cast = np.array(sw.Illuminant.from_kelvin(kelvin))
    light = sw.estimate(to_srgb8(to_linear(portrait()) * cast / cast.max()))
    assert recovery_error(light, cast) < 0.75 * recovery_error((1, 1, 1), cast)


@pytest.mark.parametrize("method", ["gray-world", "gray-edge-1", "auto"])
def test_the_estimate_is_stable_under_resizing(method):
    image = to_srgb8(0.8 * to_linear(portrait()) * WARM)
    larger = image.repeat(3, axis=0).repeat(3, axis=1)
    assert recovery_error(sw.estimate(image, method), sw.estimate(larger, method)) < 0.5


def test_an_illuminant_carries_over_to_other_primaries():
    p3 = SPACES["linear-display-p3"]
    image = np.broadcast_to(0.3 * SRGB.matrix_to(p3) @ WARM, (1, 1, 3))
    assert np.ptp(sw.correct(image, sw.Illuminant.of(WARM, "srgb"), space=p3)) < 1e-9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.ones((4, 4, 3))}, "space='srgb'"),
        ({"image": np.ones((4, 4, 3), np.uint16)}, "space='camera'"),
        ({"image": np.ones((3, 9, 9), np.uint8)}, "channel_axis=-3"),
        ({"image": np.ones((0, 4, 3), np.uint8)}, "non-empty"),
        ({"space": "sRGBB"}, "Valid: camera"),
        ({"levels": (5, 5)}, "black below white"),
        ({"mask": np.ones((3, 3))}, r"shape \(4, 4\)"),
        ({"xyz_to_camera": np.ones((3, 3))}, "invertible"),
        ({"xyz_to_camera": np.eye(3), "space": "srgb"}, "space='camera'"),
        ({"adaptation": "camera", "space": "linear-srgb"}, "use von-kries"),
        ({"strength": np.nan}, "strength"),
        ({"adaptation": "cat02"}, "bradford"),
        ({"illuminant": (1, -1, 1)}, "none negative"),
        ({"illuminant": (1, 1)}, "three"),
        ({"illuminant": WARM, "space": "camera", "adaptation": "cat16"}, "no colour matrix"),
    ],
)
def test_wrong_input_says_how_to_fix_it(arguments, message):
    with pytest.raises(sw.UsageError, match=message):
        sw.correct(**{"image": np.ones((4, 4, 3), np.uint8), **arguments})


def checksum(seed):
    return int(sw.correct(to_srgb8(patchwork(500, 700, seed) * WARM)).sum())


def test_threads_and_forked_children_agree():
    expected = [checksum(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(checksum, range(4))) == expected
    if "fork" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("fork")
        answers = context.Queue()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            context.Process(target=lambda: answers.put(checksum(0)), daemon=True).start()
        assert answers.get(timeout=60) == expected[0]
