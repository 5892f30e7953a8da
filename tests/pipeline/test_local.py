import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from scenes import WARM, patchwork, portrait, to_linear, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.pixels.guided_filter import guided

SCENE = patchwork(200, 300) * 0.3 + 0.7 * patchwork(200, 300).mean(axis=2, keepdims=True)
ACROSS = WARM + (WARM[::-1] - WARM) * (0.5 + 0.5 * np.tanh(np.linspace(-3, 3, 300)))[:, None]
TWO_LIGHTS = to_srgb8(SCENE * ACROSS)


def error(pixels):
    bright = SCENE.min(axis=2) > 0.05
    return recovery_error(to_linear(pixels)[bright] / SCENE[bright], np.ones(3)).mean()


@pytest.mark.parametrize("adaptation", ["von-kries", "bradford"])
def test_two_lights_are_removed_better_than_by_one(adaptation):
    one, several = (
        sw.correct(TWO_LIGHTS, (1, 1, 1), local=local, adaptation=adaptation) for local in (False, True)
    )
    assert error(several) < 0.75 * error(one)


def test_the_map_has_no_seams_where_the_picture_has_no_edges():
    floats = (cv2.GaussianBlur(SCENE, (0, 0), 3) + 0.02) * ACROSS
    gains = np.log(sw.correct(floats, space="linear-srgb", local=True) / floats)
    assert np.ptp(gains[..., 0]) > 0.2
    assert max(np.abs(np.diff(gains, axis=axis)).max() for axis in (0, 1)) < 0.02


def test_nothing_changes_at_strength_0_or_without_evidence():
    np.testing.assert_array_equal(sw.correct(TWO_LIGHTS, local=True, strength=0), TWO_LIGHTS)
    flat = np.full((60, 60, 3), (200, 100, 50), np.uint8)
    with pytest.warns(sw.Notice):
        np.testing.assert_array_equal(sw.correct(flat, local=True), flat)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_an_even_map_is_the_global_correction_and_keeps_highlights(dtype):
    top = 1 if dtype == np.float32 else np.iinfo(dtype).max
    picture = sw.Picture((portrait() / 255 * top).astype(dtype), "srgb", levels=(0, top))
    one, several = (
        sw.Correction.removing(WARM, strength=0.8, variation=variation)(picture)
        for variation in (None, np.ones((4, 4, 3)))
    )
    assert several.dtype == dtype
    np.testing.assert_allclose(several / top, one / top, atol=1.01 / 255 if dtype == np.uint8 else 2e-4)


def test_the_map_follows_an_edge_between_two_lights():
    left = np.arange(256) < 100
    guide = np.broadcast_to(np.where(left[:, None], 0.5, -0.5), (64, 256, 3)).astype(np.float32)
    coarse = cv2.resize(cv2.resize(guide, (8, 8), interpolation=cv2.INTER_AREA), (32, 32))
    stretched, fitted = cv2.resize(coarse, (256, 64))[0, :, 0], guided(coarse, guide, 1.5, 0.02)[0, :, 0]
    assert fitted[99] - fitted[100] > 0.3 > 0.05 > stretched[99] - stretched[100]


@pytest.mark.filterwarnings("ignore::steadywhite.Notice")
def test_real_photos_under_two_lights_gain_and_those_under_one_stay(data):
    # Outdoors, as most rooms are under two lights to begin with.
    files = sorted((data / "photos/houses").glob("*_frontal.jpg"))[:8]
    photos = [to_linear(np.array(Image.open(file).convert("RGB").resize((300, 200)))) for file in files]

    def error_left(local, lights):
        fixed = [to_linear(sw.correct(to_srgb8(photo * lights), local=local)) for photo in photos]
        return recovery_error(np.add(fixed, 0.01), np.add(photos, 0.01)).mean()

    assert error_left(True, ACROSS) < 0.65 * error_left(False, ACROSS)
    assert error_left(True, 1) < error_left(False, 1) + 0.3


@pytest.mark.parametrize("orientation", [1, 3, 5, 6, 8])
def test_a_file_is_corrected_like_its_upright_pixels(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(TWO_LIGHTS).save(tmp_path / "in.png", exif=exif)
    sw.correct_file(tmp_path / "in.png", tmp_path / "out.png", local=True)
    before, after = (
        np.array(ImageOps.exif_transpose(Image.open(tmp_path / name))) for name in ("in.png", "out.png")
    )
    np.testing.assert_allclose(after.astype(int), sw.correct(before, local=True), atol=1)


def test_local_does_not_go_with_one_light_for_many_photos():
    with pytest.raises(sw.UsageError, match="local"):
        sw.Settings(local=True, gray_card=(0, 0, 5, 5))


def test_one_light_gets_the_global_correction_unless_the_user_insists():
    image = to_srgb8(SCENE * WARM)
    np.testing.assert_array_equal(sw.correct(image, local=True), sw.correct(image))
    assert not np.array_equal(sw.correct(image, local="always"), sw.correct(image))
    with pytest.raises(sw.UsageError, match="always"):
        sw.correct(image, local="sometimes")
