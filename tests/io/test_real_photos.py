"""Files as cameras, phones and editors write them."""

import io

import numpy as np
import pytest
from photo_files import load
from PIL import ExifTags, Image

import steadywhite as sw
from steadywhite.io.photo.read import read_photo

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
RAW_FILES = ["RAW_CANON_G1.CRW", "RAW_KODAK_DC50_é.KDC", "canon_eos_6d.dng", "colorchart.dng"]


def test_every_photo_and_raw_file(data, tmp_path):
    results = sw.correct_files([data / "files/photo", data / "files/raw"], tmp_path)
    assert [str(result.error) for result in results if result.error] == []
    assert len(results) == len(list(tmp_path.glob("[!.]*"))) == 27
    for result in results:
        if result.source.suffix == result.target.suffix:
            assert result.changed == (result.target.read_bytes() != result.source.read_bytes())


def test_a_cameras_metadata_is_kept_but_for_its_thumbnail(data, tmp_path):
    source = data / "files/photo/DSCN0010.jpg"
    target = sw.correct_file(source, tmp_path / "a.jpg", kelvin=4000).target
    with Image.open(source) as before, Image.open(target) as after:
        start = 6 + before.getexif().get_ifd(ExifTags.IFD.IFD1)[ExifTags.Base.JpegIFOffset]
        assert (after.info["exif"][:start], after.info["xmp"]) == (
            before.info["exif"][:start],
            before.info["xmp"],
        )
        thumbnail = np.array(Image.open(io.BytesIO(after.info["exif"][start:])))
        np.testing.assert_allclose(thumbnail.mean(axis=(0, 1)), np.array(after).mean(axis=(0, 1)), atol=5)


@pytest.mark.parametrize(
    ("name", "grey"),
    [
        ("icc_cicp_pq.tif", 49654),
        ("icc_lut_and_matrix.png", 196),
        ("icc_three_curves.png", (196, 205, 212)),
        ("cicp_narrow_srgb.png", 235),
        ("float_rec2020_srgbcurve.tif", 2.51),
    ],
)
def test_unusual_profiles(data, tmp_path, name, grey):
    options = {"illuminant": (1.3, 1, 0.6), "adaptation": "von-kries"}
    written = load(sw.correct_file(data / "faults" / name, tmp_path / name, **options).target)
    np.testing.assert_allclose(written[-1, -1], grey, rtol=1e-3)


@pytest.mark.parametrize(
    "name", [*(f"raw/{name}" for name in RAW_FILES), "photo/arrow.heic", "photo/Landscape_1.jpg"]
)
def test_a_truncated_file_is_refused(data, tmp_path, name, capfd):
    content = (data / "files" / name).read_bytes()
    (source := tmp_path / name.split("/")[1]).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(sw.FileError, match="damaged"):
        read_photo(source)
    assert capfd.readouterr().err == ""
