"""What travels with a photo is kept, brought up to date, or told as lost."""

import io
import os
import struct
import sys
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pytest
from photo_files import (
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
from PIL import ExifTags, Image, IptcImagePlugin, PngImagePlugin, TiffImagePlugin
from scenes import WARM

import steadywhite as sw
from steadywhite.io.photo import jpeg
from steadywhite.io.photo.still import read_raster

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")

IPTC = b"\x1c\2\x74\0\x09(c) A & B\x1c\2\x19\0\5caf\xc3\xa9"
C2PA = b"JP\0\1\0\0\0\1\0\0\0\x26jumb\0\0\0\x1ejumdc2pa"


def encoded(pixels, **options):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", **{"quality": 90, **options})
    return stream.getvalue()


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def jpeg_with(path, *segments, trailer=b""):
    path.write_bytes(encoded(warm_photo(), extra=b"".join(segments)) + trailer)
    return path


def exif_with_thumbnail(thumbnail, orientation=1):
    first = struct.pack("<4sIHHHIII", b"II*\0", 8, 1, 274, 3, 1, orientation, 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    return b"Exif\0\0" + first + second + thumbnail


def resource(number, data):
    return struct.pack(">4sH2xI", b"8BIM", number, len(data)) + data + bytes(len(data) % 2)


def raw_tiff(path, data, tags):
    """One strip of 64 x 48 pixels. `tags` has a type and values for each number."""
    directory = TiffImagePlugin.ImageFileDirectory_v2()
    base = {256: (4, 64), 257: (4, 48), 273: (4, 0), 278: (4, 48), 279: (4, len(data))}
    for tag, (kind, values) in (base | tags).items():
        directory.tagtype[tag] = kind
        directory[tag] = values
    with path.open("wb") as file:
        directory.save(file)
        file.write(data)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif"])
def test_the_exif_thumbnail_is_corrected(tmp_path, suffix):
    block = exif_with_thumbnail(encoded(warm_photo()[::2, ::2]), orientation=6)
    target = corrected(
        jpeg_with(tmp_path / "a.jpg", segment(0xE1, block)), f"out.{suffix}", illuminant=WARM
    ).target
    written = read_raster(target)
    thumbnail = np.array(Image.open(io.BytesIO(written.exif[56:])))
    assert len(written.exif) == len(block) - 6
    assert colorfulness(thumbnail) < 0.02
    assert np.abs(thumbnail.astype(int) - Image.fromarray(written.rgb).reduce(2)).mean() < 6


def test_a_thumbnail_that_cannot_be_replaced_is_dropped(tmp_path):
    source = jpeg_with(tmp_path / "a.jpg", segment(0xE1, exif_with_thumbnail(bytes(range(200)))))
    assert read_raster(corrected(source).target).exif[22:26] == bytes(4)


def test_previews_in_xmp_and_photoshops_resources_go(tmp_path):
    packet = b"<a><xmp:Thumbnails><rdf:Alt>stale</rdf:Alt></xmp:Thumbnails><xmp:Rating>5</xmp:Rating></a>"
    resources = resource(1036, b"stale") + resource(2000, b"path") + resource(1028, IPTC)
    source = jpeg_with(
        tmp_path / "a.jpg",
        segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet),
        segment(0xED, b"Photoshop 3.0\0" + resources),
    )
    for name in ("out.jpg", "out.tif", "out.png"):
        written = read_raster(corrected(source, name).target)
        assert written.xmp == b"<a><xmp:Rating>5</xmp:Rating></a>"
        assert (written.photoshop, written.iptc) == (resource(2000, b"path") + resource(1028, IPTC), IPTC)


def test_attached_views_are_corrected_and_found(tmp_path):
    views = [Image.fromarray(pixels) for pixels in (warm_photo(), warm_photo(24, 32), warm_photo()[..., 0])]
    exif = Image.Exif()
    exif[270] = "MPF\0II*"
    views[0].save(
        source := tmp_path / "a.jpg", "MPO", save_all=True, append_images=views[1:], exif=exif, quality=95
    )
    with Image.open(corrected(source, illuminant=WARM).target) as image:
        for number, view in enumerate(views):
            image.seek(number)
            assert image.size == view.size
            assert colorfulness(np.array(image.convert("RGB"))) < 0.02


def test_an_unnamed_grey_map_in_three_channels_is_left_alone(tmp_path):
    depth = Image.fromarray(warm_photo()[..., 0]).convert("RGB")
    Image.fromarray(warm_photo()).save(
        source := tmp_path / "a.jpg", "MPO", save_all=True, append_images=[depth]
    )
    attached = source.read_bytes().rpartition(b"\xff\xd8")[2]
    assert corrected(source, illuminant=WARM).target.read_bytes().endswith(attached)


def test_a_motion_photo_keeps_its_video_and_a_comment_may_start_with_jp(tmp_path):
    video = b"\0\0\0\x18ftypmp42" + bytes(99)
    source = jpeg_with(tmp_path / "a.jpg", segment(0xFE, b"JP Morgan"), trailer=video)
    result = corrected(source, source.name, overwrite=True)
    assert source.read_bytes().endswith(b"\xff\xd9" + video)
    assert (Image.open(source).info["comment"], len(result.notices)) == (b"JP Morgan", 1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_content_credentials_are_a_told_loss(tmp_path, suffix):
    source, image = tmp_path / f"a.{suffix}", Image.fromarray(warm_photo())
    (chunks := PngImagePlugin.PngInfo()).add(b"caBX", C2PA)
    image.save(source, extra=segment(0xEB, C2PA), pnginfo=chunks, tiffinfo={52545: C2PA})
    content = source.read_bytes()
    if suffix == "webp":
        source.write_bytes(b"RIFF" + struct.pack("<I", len(content) + 4) + content[8:] + b"C2PA\4\0\0\0c2pa")
    elif suffix == "avif":
        source.write_bytes(
            content + b"\0\0\0\x1cuuid" + bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + b"c2pa"
        )
    result = corrected(source)
    assert "C2PA" in result.notices[0]
    assert b"c2pa" not in result.target.read_bytes()
    assert corrected(source, f"same.{suffix}", strength=0).target.read_bytes() == source.read_bytes()
    with pytest.raises(sw.FileError, match="was not replaced"):
        corrected(source, source.name, overwrite=True)


@pytest.mark.parametrize("suffix", ["tif", "jpg", "webp"])
def test_iptc_typed_as_long_is_kept(tmp_path, suffix):
    Image.fromarray(warm_photo()).save(source := tmp_path / "a.tif", tiffinfo={33723: IPTC, 50000: "mine"})
    entry = struct.pack("<HHI", 33723, 7, len(IPTC))
    content = source.read_bytes()
    assert entry in content
    source.write_bytes(content.replace(entry, struct.pack("<HHI", 33723, 4, len(IPTC) // 4)))
    with Image.open(corrected(source, f"out.{suffix}").target) as image:
        if suffix == "webp":
            assert list(ElementTree.fromstring(image.info["xmp"]).itertext()) == ["(c) A & B", "café"]
        else:
            assert IptcImagePlugin.getiptcinfo(image) == {(2, 116): b"(c) A & B", (2, 25): "café".encode()}
        assert suffix != "tif" or image.tag_v2[50000] == "mine"


@pytest.mark.parametrize(("bits", "lossless"), [(8, True), (16, True), (12, False)])
def test_lossless_and_deep_jpegs_stay_so(tmp_path, bits, lossless):
    codes = warm_photo() if bits == 8 else warm_photo_16() >> 16 - bits
    (source := tmp_path / "a.jpg").write_bytes(
        imagecodecs.jpeg8_encode(codes, None if lossless else 98, lossless=lossless, bitspersample=bits)
    )
    written = imagecodecs.jpeg8_decode(corrected(source, illuminant=WARM).target.read_bytes())
    assert 2 ** (bits - 1) < written.max() < 2**bits
    assert np.array_equal(written, plainly(codes)) if lossless else colorfulness(written) < 0.02


@pytest.mark.parametrize("has_simplejpeg", [True, False])
def test_a_jpeg_with_a_hole_is_refused_by_either_reader(tmp_path, monkeypatch, has_simplejpeg):
    if not has_simplejpeg:
        monkeypatch.setattr(jpeg, "find_spec", lambda name: None)
    content = jpeg_with(source := tmp_path / "a.jpg").read_bytes()
    assert colorfulness(load(corrected(source).target)) < 0.02
    source.write_bytes(content[:-200] + content[-2:])
    with pytest.raises(sw.FileError, match="damaged"):
        corrected(source, "cut.jpg")


def test_cmyk_in_a_jpeg_compressed_tiff(tmp_path):
    Image.fromarray(warm_photo()).convert("CMYK").save(tmp_path / "a.tif", compression="jpeg", quality=98)
    assert (
        np.abs(
            load(corrected(tmp_path / "a.tif", "a.png", strength=0).target).astype(int) - warm_photo()
        ).mean()
        < 2
    )


def test_a_palette_with_a_further_sample(tmp_path):
    palette = np.random.default_rng(0).integers(0, 256, (256, 3))
    codes = np.dstack([warm_photo()[..., 0], warm_photo()[..., 2]])
    tags = {
        258: (3, (8, 8)),
        262: (3, 3),
        277: (3, 2),
        338: (3, 2),
        320: (3, tuple((257 * palette.T).ravel().tolist())),
    }
    written = load(corrected(raw_tiff(tmp_path / "a.tif", codes.tobytes(), tags), "a.png", strength=0).target)
    np.testing.assert_array_equal(written, np.dstack([palette[codes[..., 0]], codes[..., 1]]))


def test_metadata_larger_than_a_jpeg_segment(tmp_path):
    exif, packet = camera_exif(), b"<a>%s</a>" % (b"word " * 30_000)
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.MakerNote: bytes(70_000)}
    Image.fromarray(warm_photo()).save(tmp_path / "a.webp", exif=exif, xmp=packet)
    result = corrected(tmp_path / "a.webp", "a.jpg")
    with Image.open(result.target) as image:
        pieces = [body[75:] for _, body in image.applist if b"/extension/" in body]
        assert (b"".join(pieces), image.getexif()[ExifTags.Base.Make]) == (packet, "Acme")
    assert "maker note" in result.notices[0]


def test_a_tiff_packed_with_zstandard(tmp_path):
    tags = {258: (3, (16,) * 3), 259: (3, 50000), 262: (3, 2), 277: (3, 3)}
    source = raw_tiff(
        tmp_path / "a.tif", imagecodecs.zstd_encode(warm_photo_16().astype("<u2").tobytes()), tags
    )
    np.testing.assert_allclose(
        load(corrected(source, illuminant=WARM).target), plainly(warm_photo_16()), atol=1
    )


def test_a_small_second_page_is_a_told_loss(tmp_path):
    small = Image.fromarray(warm_photo(12, 16))
    Image.fromarray(warm_photo()).save(tmp_path / "a.tif", save_all=True, append_images=[small])
    assert corrected(tmp_path / "a.tif").notices == ("its smaller pages were left out",)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
@pytest.mark.parametrize("suffix", ["png", "exr"])
def test_a_path_that_is_not_utf8(tmp_path, suffix):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    source = save(
        tmp_path / f"a.{suffix}", warm_greys().astype(np.float32) if suffix == "exr" else warm_photo()
    ).rename(folder / f"a.{suffix}")
    assert (
        colorfulness(load(corrected(source, illuminant=WARM).target.rename(tmp_path / f"b.{suffix}"))) < 0.01
    )
