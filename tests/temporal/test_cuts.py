import numpy as np
import pytest
from footage import cast, pan, pictures, window

from steadywhite.io.video.pictures import read_pictures
from steadywhite.temporal.cuts import find_cuts


def test_cuts_are_found_to_the_frame():
    assert find_cuts(pictures(pan(9) + pan(6, seed=1) + pan(7, seed=2))) == [9, 15]


def test_a_change_of_light_is_no_cut():
    lights = np.repeat([cast(-0.3), 0.2 * cast(0.5), 1.5 * cast(0, 0.2)], 5, axis=0)
    assert find_cuts(pictures(pan(15), lights)) == []


def test_a_lamp_on_one_side_is_no_cut():
    scenes = pan(12)
    lamp = 1 + np.linspace(0, 1.5, 160)[:, None] * [1, 0.6, 0.2]
    assert find_cuts(pictures(scenes[:6] + [scene * lamp for scene in scenes[6:]])) == []


def test_black_bars_hide_no_cut():
    scenes = np.array(pan(8) + pan(8, seed=1))
    scenes[:, :15] = scenes[:, -15:] = scenes[:, :, :30] = scenes[:, :, -30:] = 0
    assert find_cuts(pictures(scenes)) == [8]


@pytest.mark.parametrize(("after", "cuts"), [(0, []), (1, [16])])
def test_black_frames_are_a_cut_only_if_the_scene_changes(after, cuts):
    assert find_cuts(pictures([window()] * 6 + [0 * window()] * 10 + [window(seed=after)] * 6)) == cuts


def test_a_whip_pan_is_no_cut():
    places = np.cumsum([0, 1, 1, 1, 45, 45, 45, 45, 1, 1, 1])
    assert find_cuts(pictures([window(x) for x in places])) == []


def test_real_cuts(data):
    assert find_cuts(read_pictures(data / "clips/bikes_with_cuts.mp4", 320)) == [30, 76, 137, 187, 242]


def test_a_dissolve_between_moving_shots_is_a_cut_at_its_middle():
    shares = np.clip((np.arange(36) - 10) / 16, 0, 1)
    scenes = [(1 - s) * a + s * b for s, a, b in zip(shares, pan(36, speed=1), pan(36, 1, 0), strict=True)]
    assert find_cuts(pictures(scenes)) == [pytest.approx(18, abs=2)]
