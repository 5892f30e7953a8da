"""The content changes and the light does not."""

import cv2
import numpy as np
import pytest
from footage import HEIGHT, WIDTH, cast, flicker, lit, pan, pictures, wander, window, world

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.io.video.pictures import read_pictures

RED, ORANGE = np.float32([1.6, 0.2, 0.2]), np.float32([1.5, 0.6, 0.1])


def lights_in(way, frames, method="gray-world"):
    if way != "live":
        return sw.light_track(map(sw.Picture, frames), method, mode=way).lights
    live = sw.LiveBalance(method)
    return np.array([(live(frame), live.light)[1] for frame in frames])


def grey(picture):
    return [1, 1, 1]


@pytest.mark.parametrize("way", ["follow", "deflicker", "live"])
@pytest.mark.parametrize("frames", [1, 12])
def test_one_large_surface_that_changes_its_colour_is_not_the_light(way, frames):
    scenes = [window() for _ in range(40)]
    for index, scene in enumerate(scenes):
        share = np.clip((index - 24) / frames, 0, 1)
        scene[:, :120] *= ORANGE ** (1 - share) * RED**share
    assert wander(lights_in(way, lit(scenes))[20:]) < (1 if way == "live" else 0.2)


@pytest.mark.parametrize("way", ["follow", "deflicker", "live"])
def test_estimates_veto_a_change_that_they_do_not_see(way):
    frames = lit(pan(40), np.repeat([cast(0), cast(0.45)], 20, axis=0))
    assert wander(lights_in(way, frames)) > 8
    assert wander(lights_in(way, frames, grey)) < 1.5


def test_estimates_alone_move_nothing():
    rng = np.random.default_rng(0)
    lights = lights_in("follow", lit(pan(60)), lambda picture: cast(rng.normal(0, 0.3)))
    assert np.ptp(lights, axis=0).max() == 0


def wide_and_close(count=6):
    wide = cv2.resize(world()[: 2 * HEIGHT, : 2 * WIDTH], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    wide[:, -40:] *= ORANGE
    return ([wide] * count + [window(60, 50)] * count) * 2


def test_shots_of_one_scene_get_one_balance():
    track = sw.light_track(pictures(wide_and_close(), cast(0.2)), "gray-world")
    assert track.starts == (0, 6, 12, 18)
    assert wander(track.estimates[[0, 6]]) > 2
    assert np.ptp(track.lights, axis=0).max() == 0


def test_one_scene_under_two_lights_gets_two():
    lights = np.repeat([cast(0.2), cast(0.05)] * 2, 6, axis=0)
    track = sw.light_track(pictures(wide_and_close(), lights), "gray-world")
    assert recovery_error(track[0], track[12]) < 1e-4
    assert recovery_error(track[6], cast(0.05)) < 1.5


def test_a_dissolve_between_neutral_shots_stays_neutral():
    first, second = window(), window(seed=1)
    first[:45] *= [0.5, 1.3, 0.4]
    second[30:] *= [1.3, 0.6, 1.2]
    shares = np.clip((np.arange(60) - 20) / 20, 0, 1)
    lights = lights_in("follow", lit([(1 - s) * first + s * second for s in shares]), grey)
    assert recovery_error(lights, [1, 1, 1]).max() < 0.1


@pytest.mark.parametrize("way", ["follow", "shot", "live"])
def test_a_fade_to_white_stays_white(way):
    shares = np.clip((np.arange(40) - 15) / 20, 0, 1)
    frames = [
        np.uint8(frame * (1 - s) + 240 * s) for frame, s in zip(lit(pan(40), cast(0.25)), shares, strict=True)
    ]
    lights = lights_in(way, frames)
    assert recovery_error(lights[12], lights_in(way, frames[:15])[12]) < 0.2
    assert recovery_error(lights[-5:], [1, 1, 1]).max() < 1e-4
    assert recovery_error(lights[31], [1, 1, 1]) < 4


def test_bars_and_a_caption_hide_no_flicker():
    frames = np.array(lit(pan(20), flicker(20)))
    frames[:, :10] = frames[:, -10:] = 0
    for frame in frames[8:]:
        cv2.putText(frame, "A caption", (10, 70), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (220, 220, 220), 3)
    assert wander(lights_in("follow", frames), flicker(20)) < 0.4


@pytest.mark.parametrize("name", ["closeup", "red_passes"])
def test_real_footage_of_red_things(data, name):
    track = sw.light_track(read_pictures(data / f"faults/{name}.mp4", 320), caution="none")
    assert wander(track) < 0.01
