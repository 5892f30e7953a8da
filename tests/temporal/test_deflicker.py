import numpy as np
import pytest
from footage import flicker, lit, pan
from scenes import to_linear

import steadywhite as sw
from steadywhite.temporal.deflicker import exposure_flicker

TIME = np.linspace(0, 1, 300)
STOP = np.log(2)
SLOW = {
    "steady": 0 * TIME,
    "sunset": -3 * STOP * TIME**2,
    "fade": np.log(np.clip(6 - 6 * TIME, 0.02, 1)),
    "lamp": 2 * STOP * (TIME > 0.5),
}


@pytest.mark.parametrize("kind", SLOW)
def test_brightness_that_does_not_flicker_is_left_exactly(kind):
    assert not exposure_flicker(SLOW[kind]).any()


@pytest.mark.parametrize("kind", ["steady", "sunset", "lamp"])
def test_flicker_goes_and_the_slow_change_stays(kind):
    jitter = np.random.default_rng(0).normal(0, 0.2 * STOP, TIME.size)
    left = (jitter - exposure_flicker(SLOW[kind] + jitter)) / STOP
    assert np.abs(np.diff(left)).mean() < 0.005
    assert left.std() < (0.02 if kind == "steady" else 0.05)


def test_the_beat_of_mains_light_goes():
    beat = 0.1 * np.sin(TIME * 190)
    assert (beat - exposure_flicker(beat)).std() < 0.005


@pytest.mark.parametrize("shoulder", [0, 5])
def test_frames_come_out_equally_bright(shoulder):
    count = 24
    levels = 2 ** np.resize([0.2, -0.2, -0.2, 0.2], count)
    scenes = np.array(pan(count, speed=0)) * (levels[:, None] * flicker(count))[:, None, None]
    frames = lit(scenes * (1 + shoulder) / (1 + shoulder * scenes))
    track = sw.light_track(map(sw.Picture, frames), "gray-world", deflicker_exposure=True)
    corrected = [
        sw.Correction.removing(track[i], adaptation=track.adaptation_at(i)).scaled(track.exposure_at(i))(
            frame
        )
        for i, frame in enumerate(frames)
    ]
    assert np.log2(to_linear(np.array(corrected)).mean(axis=(1, 2, 3))).std() < 0.02
