from dataclasses import replace

import numpy as np
import pytest
from footage import cast, flicker, lit, pan, pictures, wander, window
from hypothesis import given, settings
from hypothesis import strategies as st

import steadywhite as sw
from steadywhite.choices import Mode
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import color_space
from steadywhite.estimators.registry import make_estimator
from steadywhite.temporal.change import CHANGE, measure_changes
from steadywhite.temporal.chroma import DEGREE, to_chroma
from steadywhite.temporal.stability import max_illuminant_change
from steadywhite.temporal.tracking import stabilise

TIME = np.linspace(0, 1, 40)
CASTS = {
    "steady": cast(0.25 + 0 * TIME),
    "step": cast(np.where(TIME < 0.5, -0.15, 0.25)),
    "ramp": cast(0.4 * TIME - 0.15),
    "flicker": flicker(40),
}


def track_of(scenes, lights=(1, 1, 1), method="gray-world", **options):
    return sw.light_track(pictures(scenes, lights), method, **options)


def doubtful(picture):
    """Gray World, by a method that thinks every picture right as it is."""
    return replace(sw.estimate(picture.pixels, "gray-world"), cast_odds=-3.0)


@pytest.mark.parametrize("kind", CASTS)
def test_the_light_is_followed_at_once(kind):
    track = track_of(pan(40), CASTS[kind], every=6)
    assert track.starts == (0,)
    assert wander(track, CASTS[kind]) < 0.3
    assert recovery_error(track, CASTS[kind]).max() < 1.5


def test_a_red_shirt_is_not_a_red_light():
    scenes = [window() for _ in range(30)]
    for frame, scene in enumerate(scenes):
        scene[:, : 4 * frame] = window(120 - 4 * frame, seed=1)[:, : 4 * frame] * [1.6, 0.25, 0.2]
    assert wander(track_of(scenes, mode="per-frame")) > 8
    assert wander(track_of(scenes)) < 0.3


def test_constant_light_is_held_exactly_under_a_still_camera():
    rng = np.random.default_rng(0)
    track = track_of([window() + rng.normal(0, 0.003, window().shape) for _ in range(30)])
    assert np.ptp(track.lights, axis=0).max() == 0


@pytest.mark.parametrize("method", ["gray-world", "white-patch"])
def test_a_small_blinking_lamp_leaves_the_gains_flat(method):
    scenes = [window() for _ in range(30)]
    for scene in scenes[::2]:
        scene[30:48, 60:84] = [0.95, 0.1, 0.05]
    assert wander(track_of(scenes, method=method)) < 0.05


def test_nothing_crosses_a_cut():
    first, second = lit(pan(12), cast(0.3)), lit(pan(12, seed=1), cast(-0.2))
    for mode in set(Mode) - {Mode.FILE}:
        whole, *parts = (
            sw.light_track(map(sw.Picture, frames), "gray-world", mode=mode)
            for frames in (first + second, first, second)
        )
        assert whole.starts == (0, 12)
        assert recovery_error(whole, np.concatenate(parts)).max() < 0.01


@pytest.mark.parametrize("encoded", [False, True])
def test_a_fade_through_black_leaves_the_light_where_it_was(encoded):
    levels = np.abs(np.linspace(-1, 1, 41))
    frames = lit(pan(41, speed=1), cast(0.25) * (1 if encoded else levels[:, None] ** 2.2))
    if encoded:
        frames = [
            np.rint(frame * level).astype(np.uint8) for frame, level in zip(frames, levels, strict=True)
        ]
    track = sw.light_track(map(sw.Picture, frames), "gray-world")
    assert recovery_error(track[0], track[-1]) < 0.5
    assert recovery_error(track, cast(0.25))[levels > 0.3].max() < 2


@pytest.mark.parametrize("flash", [0, 30, "other"])
def test_black_frames_and_flashes_do_not_disturb_the_rest(flash):
    scenes = pan(24)
    scenes[10:12] = [window(seed=1) * cast(-0.5) if flash == "other" else scenes[10] * flash] * 2
    track = track_of(scenes, cast(0.2))
    assert track.starts == (0,)
    assert wander(np.delete(track, [10, 11], axis=0) if flash == 30 else track) < 0.2


def test_flicker_is_removed_in_fast_motion():
    assert wander(track_of(pan(16, speed=30), flicker(16)), flicker(16)) < 0.6


def test_each_side_of_a_dissolve_gets_its_own_light():
    shares = np.clip((np.arange(140) - 60) / 20, 0, 1)
    track = track_of([(1 - s) * window() * cast(0.25) + s * window(seed=1) * cast(-0.15) for s in shares])
    assert recovery_error(track[0], cast(0.25)) < 1.5
    assert recovery_error(track[-1], cast(-0.15)) < 1.5
    assert max_illuminant_change(track) < 3


def test_one_balance_for_each_shot():
    track = track_of(
        pan(10) + pan(10, seed=1), flicker(20) * np.repeat([cast(0), cast(-0.3)], 10, axis=0), mode="shot"
    )
    assert len(np.unique(track.lights, axis=0)) == 2


def test_deflickering_keeps_a_sunset():
    sunset, jitter = cast(np.linspace(0, 0.5, 90)), flicker(90, warmth=0)
    track = track_of(pan(90, speed=1), sunset * jitter, mode="deflicker")
    left = sunset * jitter / track.lights
    assert max_illuminant_change(left) < 0.6
    assert recovery_error(left, sunset).max() < 1.2


def test_per_frame_is_the_method_itself():
    frames = lit(pan(4), flicker(4))
    track = sw.light_track(map(sw.Picture, frames), "gray-edge-1", mode="per-frame", every=6)
    np.testing.assert_allclose(track, [sw.estimate(frame, "gray-edge-1") for frame in frames])


def test_doing_nothing_follows_nothing():
    np.testing.assert_allclose(track_of(pan(5), flicker(5), "none"), 3**-0.5)


def test_estimates_count_by_their_confidence():
    sure, unsure = sw.Illuminant.of(cast(0.2)), sw.Illuminant.of(cast(-0.4), confidence=0)
    track = stabilise(measure_changes(pictures([window()] * 6)), [unsure, sure] * 3)
    assert recovery_error(track, sure).max() < 1e-6


def test_estimates_stop_the_drift_of_a_ten_minute_shot():
    """The measured flicker is off by 12 degrees in the end, as under a camera that never stops moving."""
    count, rng = 18_000, np.random.default_rng(0)
    lights = flicker(count)
    changes = np.zeros(count, CHANGE)
    steps = np.diff(to_chroma(lights), axis=0, prepend=to_chroma(lights[:1]))
    steps[:, 0] += 12 * DEGREE / count
    changes["step"][..., :2] = steps[:, None]
    changes["witnesses"], changes["presence"], changes["gone"], changes["likeness"] = (
        steps[:, None],
        1,
        0.02,
        0.9,
    )
    content = cast(np.repeat(rng.normal(0, 0.04, count // 100), 100))
    estimates = [sw.Illuminant.of(light, "linear-srgb") for light in lights * content]
    track = stabilise(changes.view(np.float32).reshape(count, -1), estimates)
    assert recovery_error(track, lights).max() < 1.5


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from("aabbnkwf"), min_size=1, max_size=8),
    st.sampled_from([1, 5, 90]),
    st.sampled_from(Mode),
)
def test_any_frames_give_a_track_and_a_live_light(kinds, height, mode):
    noise = np.random.default_rng(0).random(window().shape)
    scenes = {
        "a": window(),
        "b": window(seed=1),
        "n": noise,
        "k": 0 * noise,
        "w": 1 + noise,
        "f": 0 * noise + [0.5, 0, 0],
    }
    frames = lit([scenes[kind][:height] for kind in kinds])
    track, live = (
        sw.light_track(map(sw.Picture, frames), "gray-world", mode=mode),
        sw.LiveBalance("gray-world"),
    )
    np.testing.assert_allclose(np.linalg.norm(track, axis=1), np.ones(len(kinds)))
    assert all(live(frame).shape == frame.shape for frame in frames)


@pytest.mark.parametrize(
    ("lights", "removed"), [(cast(0.1), cast(0)), (flicker(20, 0.15), flicker(20, 0.15))]
)
def test_a_hedged_estimate_is_believed_in_full_only_where_the_balance_moves(lights, removed):
    assert recovery_error(track_of(pan(20), lights, doubtful), removed).max() < 1


def test_the_good_part_of_a_clip_stays_exactly_as_it_is():
    track = track_of(pan(40), cast(np.where(TIME < 0.7, 0, 0.3)), doubtful)
    assert np.ptp(track.lights[:28], axis=1).max() == 0
    assert recovery_error(track[-1], cast(0.3)) < 0.3


@pytest.mark.parametrize("mode", [Mode.FOLLOW, Mode.SHOT, Mode.FILE, Mode.DEFLICKER])
def test_a_good_clip_gets_exactly_grey(mode):
    track = track_of(pan(12) + pan(12, seed=1), cast(0.03), doubtful, mode=mode, deflicker_exposure=True)
    assert track.changes_nothing


def test_one_balance_for_a_file():
    track = track_of(pan(10) + pan(10, seed=1), np.repeat([cast(0.1), cast(0.2)], 10, axis=0), mode="file")
    assert len(np.unique(track.lights, axis=0)) == 1
    assert recovery_error(track[0], cast(0.15)) < 1.5


@pytest.mark.parametrize("mode", Mode)
def test_stored_measurements_give_the_very_same_track(mode):
    frames = list(pictures(pan(30) + pan(9, seed=1), flicker(39)))
    estimator = make_estimator("auto")
    stored = stabilise(
        measure_changes(frames), list(map(estimator.measure, frames)), estimator=estimator, mode=mode
    )
    np.testing.assert_array_equal(stored, sw.light_track(frames, mode=mode))


@pytest.mark.parametrize(("shoulder", "adaptation"), [(0, "von-kries"), (4, "camera")])
@pytest.mark.parametrize("kind", ["step", "ramp", "flicker"])
def test_the_change_shows_whether_it_lies_behind_a_tone_curve(kind, shoulder, adaptation):
    scenes = np.array(pan(40)) * CASTS[kind][:, None, None]
    track = track_of(scenes * (1 + shoulder) / (1 + shoulder * scenes))
    assert track.adaptations == (adaptation,)


def test_log_footage_is_followed():
    space = color_space("s-log3")
    scenes = np.array(pan(20)) * flicker(20)[:, None, None] * space.curve.diffuse_white
    frames = [
        sw.Picture(np.rint(65535 * space.curve.encode(scene)).astype(np.uint16), space) for scene in scenes
    ]
    assert wander(sw.light_track(frames, "gray-world"), flicker(20)) < 0.3
