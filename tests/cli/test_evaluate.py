import csv
import io
import os
import runpy
import sys
from pathlib import Path

import pytest
from labelled import write_dataset
from typer.testing import CliRunner

from steadywhite.cli import app
from steadywhite.estimators.plugins import FILES_VARIABLE

EXAMPLE = Path(__file__).parents[2] / "examples/own_estimator.py"


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.setenv(FILES_VARIABLE, "")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return write_dataset(tmp_path / "set", 4)


def run(*arguments):
    return CliRunner().invoke(app, list(map(os.fspath, arguments)))


def records(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_a_plugin_is_evaluated_and_a_missing_image_fails_the_run_but_not_the_rest(dataset, tmp_path):
    (dataset / "2.png").unlink()
    command = (
        "evaluate",
        dataset,
        "--plugin",
        EXAMPLE,
        "-m",
        "Grey_World",
        "-f",
        "csv",
        "-o",
        tmp_path / "out",
    )
    result = run(*command, "-j", "1", "--no-windows")
    assert (result.exit_code, "2.png: is missing" in result.stderr) == (1, True)
    assert [row["method"] for row in records(result)] == ["bright-pixels", "gray-world", "none"]
    assert "2.png: is missing" in (tmp_path / "out/report.html").read_text()
    assert "--overwrite" in run(*command).stderr

    scored = run("score", tmp_path / "out/images.csv", "--format", "csv")
    assert scored.exit_code == 0
    assert float(records(scored)[0]["recovery"]) == pytest.approx(
        float(records(result)[0]["recovery"]), abs=1e-4
    )


def test_a_plugin_reaches_the_workers_of_other_commands(dataset):
    result = run(
        "estimate", dataset, "--plugin", EXAMPLE, "-m", "bright-pixels:percent=9", "-f", "csv", "-j", "1"
    )
    assert (result.exit_code, len(records(result))) == (0, 4)


@pytest.mark.parametrize(
    "option",
    [
        "--method=nope",
        "--stable=some",
        "--weights=speed=1",
        "--weights=2",
        "--preset=x",
        "--fold=9",
        "--space=x",
    ],
)
def test_wrong_use_is_refused_before_any_work(dataset, tmp_path, option):
    result = run("evaluate", dataset, option, "-o", tmp_path / "out")
    assert (result.exit_code, result.stderr.count("\n"), (tmp_path / "out").exists()) == (2, 1, False)


@pytest.mark.filterwarnings("ignore::steadywhite.Notice")
def test_the_example(dataset, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(dataset), str(tmp_path / "out")])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out.startswith("bright_pixels")
    assert (tmp_path / "out/report.html").exists()
