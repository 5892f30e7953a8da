import pickle
import shutil

import numpy as np
import pytest
from labelled import gray_scene, light, save, write_dataset
from scipy.io import savemat

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.datasets import open_dataset, open_datasets
from steadywhite.io.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
RED = np.array([0.9, 0.05, 0.05])


def with_target(number, box, size=(48, 64)):
    """A scene that Gray World gets right only if the red target is masked."""
    scene = gray_scene(light(number), *size, seed=number)
    scene[box] = RED
    return scene


def gray_world_error(dataset, **options):
    evaluation = sw.evaluate(dataset, "gray-world", windows=False, **options)
    assert not evaluation.problems
    return evaluation.summary[0]["recovery"]


def write_gray_ball(root):
    names = [f"{clip}/{frame:05}.jpg" for clip in ("Marine", "SFU") for frame in (0, 30, 70)]
    for name in [*names, "SFU/00999.jpg"]:
        scene = with_target(0, np.s_[136:, 232:], (240, 360))
        save(root / "images" / name, 255 * scene ** (1 / 2.2), np.uint8)
    (root / "file.lst").write_bytes("\r\n".join(name.replace("/", "\\") for name in names).encode())
    savemat(root / "real_illum_11346.mat", {"real_rgb": np.tile(light(0) ** (1 / 2.2), (6, 1))})


def write_bcc(root):
    for number, burst in enumerate(("train/1", "test/2", "test/10")):
        for frame in (1, 2, 10):
            save(root / burst / f"{frame:02}.png", 255 * gray_scene(light(number)), np.uint8)
        (root / burst / "groundtruth.txt").write_text(",".join(map(str, light(number))) + "\n")


def write_gehler_shi(root):
    (root / "coordinates").mkdir()
    for number, (stem, black) in enumerate((("8D5U5524", 0), ("IMG_0353", 129))):
        save(root / "png" / f"{stem}.png", black + 3000 * with_target(number, np.s_[12:24, 16:32]))
        corners = "128 96\n32 24\n64 24\n32 48\n64 48\n"
        (root / "coordinates" / f"{stem}_macbeth.txt").write_text(corners)
    savemat(root / "real_illum_568..mat", {"real_rgb": [900 * light(0), 900 * light(1)]})
    savemat(root / "prev_real_illum_568.mat", {"real_rgb": np.ones((2, 3))})


def write_nus(root):
    names = [f"Canon600D_000{number}" for number in (1, 2)]
    for number, name in enumerate(names):
        save(root / "PNG" / f"{name}.PNG", 2048 + 12000 * with_target(number, np.s_[4:20, 30:50]))
    variables = {
        "all_image_names": np.array(names, dtype=object)[:, None],
        "groundtruth_illuminants": [light(0), light(1)],
        "CC_coords": [[5, 20, 31, 50]] * 2,
        "darkness_level": 2048,
        "saturation_level": 15303,
    }
    savemat(root / "Canon600D_gt.mat", variables)


def write_cube_plus(root):
    for number in range(2):
        scene = with_target(number, np.s_[1050:, 2050:], (1080, 2100))
        save(root / f"PNG_{number}" / f"{number + 1}.PNG", 2048 + 9000 * scene)
    np.savetxt(root / "cube+_gt.txt", [light(0), light(1)])


def write_cube_plus_plus(root):
    save(root / "PNG/00_0001.png", 2048 + 9000 * with_target(0, np.s_[728:, 1892:], (760, 1950)))
    mean = ",".join(map(str, light(0)))
    (root / "gt.csv").write_text(f"image,mean_r,mean_g,mean_b,left_r\n00_0001,{mean},1\n00_0002,,,,1\n")


def write_simple_cube(root):
    for number, split in enumerate(("train", "test")):
        save(
            root / split / f"PNG/0{number}.png",
            2048 + 9000 * with_target(number, np.s_[182:, 473:], (200, 500)),
        )
        mean = ",".join(map(str, light(number)))
        (root / split / "gt.csv").write_text(f"image,mean_r,mean_g,mean_b\n0{number},{mean}\n")


def write_intel_tau(root):
    for number, camera in enumerate(("Canon_5DSR", "Sony_IMX135_BLCCSC")):
        save(root / camera / "field_1_cameras/a.b.tiff", 40000 * gray_scene(light(number)))
        np.savetxt(root / camera / "field_1_cameras/a.b.wp", [light(number)], delimiter="\t")


LAYOUTS = {
    "gray-ball": (write_gray_ball, 6),
    "bcc": (write_bcc, 9),
    "gehler-shi": (write_gehler_shi, 2),
    "nus": (write_nus, 2),
    "cube+": (write_cube_plus, 2),
    "cube++": (write_cube_plus_plus, 1),
    "simplecube++": (write_simple_cube, 2),
    "intel-tau": (write_intel_tau, 2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_download_is_recognised_and_read_right(layout, tmp_path):
    write, count = LAYOUTS[layout]
    write(tmp_path)
    dataset = pickle.loads(pickle.dumps(open_dataset(tmp_path)))
    assert (dataset.layout, len(dataset.samples)) == (layout, count)
    assert gray_world_error(dataset) < (0.2 if layout in ("gray-ball", "bcc") else 0.02)


@pytest.mark.parametrize("layout", ["gray-ball", "nus", "simplecube++", "intel-tau"])
def test_a_missing_image_is_named(layout, tmp_path):
    write, count = LAYOUTS[layout]
    write(tmp_path)
    gone = open_dataset(tmp_path).samples[0].path
    gone.unlink()
    dataset = open_dataset(tmp_path)
    assert len(dataset.samples) == count - 1
    assert [gone.name in str(problem) for problem in dataset.problems] == [True]


def test_a_method_can_neither_see_the_target_nor_change_the_picture(tmp_path):
    write_nus(tmp_path)
    methods = {"vandal": lambda p: p.pixels.fill(1), "maskless": lambda p: p.linear.mean(axis=(0, 1))}
    evaluation = sw.evaluate(tmp_path, methods, windows=False)
    assert "read-only" in str(evaluation.problems[0])
    assert evaluation.summary[1]["recovery"] < 0.02


def test_gehler_shi_has_named_ground_truths_and_never_shifts_its_labels(tmp_path):
    write_gehler_shi(tmp_path)
    assert gray_world_error(tmp_path, ground_truth="old") > 5
    (tmp_path / "png/8D5U5524.png").unlink()
    with pytest.raises(sw.FileError, match=r"2 lights .* 1 images"):
        open_dataset(tmp_path)


def test_the_preset_takes_the_test_split_of_bcc_and_the_stable_half_of_gray_ball(tmp_path):
    write_bcc(tmp_path / "bcc")
    write_gray_ball(tmp_path / "ball")
    evaluation = sw.evaluate([tmp_path / "bcc", tmp_path / "ball"], ["gray-world", "pca"], preset="paper")
    assert evaluation["bcc"].frames.files[:4] == [
        "test/2/01.png",
        "test/2/02.png",
        "test/2/10.png",
        "test/10/01.png",
    ]
    assert (evaluation["bcc"].stable, evaluation["ball"].stable) == ("all", "median")
    assert "max_side=360" in evaluation.parameters["gray-world"]
    assert "max_side=None" in evaluation.parameters["pca"]


def test_the_real_files_of_gehler_shi(data, tmp_path):
    shutil.copytree(data / "originals/gehler-shi", tmp_path / "real", copy_function=shutil.copyfile)
    save(tmp_path / "IMG_0353.png", np.full((146, 219, 3), 900))
    rec, sfu = (open_dataset(tmp_path, ground_truth=name) for name in ("rec", "sfu"))
    assert (len(rec.samples), len(rec.problems)) == (1, 567)
    assert recovery_error(rec.samples[0].truth, sfu.samples[0].truth) < 0.5
    assert rec.samples[0].fold in "123"
    assert 0.002 < 1 - rec.samples[0].load().valid.mean() < 0.3


def test_the_real_labels_of_gray_ball(data, tmp_path):
    rows = list(read_table(data / "tracks/grayball_ground_truth.csv", ["file"]))
    shutil.copyfile(data / "originals/grayball/real_illum_11346.mat", tmp_path / "real_illum_11346.mat")
    (tmp_path / "file.lst").write_text("\n".join(row.text("file") for row in rows))
    save(tmp_path / rows[5000].text("file"), np.zeros((2, 2, 3)), np.uint8)
    (sample,) = open_dataset(tmp_path).samples
    assert sample.truth == pytest.approx(rows[5000].numbers("r", "g", "b"))


def test_the_real_files_of_simple_cube(data):
    dataset = open_dataset(data / "originals/SimpleCube++", fold="test")
    assert [sample.name for sample in dataset.samples] == ["00_0010.png", "00_0011.png"]
    assert gray_world_error(dataset) < 6


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_samples(tmp_path):
    clean = open_dataset(write_dataset(tmp_path, 4, 2)).samples
    head, *rows = (tmp_path / "ground_truth.csv").read_text().splitlines()
    rows = [row.replace(",", ";").replace(".", ",").replace(",png", ".PNG") for row in rows]
    lines = ["My lights;;", head.upper().replace(",", ";"), rows[0], ";;;", "", rows[2], rows[1], rows[3]]
    (tmp_path / "ground_truth.csv").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    assert open_dataset(tmp_path).samples == clean


def test_frames_follow_their_numbers_and_accents_match_in_either_spelling(tmp_path):
    write_dataset(tmp_path, names=["e\u0301.png", "b.png"])
    (tmp_path / "ground_truth.csv").write_text("file,r,g,b,sequence,frame\nb.png,1,1,1,s,10\né.png,1,1,1,S,2")
    assert [(s.path.name, s.sequence) for s in open_dataset(tmp_path).samples] == [
        ("e\u0301.png", "s"),
        ("b.png", "s"),
    ]


def test_every_bad_row_is_named_by_its_line(tmp_path):
    table = write_dataset(tmp_path, 3) / "ground_truth.csv"
    bad = ["gone.png,1,1,1", "1.png,1,x,1", "1.png,0,0,0", "0.png,1,1,1", ",1,1,1", "2.png,0,5,0,5,0,5"]
    table.write_text("\n".join(["file,r,g,b", "0.png,1,1,1", *bad]))
    dataset = open_dataset(tmp_path)
    assert len(dataset.samples) == 1
    assert [f"line {line}" in str(problem) for line, problem in enumerate(dataset.problems, 3)] == [True] * 6


def test_sixteen_bits_are_camera_data_unless_the_user_says_otherwise(tmp_path):
    write_dataset(tmp_path, names=["deep/0.png"])
    assert open_dataset(tmp_path).samples[0].load().space.name == "camera"
    assert open_dataset(tmp_path, space="srgb").samples[0].load().space.name == "srgb"


def test_a_folder_of_data_sets_is_not_taken_for_unlabelled_photos(tmp_path):
    write_dataset(tmp_path / "a/set", 1)
    write_dataset(tmp_path / "b/set", 1)
    assert [dataset.name for dataset in open_datasets(tmp_path)] == ["set", "set (2)"]
    write_bcc(tmp_path / "c")
    with pytest.raises(sw.UsageError, match="several data sets"):
        open_datasets(tmp_path)
