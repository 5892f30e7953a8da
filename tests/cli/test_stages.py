import csv
import io

import numpy as np
import pytest
from PIL import Image
from scenes import portrait
from typer.testing import CliRunner

from steadywhite.cli import app
from steadywhite.datasets.stage_labels import Labels
from steadywhite.geometry.templates import STAGES


def run(*arguments):
    return CliRunner().invoke(app, ["stages", "-j", "0", *map(str, arguments)])


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(portrait()).save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


def test_csv_has_every_score_and_is_a_table_of_labels(photo, tmp_path):
    result = run(photo, "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert row["stage"] == max(STAGES, key=lambda stage: float(row[f"score_{stage}"])) == "persBkg"
    assert (row["segment_1"], row["segment_2"], row["segment_3"]) == ("person", "background", "")
    (tmp_path / "stages.csv").write_text(result.stdout)
    assert Labels(tmp_path / "stages.csv").of(photo).stage == "persBkg"


def test_the_overlay_shows_the_borders_and_replaces_nothing(photo, tmp_path):
    assert "left wall" in run(photo, "--stage", "corner", "--overlay", tmp_path / "out.png").stdout
    assert (np.array(Image.open(tmp_path / "out.png")) == (230, 20, 20)).all(axis=2).sum() > 500
    assert "already exists" in run(photo, "--overlay", tmp_path / "out.png").stderr


def test_a_bad_file_costs_only_itself(photo, tmp_path):
    (tmp_path / "bad.jpg").write_text("no")
    result = run(tmp_path)
    assert (result.exit_code, "persBkg" in result.stdout, "bad.jpg" in result.stderr) == (1, True, True)
    assert run(photo, "--stage", "boks").exit_code == 2
    assert "not a model" in run(photo, "--classifier", photo).stderr
