"""From a made DNG to a picture: levels, geometry, colour and tone."""

import numpy as np
import pytest
from dng_files import (
    ASCII,
    BYTE,
    DAYLIGHT,
    DAYLIGHT_MATRIX,
    GREYS,
    LONG,
    RATIONAL,
    SHORT,
    SIGNED_RATIONAL,
    TUNGSTEN,
    TUNGSTEN_MATRIX,
    TWO_MATRICES,
    bars,
    developed,
    steps,
    write_dng,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import Base

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.calibration import Calibration, CameraSpace
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.spaces import D50, D65, SRGB, color_space, xy_to_xyz
from steadywhite.color.temperature import temperature_to_xyz
from steadywhite.io.photo.raster import upright
from steadywhite.io.photo.raw.rendering import toned
from steadywhite.io.photo.read import read_photo

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
A = (0.44757, 0.40745)


@pytest.fixture
def dng(tmp_path):
    return tmp_path / "a.dng"


def assert_greys(pixels, greys=GREYS):
    assert bars(pixels, len(greys)) == pytest.approx(np.repeat(greys, 3).reshape(-1, 3), abs=1.5)


@pytest.mark.parametrize(
    "options",
    [
        {"black": 256},
        {"mosaic": False, "white": (4095, 3000, 3600)},
        {"mosaic": False, "black": (10, 300, 90)},
        {"tags": {Base.ColorMatrix1: (SIGNED_RATIONAL, np.zeros(9))}},
    ],
)
def test_levels(dng, options):
    assert_greys(developed(write_dng(dng, steps(), **options)))


def mosaic(scene):
    ys, xs = np.indices(scene.shape[:2])
    return np.clip(scene[ys, xs, ys % 2 + xs % 2], 0, 1)


def test_black_that_varies_by_pattern_row_and_column(dng):
    pattern, rows, columns = np.array([[60, 100], [140, 20]]), np.arange(96) % 7 * 9, np.arange(144) % 5 * 11
    black = np.tile(pattern, (48, 72)) + rows[:, None] + columns
    tags = {
        Base.BlackLevelRepeatDim: (SHORT, (2, 2)),
        Base.BlackLevel: (LONG, pattern),
        Base.BlackLevelDeltaV: (SIGNED_RATIONAL, rows),
        Base.BlackLevelDeltaH: (SIGNED_RATIONAL, columns),
    }
    assert_greys(developed(write_dng(dng, black + mosaic(steps()) * (4095 - black.max()), tags=tags)))


def test_a_linearisation_table(dng):
    table = {Base.LinearizationTable: (SHORT, np.rint(np.linspace(0, 1, 1024) ** 2 * 4095))}
    assert_greys(developed(write_dng(dng, np.sqrt(mosaic(steps())) * 1023, tags=table)))


@pytest.mark.parametrize("ceilings", [0.85, 0.7, (0.9, 0.8, 0.95)])
@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
def test_a_sensor_that_clips_below_its_white_level_gives_white(dng, ceilings, suffix):
    write_dng(dng, np.minimum(steps(levels=(0.1, 0.2, 3)), ceilings))
    assert bars(developed(dng, suffix), 3)[2].min() >= 254
    assert bars(developed(dng), 3)[1] == pytest.approx([124] * 3, abs=1)
    assert read_photo(dng).picture.clipped[:, -10:].all()


def test_one_channel_that_clips_in_a_noisy_picture_leaves_no_pink(dng):
    scene = steps(levels=np.linspace(0.3, 1.3, 144)) + np.random.default_rng(0).normal(0, 0.005, (96, 144, 3))
    pixels = developed(write_dng(dng, np.minimum(scene, (1, 0.8, 1))))
    assert np.ptp(pixels[:, 110:].mean(axis=(0, 1))) < 1


@pytest.mark.parametrize("light", [DAYLIGHT, TUNGSTEN])
def test_a_flat_bright_patch_is_not_taken_for_clipping(dng, light):
    assert not read_photo(write_dng(dng, steps(light, (0.1, 0.5, 0.85)))).picture.clipped.any()


def test_a_measured_light_is_removed_however_strong(dng):
    write_dng(dng, steps(water := (0.06, 1, 0.8)), neutral=water)
    for light in ({"method": "as-shot"}, {"gray_card": (76, 10, 16, 60)}):
        assert bars(developed(dng, **light))[3] == pytest.approx([170] * 3, abs=1.5)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_default_crop_in_every_orientation(dng, orientation):
    scene = np.full((100, 150, 3), (1.0, 0, 1))
    scene[2:98, 4:148] = steps()
    scene[2:50] /= 4
    tags = {
        Base.ActiveArea: (LONG, (2, 4, 98, 148)),
        Base.DefaultCropOrigin: (LONG, (6, 4)),
        Base.DefaultCropSize: (LONG, (124, 88)),
        Base.Orientation: (SHORT, orientation),
    }
    pixels = developed(write_dng(dng, scene, tags=tags))
    expected = upright(SRGB.curve.encode(np.minimum(scene[6:94, 10:134, 1], 1)) * 255, orientation)
    assert pixels.shape[:2] == expected.shape == read_photo(dng).size
    assert np.median(np.abs(pixels[..., 1] - expected)) < 1


@pytest.mark.parametrize(
    ("scale", "size", "card"),
    [((2, 1), (96, 288), (200, 10, 30, 60)), ((1, 2), (192, 144), (76, 120, 16, 60))],
)
def test_pixels_that_are_not_square(dng, scale, size, card):
    pixels = developed(
        write_dng(dng, steps(TUNGSTEN), tags={Base.DefaultScale: (RATIONAL, scale)}), gray_card=card
    )
    assert pixels.shape[:2] == size
    assert_greys(pixels)


def test_four_colours(dng):
    matrix = np.array(
        [[-0.478, 0.947, 0.217], [0.474, -0.114, 0.434], [-0.515, 0.991, 0.608], [-0.157, 1.105, 0.056]]
    )
    light = matrix @ temperature_to_xyz(4000)
    tags = {
        Base.CFAPlaneColor: (BYTE, (1, 4, 3, 5)),
        33422: (BYTE, (1, 4, 3, 5)),
        Base.ColorMatrix1: (SIGNED_RATIONAL, matrix),
    }
    write_dng(dng, steps(light / light.max()), neutral=light, tags=tags)
    assert sw.estimate_file(dng, method="as-shot").kelvin == pytest.approx(4000, abs=5)
    assert_greys(developed(dng))
    write_dng(dng, steps(light / light.max()), neutral=matrix @ temperature_to_xyz(6000), tags=tags)
    assert np.ptp(bars(developed(dng, gray_card=(76, 10, 16, 60))), axis=1).max() < 2


def test_a_monochrome_sensor(dng):
    write_dng(dng, steps([1.0]), mosaic=False, neutral=None, tags={Base.ColorMatrix1: None})
    assert_greys(developed(dng))


@pytest.mark.parametrize(
    "as_shot", [{Base.AsShotNeutral: (RATIONAL, TUNGSTEN)}, {Base.AsShotWhiteXY: (RATIONAL, A)}]
)
def test_each_light_has_its_own_matrix(dng, as_shot):
    write_dng(dng, steps(TUNGSTEN), neutral=None, tags=TWO_MATRICES | as_shot)
    light = sw.estimate_file(dng, method="as-shot")
    assert (light.kelvin, light.tint) == pytest.approx((2856, 0), abs=1)
    assert_greys(developed(dng))
    assert_greys(developed(dng, kelvin=2856))
    assert recovery_error(np.linalg.solve(light.space.to_xyz, xy_to_xyz(D65)), DAYLIGHT) < 0.01


@given(st.floats(1800, 20_000), st.floats(-60, 60))
def test_kelvin_comes_back_between_two_matrices(kelvin, tint):
    space = CameraSpace.of([Calibration.of(TUNGSTEN_MATRIX, A), Calibration.of(DAYLIGHT_MATRIX)])
    light = sw.Illuminant.from_kelvin(kelvin, tint, space)
    assert (1e6 / light.kelvin, light.tint) == pytest.approx((1e6 / kelvin, tint), abs=0.1)


COLORS = np.array([[0.4, 0.06, 0.05], [0.08, 0.3, 0.06], [0.05, 0.06, 0.35]])


def color_bars(to_sensor):
    return steps(np.ones(3), np.ones(3)) * np.repeat(COLORS @ to_sensor.T, 48, axis=0)


def test_colours_under_tungsten_go_through_the_tungsten_matrix(dng):
    to_sensor = TUNGSTEN_MATRIX @ adapt_xyz(xy_to_xyz(D65), xy_to_xyz(A)) @ SRGB.to_xyz
    write_dng(dng, color_bars(to_sensor / to_sensor.sum(axis=1).max()), neutral=TUNGSTEN, tags=TWO_MATRICES)
    assert bars(developed(dng), 3) == pytest.approx(255 * SRGB.curve.encode(COLORS), abs=1)


def test_a_forward_matrix_sets_the_colours(dng):
    mix = np.array([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0, 0.3, 0.7]])
    forward = adapt_xyz(xy_to_xyz(D65), xy_to_xyz(D50)) @ SRGB.to_xyz @ np.linalg.inv(mix)
    write_dng(
        dng, color_bars(np.diag(DAYLIGHT) @ mix), tags={Base.ForwardMatrix1: (SIGNED_RATIONAL, forward)}
    )
    assert bars(developed(dng), 3) == pytest.approx(255 * SRGB.curve.encode(COLORS), abs=1)


@pytest.mark.parametrize("signature", ["", "another maker"])
def test_analog_balance_and_camera_calibration(dng, signature):
    balance, calibration = np.array([2, 1, 1.3]), np.array([0.9, 1, 1.05])
    tags = {
        Base.AnalogBalance: (RATIONAL, balance),
        Base.CameraCalibration1: (SIGNED_RATIONAL, np.diag(calibration)),
        Base.CameraCalibrationSignature: (ASCII, signature),
    }
    write_dng(dng, steps(), neutral=balance * (1 if signature else calibration) * DAYLIGHT, tags=tags)
    light = sw.estimate_file(dng, method="as-shot")
    assert (light.kelvin, light.tint) == pytest.approx((6504, 9.6), abs=1)


def as_a_camera_would(levels, stops):
    return 255 * SRGB.curve.encode(toned(np.minimum(np.multiply(levels, 2**stops), 1)))


@pytest.mark.parametrize("stops", [-0.5, 0, 1.5])
def test_eight_bits_are_finished_with_the_baseline_exposure_and_sixteen_stay_flat(dng, stops):
    write_dng(dng, steps(levels=(0.03, 0.2, 3)), tags={Base.BaselineExposure: (SIGNED_RATIONAL, stops)})
    assert_greys(developed(dng, ".jpg"), as_a_camera_would((0.03, 0.2, 3), stops))
    assert_greys(developed(dng), (48, 124, 255))


def test_exposure_follows_a_preview_that_is_far_off_but_does_not_flicker(dng):
    def exposed(stops, levels):
        preview = as_a_camera_would(steps(np.ones(3), levels), stops).round().astype(np.uint8)
        return bars(developed(write_dng(dng, steps(levels=levels), preview=preview), ".jpg"))[1, 1]

    dim, with_lamp = (0.02, 0.04, 0.05, 0.06, 0.08, 0.1), (0.02, 0.04, 0.05, 0.9, 0.9, 0.1)
    assert exposed(0, dim) == exposed(0.4, dim) == exposed(0.3, with_lamp)
    assert as_a_camera_would(0.04, 1.5) < exposed(2, dim) <= as_a_camera_would(0.04, 2)
    assert exposed(2, dim) == pytest.approx(exposed(2, with_lamp), abs=1)


def test_the_preview_and_the_rendering_agree_with_the_file(dng):
    photo = read_photo(write_dng(dng, color_bars(np.diag(TUNGSTEN)), tags=TWO_MATRICES))
    correction = sw.Correction.removing(TUNGSTEN, photo.picture.space)
    written = bars(developed(dng, ".jpg", illuminant=TUNGSTEN, quality=100), 3)
    assert bars(photo.preview(correction).pixels, 3) == pytest.approx(written, abs=1.5)
    assert bars(255 * photo.rendering(correction)(photo.sensor(36)), 3) == pytest.approx(written, abs=1.5)


def test_a_correction_can_change_the_exposure(dng):
    photo = read_photo(write_dng(dng, steps()))
    brighter = sw.Correction.removing(DAYLIGHT, photo.picture.space).scaled(2)
    assert bars(photo.preview(brighter).pixels)[1] == pytest.approx(
        bars(photo.preview(None).pixels)[2], abs=1
    )


@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
@pytest.mark.parametrize("name", ["display-p3", "adobe-rgb", "prophoto"])
def test_an_output_space_holds_the_same_colours_and_its_profile(dng, name, suffix):
    write_dng(dng, color_bars(DAYLIGHT_MATRIX @ SRGB.to_xyz))
    space, photo = color_space(name), read_photo(dng)
    rendering = photo.rendering(None, finished=suffix == ".jpg")
    light = SRGB.curve.decode(bars(rendering(photo.sensor(72)), 3))
    expected = 255 * space.curve.encode(light @ SRGB.matrix_to(space).T)
    # JPEG's own colour coding rounds by up to two codes.
    tolerance = 2 if suffix == ".jpg" else 0.1
    assert bars(developed(dng, suffix, output_space=name), 3) == pytest.approx(expected, abs=tolerance)
    assert read_photo(dng.with_suffix(suffix)).picture.space.to_xyz == pytest.approx(space.to_xyz, abs=2e-3)
    with Image.open(dng.with_suffix(suffix)) as image:
        assert image.info["icc_profile"]


@pytest.mark.parametrize("name", ["camera", "bt2100-pq", "linear-srgb"])
def test_a_space_that_does_not_suit_is_refused(dng, name):
    with pytest.raises(sw.SteadywhiteError, match=name):
        developed(write_dng(dng, steps()), ".jpg", output_space=name)


def test_a_map_of_the_light_is_removed(dng):
    scene = steps(levels=(0.2,) * 6)
    scene[:, 72:] *= (1.3, 1, 0.7)
    photo = read_photo(write_dng(dng, scene))
    variation = np.repeat([[[1, 1, 1], [1.3, 1, 0.7]]], 6, axis=1)
    correction = sw.Correction.removing(DAYLIGHT, photo.picture.space, variation=variation)
    assert np.ptp(bars(photo.preview(correction).pixels), axis=1).max() <= 1
