"""Files as cameras, phones and editors write them."""

import numpy as np
import pytest
import rawpy
from photo_files import load
from PIL import ExifTags, Image

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB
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


@pytest.mark.parametrize("name", RAW_FILES)
def test_as_shot_matches_libraw(data, tmp_path, name):
    source = data / "files/raw" / name
    sw.correct_file(source, tmp_path / "out.tif", method="as-shot")
    with rawpy.imread(str(source)) as raw:
        fixed = {"no_auto_bright": True, "adjust_maximum_thr": 0, "output_bps": 16, "gamma": (2.4, 12.92)}
        expected = raw.postprocess(use_camera_wb=True, **fixed)
    # For this CRW, LibRaw refines the camera's gains from a white sample in the file.
    assert np.abs(load(tmp_path / "out.tif").astype(int) - expected).mean() < (
        400 if name.endswith("CRW") else 5
    )


@pytest.mark.parametrize("name", RAW_FILES)
def test_a_raw_file_is_developed_with_the_estimate(data, tmp_path, name):
    result = sw.correct_file(
        data / "files/raw" / name, tmp_path / "out.tif", method="gray-world", preview=tmp_path / "p.jpg"
    )
    assert result.light.space.domain == "camera"
    assert recovery_error(SRGB.curve.decode(load(result.target) / 65535).mean(axis=(0, 1)), (1, 1, 1)) < 5


def test_a_raw_file_takes_kelvin_and_keeps_its_camera_tags(data, tmp_path):
    source, blue = data / "files/raw/colorchart.dng", []
    for kelvin in (3000, 7000):
        with Image.open(sw.correct_file(source, tmp_path / f"{kelvin}.jpg", kelvin=kelvin).target) as image:
            blue.append(np.array(image)[..., 2].mean())
            assert image.getexif()[ExifTags.Base.Make] == "Canon"
    assert blue[0] > 1.2 * blue[1]


def test_the_estimate_does_not_depend_on_demosaicing(data):
    source = data / "files/raw/colorchart.dng"
    with rawpy.imread(str(source)) as raw:
        full = raw.postprocess(
            gamma=(1, 1),
            no_auto_bright=True,
            output_bps=16,
            output_color=rawpy.ColorSpace.raw,
            user_wb=[1] * 4,
            adjust_maximum_thr=0,
        )
    assert recovery_error(sw.estimate_file(source), sw.estimate(full, space="camera")) < 0.5


@pytest.mark.parametrize(
    "name", [*(f"raw/{name}" for name in RAW_FILES), "photo/arrow.heic", "photo/Landscape_1.jpg"]
)
def test_a_truncated_file_is_refused(data, tmp_path, name, capfd):
    content = (data / "files" / name).read_bytes()
    (source := tmp_path / name.split("/")[1]).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(sw.FileError, match="damaged"):
        read_photo(source)
    assert capfd.readouterr().err == ""
