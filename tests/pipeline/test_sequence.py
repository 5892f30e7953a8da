from pathlib import Path

import numpy as np
import pytest
from footage import flicker, lit, pan, wander
from PIL import Image
from scenes import to_linear

import steadywhite as sw
from steadywhite.color.angles import recovery_error

SEQUENCE = {"method": "gray-world", "sequence": True, "workers": 0}
COUNT = 12


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_timelapse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for index, frame in enumerate(lit(pan(COUNT, speed=6), flicker(COUNT))):
        Image.fromarray(frame).save(f"in/frame{index}.png")


def casts_left(indices=range(COUNT)):
    means = [to_linear(np.asarray(Image.open(f"out/frame{i}.png"))).mean(axis=(0, 1)) for i in indices]
    return means / np.mean(pan(COUNT, speed=6), axis=(1, 2))[list(indices)]


@pytest.mark.parametrize(("mode", "warm"), [("follow", False), ("deflicker", True)])
def test_the_jitter_of_a_timelapse_goes(mode, warm):
    results = sw.correct_files("in", "out", mode=mode, **SEQUENCE)
    assert [result.frame for result in results] == list(range(COUNT))
    assert wander(flicker(COUNT)) > 3
    assert wander(casts_left()) < (1.2 if warm else 0.3)
    assert (recovery_error(casts_left(), [1, 1, 1]).mean() > 5) == warm


def test_a_damaged_frame_costs_only_itself():
    Path("in/frame4.png").write_bytes(b"\x89PNG broken")
    results = sw.correct_files("in", "out", **SEQUENCE)
    assert [result.source.name for result in results if result.error] == ["frame4.png"]
    assert wander(casts_left([i for i in range(COUNT) if i != 4])) < 0.3


def test_a_rerun_gives_a_missing_frame_the_same_light():
    sw.correct_files("in", "out", **SEQUENCE)
    content = Path("out/frame7.png").read_bytes()
    Path("out/frame7.png").unlink()
    assert [result.frame for result in sw.correct_files("in", "out", **SEQUENCE) if result.light] == [7]
    assert Path("out/frame7.png").read_bytes() == content


def test_each_format_in_a_folder_is_its_own_sequence():
    Image.open("in/frame0.png").save("in/frame0.jpg")
    assert {len(result.track) for result in sw.estimate_files("in", **SEQUENCE)} == {1, COUNT}


def test_a_track_carries_over():
    track = sw.estimate_track("in", method="gray-world", workers=0, plot="plot.svg", luts="luts")
    sw.correct_files("in", "out", track=track, sequence=True, workers=0)
    assert wander(casts_left()) < 0.3
    assert "MIC" in Path("plot.svg").read_text()
    assert len(list(Path("luts").iterdir())) == 1


def test_a_mode_needs_a_sequence():
    with pytest.raises(sw.UsageError, match="--sequence"):
        sw.correct_files("in", "out", mode="deflicker")


def test_raw_frames(data):
    raw = min((data / "files/raw").glob("*.[dD][nN][gG]"), key=lambda path: path.stat().st_size)
    Path("raws").mkdir()
    for index in range(2):
        Path(f"raws/{index}.dng").symlink_to(raw)
    results = sw.correct_files("raws", "out", to="jpg", mode="deflicker", **SEQUENCE)
    assert all(result.target.exists() for result in results)
    assert recovery_error(results[0].track, sw.estimate_file(raw, method="gray-world")).max() < 0.01


def test_flicker_of_brightness_goes():
    levels = 2 ** np.resize([0.2, -0.2, -0.2, 0.2], (COUNT, 1))
    for index, frame in enumerate(lit(pan(COUNT, speed=6), levels * flicker(COUNT))):
        Image.fromarray(frame).save(f"in/frame{index}.png")
    sw.correct_files("in", "out", deflicker_exposure=True, **SEQUENCE)
    assert np.log2(casts_left()[:, 1]).std() < 0.02
