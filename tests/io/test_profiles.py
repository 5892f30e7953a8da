"""Colour profiles and code points are read in full."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
from photo_files import P3, colorfulness, corrected, load, save, warm_greys, warm_photo
from PIL import Image, ImageCms, PngImagePlugin
from scenes import WARM

import steadywhite as sw
from steadywhite.color import curves
from steadywhite.color.spaces import SPACES, SRGB
from steadywhite.io.metadata import icc

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


def profile_with(**changes):
    """An sRGB profile with other tags."""
    base = icc.profile_of_space(SRGB)
    entries = struct.iter_unpack(">4sII", base[132 : 132 + 12 * base[131]])
    tags = {name: base[start : start + size] for name, start, size in entries}
    tags |= {name.encode(): body for name, body in changes.items()}
    table, data = b"", b""
    for name, body in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    rest = base[4:128] + len(tags).to_bytes(4) + table + data
    return (len(rest) + 4).to_bytes(4) + rest


def gamma(value):
    return struct.pack(">4s4xIH", b"curv", 1, round(256 * value))


def table(bend):
    """A lut16 tag of gamma 1.8. `bend` mixes the channels as no matrix does."""
    grid = np.mgrid[0:1:9j, 0:1:9j, 0:1:9j].reshape(3, -1).T
    xyz = (grid + bend * grid * (grid[:, [1, 2, 0]] - grid[:, [2, 0, 1]])) @ icc.to_profile_xyz(SRGB).T
    numbers = np.concatenate([np.tile(np.linspace(0, 1, 256) ** 1.8, 3), xyz.ravel() / 2, [0, 1] * 3])
    head = (
        b"mft2\0\0\0\0\3\3\x09\0" + (65536 * np.eye(3)).astype(">i4").tobytes() + struct.pack(">HH", 256, 2)
    )
    return head + np.rint(65535 * numbers).astype(">u2").tobytes()


def with_profile(path, pixels, profile):
    if pixels.dtype == np.uint8:
        Image.fromarray(pixels).save(path, icc_profile=profile)
        return path
    return save(path, pixels, ICCProfile=profile)


def tagged_png(path, pixels, codes):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes(codes))
    Image.fromarray(pixels).save(path, pnginfo=chunks)
    return path


def managed(path):
    """Linear sRGB, as Little CMS sees the file."""
    with Image.open(path) as image:
        shown = ImageCms.profileToProfile(
            image, io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        )
    return curves.SRGB.decode(np.array(shown) / 255)


@pytest.mark.parametrize("name", ["display-p3", "adobe-rgb", "prophoto", "linear-srgb"])
def test_profiles_are_written_and_recognised(name):
    space = SPACES[name]
    profile = icc.profile_of_space(space)
    assert icc.space_of_profile(profile).matrix == space.matrix
    image = Image.fromarray(warm_photo())
    theirs = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    ours = SRGB.curve.encode(np.clip(space.curve.decode(warm_photo() / 255) @ space.matrix_to(SRGB).T, 0, 1))
    np.testing.assert_allclose(theirs, 255 * ours, atol=1.5)


def test_a_profile_is_honoured(tmp_path):
    space = SPACES["prophoto"]
    codes = np.rint(255 * space.curve.encode(warm_greys() @ SRGB.matrix_to(space).T)).astype(np.uint8)
    source = with_profile(tmp_path / "a.png", codes, icc.profile_of_space(space))
    assert sw.estimate_file(source, method="gray-world").kelvin == pytest.approx(
        sw.Illuminant.of(WARM).kelvin, abs=10
    )


def test_a_damaged_profile_is_told(tmp_path):
    Image.fromarray(warm_photo()).save(tmp_path / "a.jpg", icc_profile=P3[:200])
    assert "ICC profile is damaged" in corrected(tmp_path / "a.jpg").notices[0]


@pytest.mark.parametrize("suffix", ["png", "tif", "exr"])
@pytest.mark.parametrize(
    "tags",
    [{"rTRC": gamma(1.8), "gTRC": gamma(2.2), "bTRC": gamma(2.6)}, {"A2B0": table(0)}, {"A2B0": table(0.25)}],
    ids=["three curves", "plain table", "bent table"],
)
def test_colour_management_sees_the_light_removed(tmp_path, tags, suffix):
    codes = np.random.default_rng(0).integers(90, 170, (32, 32, 3), np.uint8)
    source = with_profile(tmp_path / "a.png", codes, profile := profile_with(**tags))
    target = corrected(source, f"out.{suffix}", illuminant=WARM).target
    wanted = sw.correct(managed(source), WARM, space="linear-srgb")
    found = load(target) if suffix == "exr" else managed(target)
    np.testing.assert_allclose(curves.SRGB.encode(found), curves.SRGB.encode(wanted), atol=2 / 255)
    assert suffix == "exr" or Image.open(target).info["icc_profile"] == profile


@pytest.mark.parametrize("power", [2.4, 2.0])
def test_floats_above_one_survive_a_profiles_curve(tmp_path, power):
    curve = curves.PowerCurve(power, 0.055, 12.92 if power == 2.4 else 4.93, 0.04045)
    numbers = np.array([power, 1 / 1.055, 0.055 / 1.055, 1 / curve.slope, curve.knee])
    tag = b"para\0\0\0\0\0\3\0\0" + np.rint(65536 * numbers).astype(">i4").tobytes()
    pixels = curve.encode(12 * warm_greys()).astype(np.float32)
    source = with_profile(tmp_path / "a.tif", pixels, profile_with(rTRC=tag, gTRC=tag, bTRC=tag))
    written = load(corrected(source, illuminant=WARM).target)
    assert written.max() > 1.5
    assert colorfulness(written) < 0.005


@pytest.mark.parametrize("suffix", ["tif", "png"])
@pytest.mark.parametrize(("transfer", "curve"), [(16, curves.PQ), (18, curves.HLG)])
def test_code_points_in_a_profile_outrank_its_curves(tmp_path, transfer, curve, suffix):
    codes = np.rint(65535 * curve.encode(0.1 * warm_greys())).astype(np.uint16)
    source = with_profile(
        tmp_path / "a.tif", codes, profile_with(cicp=b"cicp\0\0\0\0" + bytes([9, transfer, 0, 1]))
    )
    result = corrected(source, f"out.{suffix}", illuminant=WARM)
    assert (
        result.light.space.curve == sw.estimate_file(result.target, method="gray-world").space.curve == curve
    )
    assert colorfulness(load(result.target)) < 1e-4


def test_narrow_range_keeps_its_black_and_white(tmp_path):
    codes = np.rint(16 + 219 * curves.SRGB.encode(warm_greys())).astype(np.uint8)
    codes[0, :2] = [[16], [235]]
    source = tagged_png(tmp_path / "a.png", codes, [1, 13, 0, 0])
    for name, ends in (("out.png", [16, 235]), ("out.tif", [0, 255])):
        written = load(corrected(source, name, illuminant=WARM).target)
        assert written[0, :2].tolist() == [[end] * 3 for end in ends]
        assert colorfulness(written) < 0.005


def test_cinema_code_points(tmp_path):
    codes = np.rint(255 * warm_greys() ** (1 / 2.6)).astype(np.uint8)
    result = corrected(tagged_png(tmp_path / "a.png", codes, [11, 17, 0, 1]), illuminant=WARM)
    assert result.light.space.name == "dci-p3"
    assert colorfulness(load(result.target)) < 0.005


@pytest.mark.skipif(imagecodecs.avif_version() < "libavif 1.4", reason="it states no colours in the stream")
def test_code_points_in_an_avif_stream(tmp_path):
    encoded = imagecodecs.avif_encode(warm_photo(), 90, primaries=9, transfer=18, matrix=9)
    for name, content in (("a.avif", encoded), ("bare.avif", encoded.replace(b"colrnclx", b"freenclx"))):
        (tmp_path / name).write_bytes(content)
        assert sw.estimate_file(tmp_path / name, method="gray-world").space.name == "bt2100-hlg"


def test_log_values_stay_log_and_get_no_profile(tmp_path):
    source = save(tmp_path / "a.tif", warm_photo())
    with Image.open(corrected(source, "out.png", space="s-log3", strength=0).target) as image:
        assert "icc_profile" not in image.info
        np.testing.assert_array_equal(image, warm_photo())


def test_premultiplied_colours_are_corrected_as_straight_ones(tmp_path):
    straight = curves.SRGB.encode(warm_greys())
    pixels = np.rint(0.2 * 65535 * np.dstack([straight, np.ones((48, 64))])).astype(np.uint16)
    source = save(tmp_path / "a.tif", pixels, **{"oiio:UnassociatedAlpha": 0})
    assert colorfulness(load(corrected(source, illuminant=WARM).target)) < 1e-3
    flat = load(corrected(source, "out.png", strength=0).target)
    np.testing.assert_allclose(flat[..., :3] / 65535, straight, atol=1e-3)
