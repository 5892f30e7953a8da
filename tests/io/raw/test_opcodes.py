"""Each file is spoilt in a way that its opcodes undo."""

import struct

import numpy as np
import pytest
from dng_files import DAYLIGHT, bars, developed, opcodes, steps, write_dng
from PIL.ExifTags import Base

import steadywhite as sw

HEIGHT, WIDTH = 96, 144
YS, XS = np.indices((HEIGHT, WIDTH))
RADIUS = np.hypot(YS - 47.5, XS - 71.5) / np.hypot(47.5, 71.5)
FLAT = steps(levels=(0.3,))
FALLS = np.array([0.9, 0.5, 0.3])


def area(top=0, left=0, plane=0, planes=1, pitch=1):
    return struct.pack(">8I", top, left, HEIGHT, WIDTH, plane, planes, pitch, pitch)


def listed(values, kind=">f4", count=None):
    return struct.pack(">I", len(values) if count is None else count) + np.asarray(values, kind).tobytes()


def gain_map(where, falls):
    """Gains that rise to the right and downwards, for each plane."""
    gains = 1 + np.add.outer([0, 0.25, 0.5], [0, 1])[..., None] * np.atleast_1d(falls)
    return 9, where + struct.pack(">2I4dI", 3, 2, 0.5, 1, 0, 0, gains.shape[2]) + gains.astype(
        ">f4"
    ).tobytes()


SHADED = FLAT / (1 + ((YS + 0.5) / HEIGHT / 2 + (XS + 0.5) / WIDTH)[..., None] * FALLS)
BY_SITE = [gain_map(area(y, x, pitch=2), FALLS[y + x]) for y in (0, 1) for x in (0, 1)]
SPOTTED = FLAT * ((YS % 17 != 5) | (XS % 13 != 4))[..., None]
SPOTS = np.argwhere(SPOTTED[..., 0] == 0)
CASES = {
    "gain maps on the mosaic": (SHADED, Base.OpcodeList2, BY_SITE),
    "a gain map after demosaicing": (SHADED, Base.OpcodeList3, [gain_map(area(planes=3), FALLS)]),
    "vignette": (
        FLAT / (1 + RADIUS[..., None] ** 2),
        Base.OpcodeList3,
        [(3, struct.pack(">7d", 1, 0, 0, 0, 0, 0.5, 0.5))],
    ),
    "polynomial": (np.sqrt(FLAT), Base.OpcodeList2, [(8, area() + listed([0, 0, 1], ">f8", 2))]),
    "table": (FLAT / 2, Base.OpcodeList1, [(7, area() + listed(np.arange(2048) * 2, ">u2"))]),
    "row offsets": (
        FLAT + (YS % 3 / 20)[..., None],
        Base.OpcodeList2,
        [(10, area() + listed(-(YS[:, 0] % 3) / 20))],
    ),
    "column factors": (
        FLAT / (1 + XS % 3)[..., None],
        Base.OpcodeList2,
        [(13, area() + listed(1 + XS[0] % 3))],
    ),
    "dead pixels by value": (SPOTTED, Base.OpcodeList1, [(4, struct.pack(">2I", 0, 0))]),
    "dead pixels by place": (
        SPOTTED * (XS != 30)[..., None],
        Base.OpcodeList1,
        [(5, np.array([0, len(SPOTS), 1, *SPOTS.flat, 0, 30, HEIGHT, 31], ">u4").tobytes())],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_grey_comes_out_even(tmp_path, case):
    scene, tag, entries = CASES[case]
    black = 0 if tag == Base.OpcodeList1 else 64
    dng = write_dng(tmp_path / "a.dng", scene, black=black, tags={tag: opcodes(*entries)})
    assert np.abs(developed(dng)[2:-2, 2:-2] - 149).max() < 1.5
    assert sw.estimate_file(dng, method="gray-world", caution="none").kelvin == pytest.approx(6504, abs=50)


def test_what_was_clipped_stays_white_under_a_shading_map(tmp_path):
    darkening = [gain_map(area(y, x, pitch=2), -FALLS[y + x] / 3) for y in (0, 1) for x in (0, 1)]
    dng = write_dng(tmp_path / "a.dng", steps(levels=(0.2, 3)), tags={Base.OpcodeList2: opcodes(*darkening)})
    assert bars(developed(dng), 2)[1].min() > 254


@pytest.mark.parametrize(
    ("number", "terms", "source"),
    [(1, (1, -0.2, 0, 0, 0, 0), RADIUS * (1 - 0.2 * RADIUS**2)), (2, (1, 0, 0, 0), np.arctan(RADIUS))],
)
def test_a_lens_is_straightened(tmp_path, number, terms, source):
    warp = number, listed([*terms, 0.5, 0.5], ">f8", 1)
    scene = (0.1 + 0.6 * RADIUS)[..., None] * DAYLIGHT
    pixels = developed(write_dng(tmp_path / "a.dng", scene, tags={Base.OpcodeList3: opcodes(warp)}))
    assert np.abs(pixels[..., 1] - 255 * (1.055 * (0.1 + 0.6 * source) ** (1 / 2.4) - 0.055)).max() < 2


def test_trimmed_bounds(tmp_path):
    trim = opcodes((6, struct.pack(">4I", 2, 4, 90, 100)))
    assert developed(write_dng(tmp_path / "a.dng", FLAT, tags={Base.OpcodeList3: trim})).shape == (88, 96, 3)


def test_an_unknown_opcode_is_told_unless_it_is_optional(tmp_path):
    dng = write_dng(tmp_path / "a.dng", FLAT, tags={Base.OpcodeList2: opcodes((99, b""), flags=1)})
    assert sw.estimate_files(dng, method="as-shot")[0].notices == ()
    write_dng(dng, FLAT, tags={Base.OpcodeList2: opcodes((99, b""))})
    assert "opcode 99" in sw.estimate_files(dng, method="as-shot")[0].notices[0]


def test_a_short_opcode_is_damage(tmp_path):
    dng = write_dng(tmp_path / "a.dng", FLAT, tags={Base.OpcodeList2: opcodes((9, BY_SITE[0][1][:-8]))})
    with pytest.raises(sw.FileError, match="damaged"):
        sw.estimate_file(dng)
