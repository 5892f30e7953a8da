import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from footage import cast, decoded, lit, pan, write_video
from PIL import Image
from typer.testing import CliRunner

from steadywhite.cli import app

GRAY_WORLD = ("--method", "gray-world")


@pytest.fixture(autouse=True)
def _in_a_folder_with_two_shots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("a.mp4", lit(pan(6), cast(0.25)) + lit(pan(6, seed=1), cast(-0.2)))


def run(*words, status=0):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_estimate_gives_every_frame_as_csv_and_every_shot_as_a_table():
    rows = list(csv.DictReader(io.StringIO(run("estimate", "a.mp4", "-f", "csv", *GRAY_WORLD).stdout)))
    assert [(row["frame"], row["shot"]) for row in rows] == [(str(i), str(i // 6)) for i in range(12)]
    assert float(rows[11]["time"]) == pytest.approx(11 / 25)
    assert int(rows[0]["kelvin"]) < 5000 < 7000 < int(rows[6]["kelvin"])
    assert len(run("estimate", "a.mp4", *GRAY_WORLD).stdout.splitlines()) == 3


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_saved_track_gives_the_same_video(kind):
    Path(f"track.{kind}").write_text(
        run("estimate", "a.mp4", "-f", kind, "--plot", "p.png", *GRAY_WORLD).stdout
    )
    run("correct", "a.mp4", "-o", "b.mp4", "--crf", "0", *GRAY_WORLD)
    assert not run("correct", "a.mp4", "-o", "c.mp4", "--crf", "0", "--track", f"track.{kind}").stderr
    assert np.abs(decoded("b.mp4") - decoded("c.mp4").astype(int)).mean() < 0.001
    with Image.open("p.png") as plot:
        assert plot.width > 800


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg's lut3d")
def test_each_lut_does_through_ffmpeg_what_its_shot_gets():
    run("estimate", "a.mp4", "--luts", "luts", *GRAY_WORLD)
    run("correct", "a.mp4", "-o", "b.mp4", "--mode", "shot", "--crf", "0", *GRAY_WORLD)

    def through_ffmpeg(video, last="null"):
        filters = f"scale=flags=accurate_rnd+full_chroma_int,format=gbrp,{last},format=rgb24"
        output = subprocess.check_output(
            ["ffmpeg", "-v", "error", "-i", video, "-vf", filters, "-f", "rawvideo", "-"]
        )
        return np.frombuffer(output, np.uint8).reshape(2, -1, 3).astype(int)

    ours = through_ffmpeg("b.mp4")
    for shot in range(2):
        theirs = through_ffmpeg("a.mp4", f"lut3d=luts/a.mp4.shot-00{shot}.cube")
        assert np.abs(theirs[shot] - ours[shot]).mean() < 1.2
        assert np.abs(theirs[1 - shot] - ours[1 - shot]).mean() > 10


@pytest.mark.parametrize(
    "words",
    [
        ("-o", "b.jpg"),
        ("-o", "b.mp4", "--crf", "99"),
        ("-o", "b.mp4", "--preset", "quick"),
        ("-o", "b.mp4", "--mode", "shot", "--kelvin", "3000"),
        ("-o", "b.mp4", "--method", "nothing"),
    ],
)
def test_wrong_use(words):
    run("correct", "a.mp4", *words, status=2)
    assert [path.name for path in Path().iterdir()] == ["a.mp4"]


def test_a_video_is_replaced_only_on_request():
    before = Path("a.mp4").read_bytes()
    assert "--overwrite" in run("correct", "a.mp4", "-o", "a.mp4", status=1).stderr
    assert Path("a.mp4").read_bytes() == before
    run("correct", "a.mp4", "-o", "a.mp4", "--kelvin", "3000", "--overwrite")
    assert Path("a.mp4").read_bytes() != before


def test_the_demo_steadies_a_flickering_pan():
    run("demo", "-o", "demo")
    pair = decoded("demo/before-after.mp4").astype(np.float32)
    before, after = (
        np.diff(np.log(half[..., 0].mean((1, 2)) / half[..., 2].mean((1, 2)))).std()
        for half in np.split(pair, 2, axis=2)
    )
    assert after < before / 5
    assert Path("demo/track.png").exists()
