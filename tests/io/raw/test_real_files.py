"""RAW files as cameras and converters write them."""

import io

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


@pytest.mark.parametrize("name", RAW_FILES)
def test_as_shot_matches_libraw(data, tmp_path, name):
    source = data / "files/raw" / name
    sw.correct_file(source, tmp_path / "out.tif", method="as-shot")
    with rawpy.imread(str(source)) as raw:
        fixed = {"no_auto_bright": True, "adjust_maximum_thr": 0, "output_bps": 16, "gamma": (2.4, 12.92)}
        expected = raw.postprocess(use_camera_wb=True, **fixed)
    # LibRaw takes a DNG's daylight matrix for every light, and this one has two.
    assert np.abs(load(tmp_path / "out.tif").astype(int) - expected).mean() < (20 if "6d" in name else 5)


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
    light = sw.estimate_file(source)
    matrix = np.linalg.inv(light.space.to_xyz)
    assert recovery_error(light, sw.estimate(full, space="camera", xyz_to_camera=matrix)) < 0.5


@pytest.mark.parametrize("name", ["RAW_CANON_G1.CRW", "canon_eos_6d.dng"])
def test_a_preview_is_close_to_the_embedded_jpeg(data, name):
    with rawpy.imread(str(source := data / "files/raw" / name)) as raw:
        theirs = np.asarray(Image.open(io.BytesIO(raw.extract_thumb().data)).convert("L"))
    ours = np.asarray(Image.fromarray(read_photo(source).preview(None).pixels).convert("L"))
    shares = np.linspace(0.05, 0.95, 19)
    assert np.abs(np.quantile(ours, shares) - np.quantile(theirs, shares)).mean() < 15
