"""Files as cameras, phones and editors write them."""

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
    assert len(results) == len(list(tmp_path.iterdir())) == 27
    for result in results:
        if result.source.suffix != result.target.suffix:
            assert any(result.target.name in notice for notice in result.notices)
    assert load(tmp_path / "flower-rgb-planar-16.tif").dtype == np.uint16
    assert (tmp_path / "cat.png").read_bytes()[24] == 16
    with Image.open(tmp_path / "IMG_2927.jpg") as image:
        assert (image.size, image.getexif()[ExifTags.Base.Orientation]) == ((3024, 4032), 1)
        assert b"Display P3" in image.info["icc_profile"]
    with (
        Image.open(tmp_path / "DSCN0010.jpg") as after,
        Image.open(data / "files/photo/DSCN0010.jpg") as before,
    ):
        assert (after.info["exif"], after.info["xmp"]) == (before.info["exif"], before.info["xmp"])


@pytest.mark.parametrize(
    "name", [*(f"raw/{name}" for name in RAW_FILES), "photo/arrow.heic", "photo/Landscape_1.jpg"]
)
def test_a_truncated_file_is_refused(data, tmp_path, name, capfd):
    content = (data / "files" / name).read_bytes()
    (source := tmp_path / name.split("/")[1]).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(sw.FileError, match="damaged"):
        read_photo(source)
    assert capfd.readouterr().err == ""
