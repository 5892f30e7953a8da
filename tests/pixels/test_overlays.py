import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steadywhite.pixels.overlays import inside_borders

SCENE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), dtype=np.uint8)


def framed(image, widths, color):
    return cv2.copyMakeBorder(image, *widths, cv2.BORDER_CONSTANT, value=color)


def inside(image):
    return image[inside_borders(image, 255)]


@given(st.tuples(*4 * [st.integers(0, 25)]), st.tuples(*3 * [st.integers(0, 255)]))
def test_any_flat_border_is_found(widths, color):
    assert np.array_equal(inside(framed(SCENE, widths, color)), SCENE)


def test_a_frame_around_bars_with_a_caption_is_found():
    barred = framed(SCENE, (20, 20, 0, 0), (0, 0, 0))
    barred[-14:-6, 20:80:2] = 255
    assert np.array_equal(inside(framed(barred, (3, 3, 3, 3), (255, 255, 255))), SCENE)


def test_a_border_is_found_after_compression():
    jpeg = cv2.imencode(".jpg", framed(cv2.blur(SCENE, (3, 3)), (13, 13, 13, 13), (230, 230, 230)))[1]
    assert np.abs(np.subtract(inside(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)).shape, SCENE.shape)).max() <= 4


def test_a_plain_backdrop_and_a_flat_picture_are_kept():
    backdrop = np.full((90, 90, 3), 200, np.uint8)
    assert inside(backdrop).shape == backdrop.shape
    assert inside(cv2.circle(backdrop, (45, 45), 25, (200, 30, 30), -1)).shape == backdrop.shape


def test_a_sky_that_fades_is_kept():
    sky = np.linspace(150, 190, 30).astype(np.uint8)[:, None, None].repeat(96, 1).repeat(3, 2)
    assert len(inside(np.vstack([sky, SCENE]))) == 94
