import numpy as np
import pytest
from footage import cast, flicker, lit, pan, pictures, wander, window
from hypothesis import given, settings
from hypothesis import strategies as st
from steadywhite.estimators.hedged import hedged

import steadywhite as sw
from steadywhite.choices import Mode
from steadywhite.color.angles import recovery_error
from steadywhite.temporal.change import Change, measure_changes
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
    for mode in Mode:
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
    assert wander(track) < 0.2


def test_flicker_is_removed_in_fast_motion():
    assert wander(track_of(pan(16, speed=30), flicker(16)), flicker(16)) < 0.6


def test_each_side_of_a_dissolve_gets_its_own_light():
    shares = np.clip((np.arange(140) - 60) / 20, 0, 1)
    track = track_of([(1 - s) * window() * cast(0.25) + s * window(seed=1) * cast(-0.15) for s in shares])
    assert recovery_error(track[0], cast(0.25)) < 1.5
    assert recovery_error(track[-1], cast(-0.15)) < 1.5
    assert max_illuminant_change(track) < 3


def test_one_balance_for_each_shot():
    track = track_of(pan(10) + pan(10, seed=1), flicker(20), mode="shot")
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
    """The measured change is off by 12 degrees in the end, as under a camera that never stops moving."""
    count, rng = 18_000, np.random.default_rng(0)
    changes = np.array([Change(2.5e-5 * frame, 0, 5e-7, 0.02, 0.9) for frame in range(count)])
    content = np.repeat(rng.normal(0, 0.04, count // 100), 100)
    track = stabilise(changes, [sw.Illuminant.of(light) for light in cast(content)])
    assert recovery_error(track, [1, 1, 1]).max() < 1.5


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


@pytest.mark.parametrize(("lights", "removed"), [(cast(0.1), cast(0)), (flicker(20, 0.1), flicker(20, 0.1))])
def test_a_hedged_estimate_is_believed_in_full_only_where_the_balance_moves(lights, removed):
    def cautious(picture):
        return hedged(sw.Illuminant.of([1, 1, 1]), sw.estimate(picture.pixels, "gray-world"))

    assert recovery_error(track_of(pan(20), lights, cautious), removed).max() < 1
