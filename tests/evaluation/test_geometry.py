import csv
import io
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import to_srgb8
from staged import scene, write_staged
from typer.testing import CliRunner

from steadywhite.cli import app
from steadywhite.datasets import open_dataset
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.evaluation.geometry.observations import observe
from steadywhite.evaluation.geometry.thinning import thinned
from steadywhite.evaluation.geometry.validation import (
    LEARNED_WHOLE,
    cameras_of,
    improved_row,
    validated_estimates,
)
from steadywhite.geometry.classifier import Classifier

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate-stages", "--no-cross-validate", *map(str, arguments)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_staged(tmp_path_factory.mktemp("staged"), count=8, clips="aabbccdd")


def test_one_command_makes_both_tables_and_all_figures(folder, tmp_path):
    result = run(folder, "-o", tmp_path, "-f", "csv")
    assert result.exit_code == 0, result.output
    page = (tmp_path / "report.html").read_text()
    assert all(
        name in page for name in ("Table 1.", "Table 2.", "Table 3.", *(f"Figure {n}." for n in range(3, 8)))
    )
    rows = {row["row"] for row in csv.DictReader(io.StringIO(result.stdout))}
    assert {"MAP", "gray-world", "Indoor-outdoor (given places)", "Natural image statistics"} < rows
    assert sum(row.startswith("Paper") for row in rows) == 6
    values = {(r["row"], r["column"]): float(r["value"]) for r in csv.DictReader(io.StringIO(result.stdout))}
    low, gain, high = (
        values["Geometry, with learned weights", f"Change of mean{end}"] for end in (", low", "", ", high")
    )
    assert gain == pytest.approx(
        values[improved_row("predicted"), "Mean"] - values[LEARNED_WHOLE, "Mean"], abs=1e-5
    )
    assert low <= round(gain, 2) <= high
    assert (tmp_path / "stage_tables.csv").read_text() == result.stdout
    assert "already exists" in run(folder, "-o", tmp_path).stderr


def test_no_estimate_knows_the_truth_of_its_own_clip_or_of_another_camera(folder):
    found, _ = observe(open_dataset(folder), Candidates(), Classifier())
    found = [
        replace(one, sample=replace(one.sample, camera=str(i < 6 and "first"))) for i, one in enumerate(found)
    ]
    found[7] = replace(found[7], sample=replace(found[7].sample, sequence="e"))
    before = validated_estimates(found, Candidates().names)
    lied = [
        replace(one, truth=np.array([1, 0.2, 0.1])) if i in (0, 1, 6, 7) else one
        for i, one in enumerate(found)
    ]
    after = validated_estimates(lied, Candidates().names)
    for row in before:
        np.testing.assert_allclose(after[row][:2], before[row][:2], atol=1e-9)
        if row.startswith(("Paper", "Improved")):
            assert not np.allclose(after[row][2:6], before[row][2:6])


def test_thinning_drops_repeated_frames(tmp_path):
    write_staged(tmp_path, stages=("box", "diagBkgLR", "none"), count=4, clips="aaab")
    for name in ("1.png", "3.png"):
        shutil.copy(tmp_path / "0.png", tmp_path / name)
    assert [sample.name for sample in thinned(open_dataset(tmp_path)).samples] == ["0.png", "2.png", "3.png"]


def test_without_labels_and_with_a_damaged_image_the_rest_is_reported(tmp_path):
    write_staged(tmp_path, count=4)
    (tmp_path / "stages.csv").unlink()
    (tmp_path / "2.png").write_bytes(b"no")
    result = run(tmp_path, "-m", "pca", "-m", "gray-world")
    assert result.exit_code == 1
    assert "2.png" in result.stderr
    assert "pca" in result.stdout
    assert "(given" not in result.stdout


def test_a_video_is_one_clip_and_is_thinned_too(tmp_path):
    for name, stages in (("a.avi", ("box", "box", "none")), ("b.avi", ("corner", "corner"))):
        video = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter.fourcc(*"MJPG"), 10, (96, 96))
        for stage in stages:
            video.write(to_srgb8(scene(stage).light))
        video.release()
    (tmp_path / "ground_truth.csv").write_text("file,r,g,b\na.avi,1,1,1\nb.avi,1,1,0.9\n")
    found, _ = observe(open_dataset(tmp_path), Candidates(), Classifier(), thin=True)
    assert [(one.sample.name, one.frame) for one in found] == [("a.avi", 0), ("a.avi", 2), ("b.avi", 0)]
    assert cameras_of(found) == [[[0, 1], [2]]]
