import csv
import io
import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from photo_files import colorfulness, load, save, warm_photo
from PIL import Image
from scenes import WARM, to_srgb8
from typer.testing import CliRunner

import steadywhite as sw
from steadywhite.cli import COMMANDS, app
from steadywhite.color.angles import recovery_error

GRAY_WORLD = ("--method", "gray-world", "--workers", "0")
# The test pictures are cast by plain gains, which von Kries undoes exactly.
EXACT = ("--adaptation", "von-kries")


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in ("a.png", "in/b.png", "in/deep/c.png"):
        save(tmp_path / name, warm_photo())


def run(*words, status=0):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_one_photo_with_a_preview():
    assert (
        run("correct", "a.png", "-o", "b.jpg", "--preview", "p.png", *EXACT, *GRAY_WORLD).stdout == "b.jpg\n"
    )
    assert colorfulness(load("b.jpg")) < 0.01
    assert colorfulness(load("p.png")[:, :64]) > 0.1 > 0.01 > colorfulness(load("p.png")[:, -64:])


def test_a_damaged_file_does_not_stop_a_folder(tmp_path):
    (tmp_path / "in/bad.jpg").write_bytes(b"\xff\xd8\xff\xe0 nonsense")
    (tmp_path / "in/notes.txt").touch()
    said = run("correct", "in", "missing.png", "-o", "out", "-m", "gray-world", status=1).stderr.splitlines()
    assert said[0].startswith(f"error: in{os.sep}bad.jpg: is damaged")
    assert said[-2:] == [
        f"notice: skipped in{os.sep}notes.txt: .txt files are not read here",
        "done: 2 changed, 0 left alone, 1 skipped, 2 failed",
    ]
    assert sorted(path.name for path in (tmp_path / "out").rglob("[!.]*")) == ["b.png", "c.png", "deep"]


def test_nothing_is_replaced_without_overwrite(tmp_path):
    original = (tmp_path / "a.png").read_bytes()
    (tmp_path / "link.png").symlink_to("a.png")
    for words in (
        ["a.png", "-o", "a.png"],
        ["a.png", "-o", "link.png"],
        ["a.png", "-o", "in/b.png"],
        ["in", "-o", "in"],
    ):
        assert "--overwrite" in run("correct", *words, *GRAY_WORLD, status=1).stderr
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "in/b.png").read_bytes() == original
    (tmp_path / "a.png").chmod(0o600)
    run("correct", "a.png", "-o", "a.png", "--overwrite", *EXACT, *GRAY_WORLD)
    assert colorfulness(load("a.png")) < 0.01
    assert (tmp_path / "a.png").stat().st_mode & 0o777 == 0o600


def test_a_rerun_does_only_what_is_missing_and_passes_over_its_own_output(tmp_path):
    run("correct", "in", "-o", "in/out", *GRAY_WORLD)
    (tmp_path / "in/out/b.png").unlink()
    again = run("correct", "in", "-o", "in/out", *GRAY_WORLD)
    assert again.stdout.split() == [f"in{os.sep}out{os.sep}b.png"]
    assert "1 already done" in again.stderr


def test_two_inputs_for_one_output_are_refused_before_any_work(tmp_path):
    save(tmp_path / "in/b.tif", warm_photo())
    assert "both be written" in run("correct", "in", "-o", "out", "--to", "jpg", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_known_light():
    run("correct", "a.png", "-o", "rgb.png", "--illuminant", "1,0.72,0.45", *EXACT)
    light = sw.Illuminant.of(WARM)
    run(
        "correct",
        "a.png",
        "-o",
        "kelvin.png",
        "--kelvin",
        str(light.kelvin),
        "--tint",
        str(light.tint),
        *EXACT,
    )
    assert max(colorfulness(load("rgb.png")), colorfulness(load("kelvin.png"))) < 0.01


@pytest.mark.parametrize("whole", [True, False])
def test_a_flat_reference_or_card_balances_a_batch(tmp_path, whole):
    card = np.full((60, 80, 3), to_srgb8(0.4 * WARM))
    if not whole:
        card[:, :50] = (20, 90, 200)
    # Stored on its side: the card's place is given as displayed.
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(card)).save("card.png", exif=exif)
    region = [] if whole else ["--grey-card", "55,10,20,40"]
    run("correct", "in", "-o", "out", "--reference", "card.png", *region, *EXACT, "--workers", "0")
    assert colorfulness(load(tmp_path / "out/deep/c.png")) < 0.01


def test_a_card_without_a_reference_is_read_on_the_first_input(tmp_path):
    save(tmp_path / "blue.png", warm_photo()[..., ::-1])
    run("correct", "a.png", "blue.png", "-o", "out", "--gray-card", "5,5,20,20", *EXACT, "--workers", "0")
    assert (
        colorfulness(load("out/a.png"))
        < 0.01
        < colorfulness(load("blue.png"))
        < colorfulness(load("out/blue.png"))
    )


def test_a_mask_of_any_size(tmp_path):
    image = warm_photo()
    image[:, :32] = (0, 200, 30)
    save(tmp_path / "green.png", image)
    Image.fromarray(np.tile(np.arange(16) >= 8, (12, 1))).save("mask.png")
    (row,) = json.loads(run("estimate", "green.png", "--mask", "mask.png", "-f", "json", *GRAY_WORLD).stdout)
    assert recovery_error([row[channel] for channel in "rgb"], WARM) < 0.2


def test_estimates_as_table_csv_and_json(tmp_path):
    name = '=1+1 é, "x".png'
    save(tmp_path / name, warm_photo())
    (row,) = csv.DictReader(io.StringIO(run("estimate", name, "--format", "csv", *GRAY_WORLD).stdout))
    assert list(row)[:8] == ["file", "frame", "method", "r", "g", "b", "kelvin", "tint"]
    assert row["file"] == f"'{name}"
    (record,) = json.loads(run("estimate", name, "--format", "json", *GRAY_WORLD).stdout)
    assert (record["file"], record["kelvin"]) == (name, int(row["kelvin"]))
    assert row["kelvin"] in run("estimate", name, *GRAY_WORLD).stdout


def test_a_map_of_the_evidence():
    run("estimate", "a.png", "-m", "grayness-index", "--evidence", "map.png")
    assert load("map.png").shape[1] > 2 * 64


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "best"], "Valid: auto"),
        (["--illuminant", "1,2"], "R,G,B"),
        (["--kelvin", "50"], "1000"),
        (["--kelvin", "3000", "--illuminant", "1,1,1"], "one source"),
        (["--tint", "5"], "with kelvin"),
        (["--strength", "-1"], "strength"),
        (["--gray-card", "60,0,10,10"], "64 x 48"),
        (["--levels", "9,1"], "black level"),
        (["--space", "cmyk"], "Valid: camera"),
        (["-o", "b.psd"], "cannot write .psd"),
        (["-o", "-"], "standard output"),
        (["--kelvin", "3000", "-m", "pca"], "--method does not go with --kelvin"),
        (["--illuminant", "1,1,1", "--caution", "none"], "--caution does not go with --illuminant"),
        (["--caution", "high", "-m", "gray-world"], "--caution is for a method that judges"),
        (["--crf", "20"], "--crf is for video"),
        (["--start", "1:02"], "--start is for video"),
        (["--start", "soon"], "such as 1:30"),
        (["--quality", "80"], "--quality is for lossy"),
        (["--output-space", "prophoto"], "--output-space is for RAW"),
        (["--mode", "shot"], "--sequence"),
        (["--sidecar", "darktable"], "takes no -o"),
        (["in"], "must be a folder"),
    ],
)
def test_wrong_use(tmp_path, words, message):
    (line,) = run("correct", "a.png", "-o", "b.png", *words, status=2).stderr.splitlines()
    assert message in line
    assert not (tmp_path / "b.png").exists()


def test_high_caution_is_refused_for_raw_files_alone(tmp_path):
    (tmp_path / "b.dng").touch()
    assert "RAW files are always" in run("estimate", "b.dng", "--caution", "high", status=2).stderr
    assert "a.png" in run("estimate", "a.png", "b.dng", "--caution", "high", status=1).stdout


def test_methods_lists_every_name():
    assert {"auto", "gray-edge-2", "as-shot", "none"} <= set(run("methods").stdout.split())


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "steadywhite", "correct", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--strength" in result.stdout
    imported = {line.split("|")[-1].strip().split(".")[0] for line in result.stderr.splitlines()}
    assert not imported & {
        "numpy",
        "numba",
        "cv2",
        "PIL",
        "av",
        "scipy",
        "onnxruntime",
        "matplotlib",
        "torch",
    }


def test_a_second_run_compiles_nothing():
    run("correct", "a.png", "-o", "first.jpg")
    script = (
        "import steadywhite as sw; from numba.core import event\n"
        "with event.install_recorder('numba:compile') as seen: sw.correct_file('a.png', 'second.jpg')\n"
        "print(len(seen.buffer))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


def test_help_has_whole_summaries_groups_and_examples():
    assert "..." not in run("--help").stdout.partition("Commands:")[2]
    for command in COMMANDS:
        text = run(command.__name__.replace("_", "-"), "--help").stdout
        assert "<" not in text
        assert "Example" in text
    assert "Giving the light:" in run("correct", "--help").stdout


@pytest.mark.parametrize("level", [0.08, 0.25, 0.6])
def test_a_card_of_any_shade_comes_out_grey(tmp_path, level):
    save(tmp_path / "card.png", np.full((20, 20, 3), to_srgb8(level * WARM)))
    run("correct", "card.png", "-o", "out.png", "--gray-card", "2,2,9,9")
    assert np.ptp(load("out.png"), axis=2).max() <= 1


def test_only_the_files_that_a_ground_truth_lists_are_camera_data(tmp_path):
    for name in ("listed.png", "other.png"):
        cv2.imwrite(name, warm_photo().astype(np.uint16) * 257)
    (tmp_path / "ground_truth.csv").write_text("File;R;G;B\nLISTED.png;1;1;1\n")
    rows = json.loads(run("estimate", "listed.png", "other.png", "-f", "json", *GRAY_WORLD).stdout)
    assert [row["space"] for row in rows] == ["camera", "srgb"]
