import av
import colour
import numpy as np
import pytest
from footage import cast
from hypothesis import given
from hypothesis import strategies as st

import steadywhite as sw
from steadywhite.color import curves
from steadywhite.color.spaces import SPACES
from steadywhite.correction.planes import apply_to_planes
from steadywhite.correction.value import Correction
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.pictures import picture_of
from steadywhite.io.video.planes import planes_of
from steadywhite.pixels.planes import BT709, Coding, Planes

WEIGHTS = {1: "ITU-R BT.709", 6: "ITU-R BT.601", 9: "ITU-R BT.2020"}


def relight(frame, light, adaptation=None):
    planes = planes_of(frame)
    apply_to_planes(Correction.removing(light, planes.coding.space, adaptation=adaptation), planes)


def frame_of(rgb, layout="yuv444p", matrix=1, full=False, transfer=1):
    """Encoded by colour-science, and subsampled by averaging."""
    frame = av.VideoFrame(rgb.shape[1], rgb.shape[0], layout)
    frame.colorspace, frame.color_range, frame.color_trc = matrix, 1 + full, transfer
    frame.color_primaries = 9 if matrix == 9 else 1
    planes = planes_of(frame)
    codes = colour.RGB_to_YCbCr(
        rgb,
        colour.WEIGHTS_YCBCR[WEIGHTS[matrix]],
        out_bits=planes.coding.bits,
        out_legal=not full,
        out_int=True,
    )
    for index, plane in enumerate(planes.codes):
        part = codes[:: 1 + planes.down, :: 1 + planes.across, index] if index else codes[..., 0]
        plane[:, : part.shape[1]] = part
    return frame


def rgb_of(frame):
    pixels = picture_of(planes_of(frame)).pixels
    return pixels / np.iinfo(pixels.dtype).max


def blocks(height=21, width=35, seed=0):
    small = np.random.default_rng(seed).uniform(0.05, 0.7, (height, width, 3))
    return small.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]


@pytest.mark.parametrize("adaptation", [None, "von-kries", "bradford"])
@pytest.mark.parametrize(
    ("layout", "matrix", "full", "transfer", "curve"),
    [
        ("yuv420p", 1, False, 1, curves.SRGB),
        ("yuvj422p", 6, True, 2, curves.SRGB),
        ("yuv444p", 6, False, 13, curves.SRGB),
        ("yuv420p10le", 9, False, 18, curves.HLG),
        ("yuv422p10le", 9, True, 16, curves.PQ),
    ],
)
def test_a_frame_is_corrected_as_a_photo_is(layout, matrix, full, transfer, curve, adaptation):
    frame = frame_of(blocks(), layout, matrix, full, transfer)
    coding, before = coding_of(frame), rgb_of(frame)
    code = 1 / (2**coding.bits - 1)
    assert coding.space.curve == curve
    assert np.abs(before - blocks()).max() < 2.5 * code
    relight(frame, cast(0.15), adaptation)
    wanted = sw.correct(before, cast(0.15), space=coding.space, levels=(0, 1), adaptation=adaptation).clip(
        0, 1
    )
    error = rgb_of(frame) - wanted
    assert np.quantile(np.abs(error), 0.99) < 3.5 * code
    assert np.abs(error.mean(axis=(0, 1))).max() < 0.4 * code


@pytest.mark.parametrize(("size", "matrix"), [((1280, 720), 1), ((720, 576), 6)])
def test_untagged_video_is_read_as_players_read_it(size, matrix):
    assert coding_of(av.VideoFrame(*size, "yuv420p")).matrix == matrix


@given(st.integers(1, 40), st.integers(1, 9), st.sampled_from(["yuv420p", "yuv440p", "yuv422p10le", "gbrp"]))
def test_a_tiny_correction_changes_no_code_even_outside_the_rgb_cube(width, height, layout):
    frame = av.VideoFrame(width, height, layout)
    planes = planes_of(frame)
    for plane in planes.codes:
        plane[:] = np.random.default_rng(width).integers(0, 2**planes.coding.bits, plane.shape)
    before = [plane.copy() for plane in planes.codes]
    relight(frame, [1 + 1e-6, 1, 1])
    for old, new in zip(before, planes_of(frame).codes, strict=True):
        np.testing.assert_array_equal(old, new)


def test_clipped_white_stays_white_even_in_thin_lines():
    rgb = np.zeros((16, 32, 3))
    rgb[:, :8] = rgb[:, 21] = 1
    frame = frame_of(rgb, "yuv420p")
    relight(frame, cast(0.3))
    assert np.abs(rgb_of(frame) - rgb).max() < 0.01


def test_a_flat_wall_moves_by_less_than_a_code():
    means = []
    for warmth in np.linspace(0.001, 0.03, 12):
        frame = frame_of(np.full((32, 32, 3), 0.5), "yuv420p")
        relight(frame, cast(warmth))
        means.append(planes_of(frame).codes[1][:, :16].mean())
    assert 0 < np.diff(means).min() <= np.diff(means).max() < 0.3


def own_planes(codes, space="srgb", bits=8, across=0, down=0, fields=False):
    coding = Coding(BT709, False, bits, SPACES[space])
    return Planes(tuple(codes), codes[0].shape[1], across, down, fields, coding, None, 0.0)


@pytest.mark.parametrize(
    "space", [name for name, space in SPACES.items() if isinstance(space.curve, curves.LogCurve)][:2]
)
def test_log_video_is_corrected_from_below_black_to_far_above_white(space):
    luma = np.arange(80, 780, dtype=np.uint16)[None]
    planes = own_planes([luma, np.full_like(luma, 512), np.full_like(luma, 512)], space, 10)
    before, correction = planes.to_rgb() / 65535, Correction.removing([1.3, 1, 0.7], space)
    apply_to_planes(correction, planes)
    curve = SPACES[space].curve
    wanted = curve.encode(curve.decode(before) @ correction.matrix.T).clip(0, 1)
    assert np.abs(planes.to_rgb() / 65535 - wanted).max() < 3 / 1023


@given(st.integers(1, 300), st.integers(1, 6), st.booleans())
def test_a_colour_is_corrected_alike_at_every_size_and_edge(width, height, fields):
    def corrected(width, height, fields):
        height *= 1 + 3 * fields
        chroma = ((height + 1) // 2, (width + 1) // 2)
        codes = [np.full((height, width), 90, "u1"), np.full(chroma, 100, "u1"), np.full(chroma, 170, "u1")]
        apply_to_planes(
            Correction.removing([1.5, 1, 0.5]), own_planes(codes, across=1, down=1, fields=fields)
        )
        return codes

    for plane, usual, before in zip(
        corrected(width, height, fields), corrected(32, 32, False), (90, 100, 170), strict=True
    ):
        assert before not in usual
        assert set(plane.ravel()) <= set(usual.ravel())
