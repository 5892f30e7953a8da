import struct
import zlib

import cv2
import numpy as np
import OpenImageIO
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_files import (
    JXL,
    P3,
    XMP,
    camera_exif,
    colorfulness,
    corrected,
    load,
    plainly,
    save,
    warm_greys,
    warm_photo,
    warm_photo_16,
)
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin
from scenes import WARM

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.io.photo.read import read_photo

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


@pytest.mark.parametrize("source", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("target", ["jpg", "png", "tif", "webp"])
def test_metadata_is_kept_between_any_two_formats(tmp_path, source, target):
    exif, text = camera_exif(), PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    if source == "tif":
        exif[ExifTags.Base.XMLPacket] = XMP
    path = tmp_path / f"in.{source}"
    Image.fromarray(warm_photo()).save(
        path, exif=exif.tobytes(), icc_profile=P3, xmp=XMP, pnginfo=text, quality=95
    )
    with Image.open(corrected(path, f"out.{target}").target) as image:
        tags = image.getexif()
        assert (image.info["icc_profile"], image.info["xmp"], tags[ExifTags.Base.Make]) == (P3, XMP, "Acme")
        assert tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] == b"secret\0note"
        assert tags.get_ifd(ExifTags.IFD.GPSInfo) == {ExifTags.GPS.GPSLatitudeRef: "N"}
        assert colorfulness(np.array(image)) < 0.02


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_turned_photo_is_read_and_shown_upright(tmp_path, orientation, suffix):
    Image.fromarray(warm_photo()).save(tmp_path / "in.jpg", exif=camera_exif(orientation), quality=98)
    with Image.open(tmp_path / "in.jpg") as image:
        shown = np.array(ImageOps.exif_transpose(image))
    np.testing.assert_allclose(read_photo(tmp_path / "in.jpg").picture.pixels, shown, atol=2)
    with Image.open(corrected(tmp_path / "in.jpg", f"out.{suffix}", illuminant=WARM).target) as image:
        assert np.abs(np.array(ImageOps.exif_transpose(image), int) - plainly(shown)).mean() < 2


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_keeps_its_quality_subsampling_and_comment(tmp_path, subsampling):
    Image.fromarray(warm_photo()).save(
        tmp_path / "in.jpg", quality=71, subsampling=subsampling, comment="mine", dpi=(240, 240)
    )
    with (
        Image.open(tmp_path / "in.jpg") as before,
        Image.open(corrected(tmp_path / "in.jpg").target) as after,
    ):
        assert after.quantization == before.quantization
        assert (JpegImagePlugin.get_sampling(after), after.info["comment"], after.info["dpi"]) == (
            subsampling,
            b"mine",
            (240, 240),
        )


def test_a_gain_map_is_kept_in_a_jpeg_and_its_loss_is_told_otherwise(tmp_path):
    gain_map = Image.fromarray(warm_photo(12, 16)[..., 0])
    gain_map.encoderinfo = {"xmp": b'<x hdrgm:Version="1.0"/>'}
    Image.fromarray(warm_photo()).save(tmp_path / "in.jpg", "MPO", save_all=True, append_images=[gain_map])
    maps = []
    for path in (tmp_path / "in.jpg", corrected(tmp_path / "in.jpg").target):
        with Image.open(path) as image:
            image.seek(1)
            maps.append(np.array(image))
    np.testing.assert_array_equal(*maps)
    assert "HDR gain map" in corrected(tmp_path / "in.jpg", "out.png").notices[0]


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("a.png", {}),
        ("a.tif", {"compression": "none"}),
        ("a.tif", {"planarconfig": "separate", "Orientation": 6}),
    ],
)
def test_sixteen_bits_and_alpha_are_kept(tmp_path, name, attributes):
    alpha = np.random.default_rng(0).integers(1, 65536, (48, 64), np.uint16)
    source = save(tmp_path / name, np.dstack([warm_photo_16(), alpha]), **attributes)
    written = load(corrected(source, illuminant=WARM).target)
    np.testing.assert_array_equal(written, np.dstack([plainly(warm_photo_16()), alpha]))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_picture_of_many_strips(tmp_path, suffix):
    source = save(tmp_path / f"in.{suffix}", image := warm_photo(900, 1001))
    with Image.open(corrected(source, illuminant=WARM).target) as written:
        np.testing.assert_array_equal(written, plainly(image))


def test_transparent_pixels_are_no_evidence(tmp_path):
    image = np.dstack([warm_photo(), np.full((48, 64), 255, np.uint8)])
    image[:, :40] = (0, 0, 250, 0)
    assert recovery_error(sw.estimate_file(save(tmp_path / "a.png", image), method="gray-world"), WARM) < 0.3
    flattened = corrected(tmp_path / "a.png", "a.jpg")
    assert "laid on white" in flattened.notices[0]
    assert load(flattened.target)[:, :32].min() > 250


def test_a_lossless_webp_stays_lossless(tmp_path):
    Image.fromarray(warm_photo()).save(tmp_path / "in.webp", lossless=True)
    with Image.open(corrected(tmp_path / "in.webp", illuminant=WARM).target) as image:
        np.testing.assert_array_equal(image, plainly(warm_photo()))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_exr_keeps_its_range_channels_and_attributes(tmp_path, dtype):
    pixels = np.dstack([30 * warm_greys(), np.full((48, 64), 0.5), np.full((48, 64), 7)]).astype(dtype)
    source = save(tmp_path / "in.exr", pixels, ["R", "G", "B", "A", "Z"], owner="me")
    target = corrected(source).target
    written = load(target)
    assert written.dtype == dtype
    assert written[..., :3].max() > 10
    assert colorfulness(written) < 1e-3
    np.testing.assert_array_equal(written[..., 3:], pixels[..., 3:])
    assert b"owner" in target.read_bytes()


def test_linear_light_is_encoded_for_an_integer_format_and_back(tmp_path):
    source = save(tmp_path / "in.exr", warm_greys().astype(np.float32))
    encoded = corrected(source, "out.png", strength=0).target
    np.testing.assert_allclose(load(encoded), warm_photo_16(), atol=1)
    np.testing.assert_allclose(
        load(corrected(encoded, "back.exr", strength=0).target), warm_greys(), atol=1e-4
    )


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_greyscale_passes_through(tmp_path, suffix):
    Image.fromarray(warm_photo()[..., 0]).save(source := tmp_path / f"in.{suffix}")
    result = corrected(source, illuminant=WARM)
    assert "greyscale" in result.notices[0]
    assert result.target.read_bytes() == source.read_bytes()
    for other in ("webp", "exr", "png"):
        assert colorfulness(read_photo(corrected(source, f"other.{other}").target).picture.pixels) < 0.01


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("CMYK", "tif"), ("LAB", "tif")])
def test_cmyk_and_lab_become_rgb(tmp_path, mode, suffix):
    Image.fromarray(warm_photo()).convert(mode).save(
        source := tmp_path / f"in.{suffix}", **{"quality": 98} if suffix == "jpg" else {}
    )
    result = corrected(source, "out.png", strength=0)
    assert "converted to" in result.notices[0]
    assert np.abs(load(result.target).astype(int) - warm_photo()).mean() < 2
    copy = corrected(source, strength=0)
    assert (copy.target.read_bytes(), copy.notices) == (source.read_bytes(), ())
    with pytest.raises(sw.FileError, match="was not replaced"):
        corrected(source, source.name, illuminant=WARM, overwrite=True)


def test_camera_data_with_levels(tmp_path):
    counts = np.rint(2048 + 13000 * warm_greys()).astype(np.uint16)
    counts[:20, :20], counts[30:, 40:] = 0, (15100, 15100, 9000)
    cv2.imwrite(source := tmp_path / "a.png", counts[..., ::-1])
    assert (
        recovery_error(sw.estimate_file(source, method="pca", space="camera", levels=(2048, 15048)), WARM)
        < 0.05
    )
    assert sw.estimate_file(source).space.name == "srgb"
    (tmp_path / "ground_truth.csv").write_text("file,r,g,b\na.png,1,1,1\n")
    assert sw.estimate_file(source).space.name == "camera"


def test_the_content_decides_the_format(tmp_path):
    Image.fromarray(warm_photo()).save(tmp_path / "in.jpg", "PNG")
    with Image.open(corrected(tmp_path / "in.jpg").target) as image:
        assert image.format == "JPEG"


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_several_frames_are_refused_and_not_dropped(tmp_path, suffix):
    frames = [Image.fromarray(warm_photo()), Image.fromarray(warm_photo()[::-1])]
    frames[0].save(source := tmp_path / f"in.{suffix}", save_all=True, append_images=frames[1:])
    with pytest.raises(sw.FileError, match=r"animation|several pages"):
        corrected(source)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    content = bytearray(save(tmp_path / "a.png", warm_photo()).read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = zlib.crc32(content[12:29]).to_bytes(4)
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(sw.FileError, match="500 megapixels"):
        corrected(tmp_path / "a.png")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for suffix in ("jpg", "png", "webp"):
        Image.fromarray(warm_photo()).save(folder / f"a.{suffix}", exif=camera_exif(6), icc_profile=P3)
    save(folder / "a.tif", warm_photo_16())
    save(folder / "a.exr", warm_greys().astype(np.float16))
    for suffix in ("avif", "heic", "bmp", *JXL):
        corrected(folder / "a.jpg", f"a.{suffix}", strength=0)
    return folder


SUFFIXES = ["jpg", "png", "webp", "tif", "exr", "avif", "heic", *JXL]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0, 0.1, 0.6, 0.95])
def test_a_truncated_file_gets_one_line_and_no_output(tmp_path, samples, suffix, share, capfd):
    content = (samples / f"a.{suffix}").read_bytes()
    (source := tmp_path / f"cut.{suffix}").write_bytes(content[: int(share * len(content))])
    with pytest.raises(sw.FileError, match=rf"cut\.{suffix}: \S[^\n]*$"):
        corrected(source)
    assert list(tmp_path.iterdir()) == [source]
    # The OpenEXR within OpenImageIO 3.0 prints a line of its own.
    assert capfd.readouterr().err == "" or (suffix == "exr" and OpenImageIO.VERSION < 30100)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "bmp"])
@settings(max_examples=25)
@given(changes=st.lists(st.tuples(st.integers(4, 700), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_header_gives_a_picture_or_a_file_error(samples, suffix, changes):
    content = bytearray((samples / f"a.{suffix}").read_bytes())
    for position, value in changes:
        content[position % len(content)] = value
    (source := samples / f"damaged.{suffix}").write_bytes(content)
    (result,) = sw.correct_files(source, samples / "out.png", method="gray-world", overwrite=True)
    assert isinstance(result.error, sw.FileError) or load(result.target).size
