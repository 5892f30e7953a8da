"""What a release stored opens in this one. The small files here were made by make.py with that release."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.datasets.stage_labels import Labels
from steadywhite.estimators.ffcc import FFCC
from steadywhite.estimators.grayness_index import GraynessIndex
from steadywhite.evaluation.datasets import open_dataset

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


@pytest.fixture(params=["synthetic", "real"], autouse=True)
def stored(request, tmp_path, monkeypatch):
    synthetic = request.param == "synthetic"
    folder = (
        Path(__file__).parent / "0.1.0" if synthetic else request.getfixturevalue("data") / "released/578368f"
    )
    for path in filter(Path.is_file, folder.rglob("*")):
        (copy := tmp_path / path.relative_to(folder)).parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    monkeypatch.chdir(tmp_path)
    return request.param


def rows(name):
    with Path(name).open(newline="") as table:
        return list(csv.DictReader(table))


def lights(records):
    return np.array([[float(record[channel]) for channel in "rgb"] for record in records])


def test_estimates():
    (row,) = rows("estimates.csv")
    result = sw.correct_file(row["file"], "out.png", lights="estimates.csv")
    np.testing.assert_allclose(result.light, lights([row])[0], atol=1e-6)


@pytest.mark.parametrize("name", ["track.csv", "track.json"])
def test_tracks(name):
    track = sw.correct_file("clip.mp4", "out.mp4", track=name, preset="ultrafast").track
    np.testing.assert_allclose(track.lights, lights(rows("track.csv")), atol=1e-6)


def test_stages():
    (row,) = rows("stages.csv")
    assert Labels(Path("stages.csv")).of(Path(row["file"])).stage == row["stage"]


def test_evaluations():
    sw.score("evaluation/images.csv").save("again")
    (before,), (after,) = (rows(f"{folder}/summary.csv")[:1] for folder in ("evaluation", "again"))
    assert float(after["recovery_mean"]) == pytest.approx(float(before["recovery_mean"]), abs=1e-4)
    assert json.loads(Path("evaluation/results.json").read_text())["version"] == 1


def test_models():
    models = sorted(Path().glob("*.onnx"))
    assert len(models) == 2
    for model in models:
        answers = rows(model.with_suffix(".csv"))
        found = [sw.estimate_file(row["file"], method=row["method"]) for row in answers]
        assert recovery_error(found, lights(answers)).max() < 0.01


def test_checkpoints(stored):
    pytest.importorskip("torch")
    from steadywhite.training.run import train

    def note(progress):
        steps.append(progress.step)
        if stored == "real":
            raise KeyboardInterrupt

    steps = []
    if stored == "real":
        with pytest.raises(KeyboardInterrupt):
            train("auto", ["set"], "unfinished.onnx", steps=1200, report=note)
    else:
        train("auto:width=8", ["set"], "unfinished.onnx", start="scratch", steps=8, validation=0, report=note)
        resumed, whole = (
            sw.estimate_file("set/0.png", method=f"auto:model={name}.onnx")
            for name in ("unfinished", "auto-camera")
        )
        assert recovery_error(resumed, whole) < 0.1
    assert steps[0] > 1


def test_the_modules_that_the_manual_names():
    picture = open_dataset("set").samples[0].load()
    assert GraynessIndex().grayness(picture).ndim == 2
    assert FFCC()(picture) == sw.estimate(picture.pixels, "ffcc", space="camera")
