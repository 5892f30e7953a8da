import numpy as np
import pytest
from PIL import Image
from scenes import WARM, patchwork, to_srgb8

import steadywhite as sw
from steadywhite.datasets import open_dataset, open_datasets
from steadywhite.evaluation.metrics.differences import ciede2000, picture_differences

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


def put(path, seed=0, cast=0.0, height=40):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels := to_srgb8(patchwork(height, 60, seed) * WARM**cast)).save(path)
    return pixels


def pairs(dataset):
    return {s.path.name: s.right_version.name for s in dataset.samples}


def test_the_measures_agree_with_colour_science_and_their_definitions():
    colour, rng = pytest.importorskip("colour"), np.random.default_rng(0)
    first, second = rng.uniform((0, -110, -110), (100, 110, 110), (2, 5000, 3))
    first[:50, 1:], second[25:75, 1:], second[100:2000] = 0, 0, first[100:2000] + rng.normal(0, 3, (1900, 3))
    np.testing.assert_allclose(
        ciede2000(first.T, second.T), colour.delta_E(first, second, "CIE 2000"), atol=1e-9
    )

    one, other = rng.integers(1, 256, (2, 130, 140, 3), np.uint8)
    a, b = one.astype(float), other.astype(float)
    labs = (colour.XYZ_to_Lab(colour.sRGB_to_XYZ(pixels / 255)) for pixels in (a, b))
    cosines = (a * b).sum(axis=2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    expected = colour.delta_E(*labs, "CIE 2000"), np.square(a - b), np.degrees(np.arccos(cosines.clip(max=1)))
    found = picture_differences(sw.Picture(one), sw.Picture(other))
    assert found == pytest.approx([values.mean() for values in expected], rel=2e-4)


def test_what_is_scored_is_what_correct_gives(tmp_path):
    wrong = [put(tmp_path / f"set/Input/{n}_tungsten.png", n, 1) for n in range(2)]
    right = [put(tmp_path / f"set/ground truth/{n}.png", n) for n in range(2)]
    options = {"methods": ["auto", "gray-world"], "windows": False, "cache": tmp_path / "cache"}
    (scores,) = sw.evaluate(tmp_path / "set", **options).datasets
    for method in scores.methods:
        results = [sw.correct(pixels, method=method).astype(float) for pixels in wrong]
        assert scores.errors(method, "mse") == pytest.approx(
            np.square(np.subtract(results, right)).mean(axis=(1, 2, 3)), rel=1e-4
        )
    assert scores.column("ciede2000")["gray-world"] < scores.column("ciede2000")["none"] / 2
    put(tmp_path / "set/ground truth/0.png", 0, 1)
    assert sw.evaluate(tmp_path / "set", **options)["set"].errors("none", "ciede2000")[0] == 0


def test_a_bad_pair_costs_only_itself_and_the_report_shows_the_rest(tmp_path):
    for name in ("a/1.png", "b/1.png", "a/2.png", "a/3.png"):
        put(tmp_path / "set/input" / name, cast=1)
    put(tmp_path / "set/gt/a/1.jpg")
    put(tmp_path / "set/gt/a/2.png", height=30)
    put(tmp_path / "set/gt/a/3.png")
    evaluation = sw.evaluate(tmp_path / "set", "gray-world", tmp_path / "out", windows=False)
    missing, resized = map(str, evaluation.problems)
    assert missing.endswith("b/1.png: has no right version")
    assert resized.endswith("a/2.png: is 60 x 40, but its right version is 60 x 30")
    assert "CIEDE2000 between each corrected picture" in (tmp_path / "out/report.html").read_text()


def test_the_rendered_wb_download(tmp_path):
    for name in ("Nikon_01_F_P.jpg", "Nikon_01_T_CS.jpg", "Nikon_02_T_AS.jpg"):
        put(tmp_path / "Set1_input_images_wo_CC_JPG" / name, cast=1)
    for name in (
        "Set1_ground_truth_images_wo_CC/Nikon_01_G_AS.png",
        "Set1_ground_truth_images_wo_CC/Nikon_02_G_AS.png",
        "Set2_input_images/Mobile_00202.png",
        "Set2_ground_truth_images/Mobile_00202.png",
        "Cube_input_images/19_F.JPG",
        "Cube_ground_truth_images/19.JPG",
    ):
        put(tmp_path / name)
    (tmp_path / "Nikon_01_F_P_mask.txt").write_text("10.2,5,20,10\n1,2,3,4\n")
    (tmp_path / "fold_1.txt").write_text("Nikon_01_F_P.png\nNikon_01_T_CS.png\n")
    cube, first, second = open_datasets(tmp_path)
    assert (pairs(cube), cube.samples[0].blank_pixels) == ({"19_F.JPG": "19.JPG"}, 58373)
    assert pairs(second) == {"Mobile_00202.png": "Mobile_00202.png"}
    assert list(pairs(first).values()) == ["Nikon_01_G_AS.png", "Nikon_01_G_AS.png", "Nikon_02_G_AS.png"]
    assert [sample.fold for sample in first.samples] == ["1", "1", None]

    (scores,) = sw.evaluate(first, "none", windows=False).datasets
    assert scores.units.tolist() == [0, 0, 1]
    wrong, right = (
        np.array(Image.open(p), float) for p in (first.samples[0].path, first.samples[0].right_version)
    )
    wrong[5:15, 10:30] = right[5:15, 10:30] = 0
    assert scores.errors("none", "mse")[0] == pytest.approx(
        np.square(wrong - right).sum() / (wrong.size - 200), rel=1e-3
    )


def test_set1_in_one_folder(tmp_path):
    for name in ("A_1_G_AS.png", "A_1_T_CS.png"):
        put(tmp_path / name)
    assert pairs(open_dataset(tmp_path)) == {"A_1_T_CS.png": "A_1_G_AS.png"}
