from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import cast, decoded, flicker, lit, pan, window, write_video
from PIL import Image
from scenes import to_linear

import steadywhite as sw
from steadywhite.color.angles import recovery_error

LOOK = cast(0.15)
OPTIONS = {"method": "gray-world", "workers": 0}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def other_camera(count, speed=1):
    """A closer view of the same place."""
    return [cv2.resize(scene[20:80, 50:157], (160, 90)) for scene in pan(count, speed=speed)]


def casts_in(frames, scenes):
    return to_linear(np.array(frames)).mean(axis=(1, 2)) / np.mean(scenes, axis=(1, 2))


@pytest.mark.parametrize("apart", [0.09, -0.26])
@pytest.mark.parametrize("reference", ["a.mp4", "a.png"])
def test_two_cameras_end_alike(apart, reference):
    write_video("a.mp4", lit(pan(8), LOOK))
    Image.fromarray(lit([window()], LOOK)[0]).save("a.png")
    write_video("b.mp4", lit(other_camera(10), LOOK * cast(apart) * flicker(10, 0)))
    (result,) = sw.correct_files(["b.mp4"], "out", match=reference, **OPTIONS)
    assert not result.notices
    assert recovery_error(casts_in(decoded("out/b.mp4"), other_camera(10)), LOOK).max() < 1


@pytest.mark.parametrize("sequence", [False, True])
def test_photos_are_matched_too(sequence):
    write_video("a.mp4", lit(pan(8), LOOK))
    Path("in").mkdir()
    for index, frame in enumerate(lit(other_camera(3), flicker(3, -0.1))):
        Image.fromarray(frame).save(f"in/{index}.png")
    sw.correct_files("in", "out", match="a.mp4", sequence=sequence, **OPTIONS)
    frames = [np.asarray(Image.open(f"out/{index}.png")) for index in range(3)]
    assert recovery_error(casts_in(frames, other_camera(3)), LOOK).max() < 1


def test_a_clip_that_is_its_own_reference_is_left_as_it_is():
    write_video("a.mp4", lit(pan(8), LOOK))
    assert not sw.correct_file("a.mp4", "b.mp4", match="a.mp4").changed


def test_another_scene_gets_the_cast_of_the_reference_and_a_notice():
    Image.fromarray(lit([window()], LOOK)[0]).save("a.png")
    scene = np.repeat(window(seed=1)[..., :1], 3, axis=2)
    Image.fromarray(lit([scene], cast(-0.1))[0]).save("b.png")
    (result,) = sw.correct_files(["b.png"], "out", match="a.png", adaptation="von-kries", **OPTIONS)
    assert "little in common" in result.notices[0]
    assert recovery_error(casts_in([np.asarray(Image.open("out/b.png"))], [scene]), LOOK) < 1.5


def test_a_blank_reference_is_refused():
    Image.new("RGB", (64, 64)).save("a.png")
    with pytest.raises(sw.FileError, match="nothing to match"):
        sw.correct_files([write_video("b.mp4", lit(pan(2)))], "out", match="a.png", **OPTIONS)
