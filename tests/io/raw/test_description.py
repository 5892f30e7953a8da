"""What a developed picture keeps of its RAW file, and files that are not DNGs."""

import struct

import numpy as np
import pytest
import rawpy
from dng_files import ASCII, BYTE, LONG, SHORT, UNDEFINED, developed, steps, write_dng
from PIL import Image
from PIL.ExifTags import IFD, Base

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import D65, xy_to_xyz
from steadywhite.io.photo.read import read_photo

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
 xmp:Rating="{}" crs:Exposure2012="+1" tiff:Orientation="6">{}</rdf:Description></rdf:RDF></x:xmpmeta>"""
RIGHTS = '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© Å &amp; B</rdf:li></rdf:Alt></dc:rights>'
KEYWORDS = "<dc:subject><rdf:Bag><rdf:li>harbour</rdf:li></rdf:Bag></dc:subject>"


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_rating_keywords_and_rights_are_kept_and_settings_are_not(tmp_path, suffix):
    tags = {Base.XMLPacket: (BYTE, XMP.format(2, RIGHTS).encode())}
    dng = write_dng(tmp_path / "a.dng", steps(), taken="2024:05:01 10:00:00", tags=tags)
    (tmp_path / "a.dng.xmp").write_text(XMP.format(4, KEYWORDS))
    developed(dng, suffix)
    with Image.open(dng.with_suffix(suffix)) as image:
        xmp, details = image.info["xmp"].decode(), image.getexif().get_ifd(IFD.Exif)
    assert all(part in xmp for part in (RIGHTS, KEYWORDS, "<xmp:Rating>4<"))
    assert not any(part in xmp for part in ("Exposure2012", "Orientation", "Rating>2"))
    assert details[Base.DateTimeOriginal] == "2024:05:01 10:00:00"


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_iptc_is_kept(tmp_path, suffix):
    caption = b"\x1c\x02\x78\x00\x07Harbour"
    dng = write_dng(tmp_path / "a.dng", steps(), tags={Base.IPTCNAA: (LONG, np.frombuffer(caption, "<u4"))})
    developed(dng, suffix)
    assert caption in dng.with_suffix(suffix).read_bytes()


def write_orf(path):
    """Its maker note holds a matrix of Olympus' own kind, which starts from balanced values."""
    matrix = struct.pack("<9h", 400, -100, -44, -40, 340, -44, 8, -90, 338)
    processing = struct.pack("<HHHIII", 1, 0x200, 3, 9, 48, 0)
    note = b"OLYMPUS\0II\3\0" + struct.pack("<HHHIII", 1, 0x2040, 13, 1, 30, 0) + processing + matrix
    details = {Base.MakerNote: (UNDEFINED, note), Base.DateTimeOriginal: (ASCII, "2024:05:01 10:00:00")}
    tags = dict.fromkeys(range(Base.DNGVersion, Base.CalibrationIlluminant2)) | {
        Base.Make: (ASCII, "OLYMPUS IMAGING CORP."),
        Base.ExifOffset: (LONG, details),
        Base.BitsPerSample: (SHORT, 12),
        Base.StripByteCounts: (LONG, 96 * 144 * 3 // 2),
    }
    content = write_dng(path, steps(), model="E-M5", tags=tags).read_bytes()
    path.write_bytes(b"IIRO" + content[4:])
    return path


def test_an_olympus_file_is_calibrated_by_its_model_and_keeps_its_tags(tmp_path):
    orf = write_orf(tmp_path / "a.orf")
    with rawpy.imread(str(orf)) as raw:
        assert raw.color_matrix.any()
        from_xyz = raw.rgb_xyz_matrix[:3]
    photo = read_photo(orf)
    assert np.linalg.inv(photo.picture.space.to_xyz) == pytest.approx(from_xyz, abs=1e-6)
    assert (
        recovery_error(sw.Illuminant.from_kelvin(6504, space=photo.picture.space), from_xyz @ xy_to_xyz(D65))
        < 0.1
    )
    assert (photo.tags[Base.Model], photo.tags[IFD.Exif][Base.DateTimeOriginal][:4]) == ("E-M5", "2024")


def test_jpeg_xl_is_refused_by_name(tmp_path):
    with pytest.raises(sw.FileError, match="JPEG XL"):
        read_photo(write_dng(tmp_path / "a.dng", steps(), tags={Base.Compression: (SHORT, 52546)}))


def test_a_truncated_file_is_refused(tmp_path):
    dng = write_dng(tmp_path / "a.dng", steps())
    dng.write_bytes(dng.read_bytes()[:20_000])
    with pytest.raises(sw.FileError, match="damaged"):
        read_photo(dng)
