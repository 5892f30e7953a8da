import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from footage import cast, flicker, lit, pan, wander, window

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.temporal import causal


def lights_of(frames):
    live = sw.LiveBalance("gray-world")
    return np.array([(live(frame), live.light)[1] for frame in frames])


def test_flicker_goes_without_looking_ahead():
    frames = lit(pan(40), flicker(40))
    lights = lights_of(frames)
    assert wander(lights, flicker(40)) < 0.8
    np.testing.assert_array_equal(lights[:20], lights_of(frames[:20]))


def test_the_frame_is_corrected_as_a_photo_is():
    live, (frame,) = sw.LiveBalance("gray-world", strength=0.5), lit([window()], cast(0.3))
    np.testing.assert_array_equal(live(frame), sw.correct(frame, live.light, strength=0.5))
    assert recovery_error(live.light, cast(0.3)) < 2


def test_a_cut_starts_afresh_and_a_flash_does_not():
    first, second = lit(pan(12), cast(0.3)), lit(pan(8, seed=1), cast(-0.2))
    assert recovery_error(lights_of(first + second)[12:], lights_of(second)).max() < 0.01
    flashed = lights_of([*first[:8], second[0], 0 * second[0], *first[8:]])
    assert recovery_error(flashed[7], flashed[10:]).max() < 0.3


@pytest.mark.parametrize(
    ("method", "lights"), [("auto", flicker(100)), ("gray-edge-1", cast(np.linspace(0.35, 0.1, 100)))]
)
def test_it_settles_on_the_light_of_the_track(method, lights):
    frames, live = lit(pan(100, speed=1), lights), sw.LiveBalance(method)
    for frame in frames:
        live(frame)
    assert recovery_error(live.light, sw.light_track(map(sw.Picture, frames), method)[-1]) < 0.2


def test_its_state_is_bounded_and_old_estimates_still_count(monkeypatch):
    monkeypatch.setattr(causal, "_REMEMBERED", 24)
    monkeypatch.setattr(causal, "_FORGOTTEN", 8)
    scenes = [window() for _ in range(130)]
    for scene in scenes[100:]:
        scene[:, :60] *= [1.6, 0.3, 0.3]
    live, sizes = sw.LiveBalance("gray-world"), []
    for frame in (frames := lit(scenes, cast(0.2))):
        live(frame)
        sizes.append(len(pickle.dumps(live)))
    assert max(sizes[70:100]) < 1.002 * max(sizes[55:70])
    assert recovery_error(live.light, sw.light_track(map(sw.Picture, frames), "gray-world")[-1]) < 0.5


def test_float_frames_and_a_new_size():
    live = sw.LiveBalance("gray-world", space="linear-srgb")
    for frame in (window(), window().repeat(2, axis=0).repeat(2, axis=1)):
        assert live(frame * np.float32(40)).dtype == np.float32


def test_the_example_runs_without_a_camera(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["live_camera.py"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/live_camera.py"), run_name="__main__")
    assert capsys.readouterr().out.count(" K") == 6
