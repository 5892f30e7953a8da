"""AVIF, HEIC, JPEG XL and BMP."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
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
from PIL import ExifTags, Image, ImageOps
from scenes import WARM

import steadywhite as sw
from steadywhite.io.photo import heif
from steadywhite.io.photo.boxes import Box
from steadywhite.io.photo.heif_container import Container, Property, Reference
from steadywhite.io.photo.read import read_photo
from steadywhite.io.photo.still import read_raster

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
needs_jxl = pytest.mark.skipif(not JXL, reason="this OpenImageIO has no JPEG XL")

MOTION_XMP = b'<rdf:Description GCamera:MotionPhoto="1" xmp:Rating="5"/>'
VIDEO = bytes(Box(b"mpvd", bytes(Box(b"ftyp", b"isom")) + bytes(300)))


def with_alpha(pixels):
    top = np.iinfo(pixels.dtype).max
    return np.dstack([pixels, np.random.default_rng(0).integers(1, top, pixels.shape[:2], pixels.dtype)])


def heic(path, pixels, **options):
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(path, **{"quality": 90, **options})
    return path


def decoded(path):
    """Upright, by another reader than ours where there is one."""
    if path.suffix == ".heic":
        return np.array(pillow_heif.open_heif(path).to_pillow())
    if path.suffix == ".jxl":
        return imagecodecs.jpegxl_decode(path.read_bytes())
    with Image.open(path) as image:
        return np.array(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("suffix", ["avif", "heic", "bmp", *JXL])
def test_lossless_pixels_alpha_profile_and_metadata_are_kept(tmp_path, suffix):
    pixels = with_alpha(warm_photo(47, 65))
    Image.fromarray(pixels).save(
        tmp_path / "in.webp", lossless=True, icc_profile=P3, exif=camera_exif(), xmp=XMP
    )
    first = corrected(tmp_path / "in.webp", f"a.{suffix}", strength=0).target
    np.testing.assert_array_equal(decoded(first), pixels)
    result = corrected(first, first.name, illuminant=WARM, overwrite=True)
    np.testing.assert_array_equal(
        decoded(first), np.dstack([plainly(pixels[..., :3], "display-p3"), pixels[..., 3]])
    )
    assert (result.notices, result.light.space.name) == ((), "display-p3")
    if suffix != "bmp":
        with Image.open(corrected(first, "back.png").target) as image:
            assert image.info["xmp"] == XMP
            assert image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] == b"secret\0note"


@pytest.mark.parametrize("suffix", ["avif", "heic", *JXL])
def test_a_lossy_file_stays_lossy_and_keeps_its_alpha(tmp_path, suffix):
    pixels = with_alpha(warm_photo(47, 65))
    source = corrected(save(tmp_path / "in.png", pixels), f"a.{suffix}", strength=0, quality=90).target
    target = corrected(source, illuminant=WARM).target
    assert not read_raster(target).lossless
    assert colorfulness(decoded(target)) < 0.02
    np.testing.assert_array_equal(decoded(target)[..., 3], pixels[..., 3])


@pytest.mark.parametrize(("suffix", "bits"), [("avif", 10), ("avif", 12), ("heic", 10), ("heic", 12)])
def test_depth_and_an_hdr_curve_are_kept(tmp_path, suffix, bits):
    source, codes = tmp_path / f"a.{suffix}", warm_photo_16()
    if suffix == "avif":
        source.write_bytes(
            imagecodecs.avif_encode(codes >> 16 - bits, 95, bitspersample=bits, primaries=9, transfer=16)
        )
    else:
        tags = {"color_primaries": 9, "transfer_characteristics": 16, "chroma": 422}
        pillow_heif.encode("RGB;16", (64, 48), codes.tobytes(), source, bit_depth=bits, quality=95, **tags)
    assert np.abs(read_raster(source).pixels.astype(int) - codes).mean() < 300
    written = read_raster(corrected(source, illuminant=(1.05, 1, 0.9)).target)
    assert (written.bits, written.space.name) == (bits, "bt2100-pq")
    assert written.native.get("chroma", 422) == 422


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_a_turned_picture_stays_so(tmp_path, suffix, orientation):
    source, pixels, exif = tmp_path / f"a.{suffix}", warm_photo(), camera_exif(orientation).tobytes()
    if suffix == "avif":
        Image.fromarray(pixels).save(source, exif=exif, quality=90, speed=10)
    else:
        heic(source, pixels, exif=exif)
    shown = decoded(source)
    assert shown.shape[0] == (64 if orientation > 4 else 48)
    assert np.abs(read_photo(source).picture.pixels.astype(int) - shown).mean() < 1
    for name in (f"out.{suffix}", "out.png"):
        assert (
            np.abs(
                decoded(corrected(source, name, illuminant=WARM).target).astype(int) - plainly(shown)
            ).mean()
            < 3
        )


def phone_heic(path):
    """With tiles, a thumbnail, a gain map and a video."""
    container = Container.parse(
        heic(path, warm_photo(128, 192), xmp=MOTION_XMP, thumbnails=[64], tile_size=64).read_bytes()
    )
    pillow_heif.from_pillow(Image.fromarray(warm_photo(64, 96)[..., 0])).save(encoded := io.BytesIO())
    gain_map = Container.parse(encoded.getvalue()).items[1]
    gain_map.properties.append(
        Property(Box(b"auxC", b"\0\0\0\0urn:com:apple:photo:2020:aux:hdrgainmap\0"), True)
    )
    container.items[number := container.free_number()] = gain_map
    container.references.append(Reference(b"auxl", number, (container.primary,)))
    path.write_bytes(bytes(container) + VIDEO)
    return path


def test_a_heic_keeps_its_gain_map_and_video(tmp_path):
    source = phone_heic(tmp_path / "a.heic")
    target = corrected(source, illuminant=WARM).target
    before, after = (pillow_heif.open_heif(path) for path in (source, target))
    maps = [np.array(file.get_aux_image(*next(iter(file.info["aux"].values())))) for file in (before, after)]
    np.testing.assert_array_equal(*maps)
    assert (after.info["xmp"], after.info["thumbnails"]) == (MOTION_XMP, [])
    assert target.read_bytes().endswith(VIDEO)
    assert colorfulness(np.array(after)) < 0.02


def test_another_format_tells_what_a_heic_loses_and_claims_no_video(tmp_path):
    result = corrected(phone_heic(tmp_path / "a.heic"), "a.jpg")
    assert result.notices == ("not carried over to JPEG: its HDR gain map, motion photo's video",)
    assert read_raster(result.target).xmp == b'<rdf:Description xmp:Rating="5"/>'


def test_a_samsung_trailer_still_finds_its_video(tmp_path):
    content = heic(source := tmp_path / "a.heic", warm_photo()).read_bytes()
    source.write_bytes(
        content + VIDEO + bytes(Box(b"sefd", b"mpv2" + struct.pack(">II", len(content) + 8, 312)))
    )
    written = corrected(source, illuminant=WARM).target.read_bytes()
    assert written[int.from_bytes(written[-8:-4]) :].startswith(VIDEO[8:])


def test_without_the_encoder_a_heic_is_copied_or_converted(tmp_path, monkeypatch):
    pytest.importorskip("pi_heif")
    source = heic(tmp_path / "a.heic", warm_photo())
    monkeypatch.setattr(heif, "can_write", lambda: False)
    assert corrected(source, strength=0).target.read_bytes() == source.read_bytes()
    with pytest.raises(sw.FileError, match=r"steadywhite\[heic\]"):
        corrected(source, "changed.heic")
    assert sw.correct_file(source, f"{tmp_path}/new/", illuminant=WARM).target.name == "a.jpg"


def test_an_avif_is_cropped_as_it_says(tmp_path):
    container = Container.parse(bytes(imagecodecs.avif_encode(warm_photo())))
    aperture = Box(b"clap", struct.pack(">8i", 40, 1, 20, 1, -2, 1, 8, 2))
    container.items[container.primary].properties.append(Property(aperture, True))
    (tmp_path / "a.avif").write_bytes(bytes(container))
    np.testing.assert_array_equal(read_photo(tmp_path / "a.avif").picture.pixels, warm_photo()[18:38, 10:50])


@pytest.mark.parametrize("suffix", ["avif", *JXL])
def test_an_animation_is_refused(tmp_path, suffix):
    encode = imagecodecs.avif_encode if suffix == "avif" else imagecodecs.jpegxl_encode
    (source := tmp_path / f"a.{suffix}").write_bytes(encode(np.stack([warm_photo(), warm_photo()[::-1]])))
    with pytest.raises(sw.FileError, match="animation"):
        corrected(source)


@needs_jxl
@pytest.mark.parametrize("pixels", [warm_photo(8, 8), warm_photo_16(), (9 * warm_greys()).astype(np.float32)])
def test_jpeg_xl_keeps_its_type(tmp_path, pixels):
    (source := tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels))
    result = corrected(source, illuminant=WARM)
    written = decoded(result.target)
    assert written.dtype == pixels.dtype
    np.testing.assert_allclose(written, plainly(pixels, result.light.space), rtol=1e-4)


@needs_jxl
def test_jpeg_xl_keeps_a_glow_with_no_alpha(tmp_path):
    pixels = np.dstack([warm_greys(), np.tri(48, 64)]).astype(np.float16)
    source = corrected(save(tmp_path / "a.exr", pixels), "a.jxl", strength=0).target
    written = read_raster(corrected(source, illuminant=WARM).target)
    assert written.premultiplied
    assert written.rgb.min() > 0
    assert colorfulness(written.rgb) < 1e-3


def test_a_bmp_of_bit_fields_keeps_its_alpha(tmp_path):
    masks = (0xF00, 0xF0, 0xF, 0xF000)
    header = struct.pack("<2s8xIIiiHHI20x4I", b"BM", 70, 56, 1, -2, 1, 16, 3, *masks)
    (tmp_path / "a.bmp").write_bytes(header + struct.pack("<4H", 0x1234, 0, 0xF08F, 0))
    assert read_raster(tmp_path / "a.bmp").pixels.tolist() == [[[34, 51, 68, 17]], [[0, 136, 255, 255]]]


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_plain_bmp(tmp_path, mode):
    image = Image.fromarray(warm_photo(47, 65)).convert(mode)
    image.save(source := tmp_path / "a.bmp", dpi=(300, 300))
    target = corrected(source, illuminant=WARM).target
    np.testing.assert_array_equal(load(target), plainly(np.array(image.convert("RGB"))))
    assert Image.open(target).info["dpi"] == pytest.approx((300, 300), abs=0.01)
