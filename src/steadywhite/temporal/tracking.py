"""From a sequence of pictures to its light track, for any estimator."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.choices import Caution, Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.caution import believed
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import Change, ChangeMeter
from steadywhite.temporal.chroma import to_chroma, to_light
from steadywhite.temporal.cuts import shot_starts, without_flashes
from steadywhite.temporal.fusion import flicker, follow_light, held_still
from steadywhite.temporal.motion import MATCHED
from steadywhite.temporal.stability import standard_distance
from steadywhite.temporal.track import LightTrack

# Estimates of neighbouring frames err alike, so one frame in this many says as much as all.
ESTIMATE_EVERY = 6
# Deflickering keeps what is slower than about six times this many frames.
_DEFLICKER_SPREAD = 15.0
# The STD, in degrees, up to which a shot counts as steady, and from which as moving.
_STEADY_AND_MOVING = (0.6, 1.5)
_NOT_ASKED = (np.nan, np.nan, np.nan, 0.0, 0.0, np.nan, np.nan, np.nan)


class Schedule:
    """Which frames the method is asked about: one in `every`, and each that matches none before it."""

    def __init__(self, every: int) -> None:
        self.every, self._wait = every, 0

    def is_due(self, change: Change) -> bool:
        self._wait -= 1
        if change.blank or (self._wait > 0 and change.likeness >= MATCHED):
            return False
        self._wait = self.every
        return True


def light_track(
    pictures: Iterable[Picture],
    method: str | Method = "auto",
    *,
    mode: str = Mode.FOLLOW,
    caution: str = Caution.NORMAL,
    every: int = ESTIMATE_EVERY,
    deflicker_exposure: bool = False,
    all_estimates: bool = False,
) -> LightTrack:
    """The light of each picture. They are read once, in order, and none is kept.

    Args:
        mode: "follow" the light, one balance for each "shot", "deflicker" only, or "per-frame" estimates.
        every: Use the method's estimate of one frame in this many, unless the mode is "per-frame".
        all_estimates: Ask about the other frames too, only to fill `LightTrack.estimates`.
    """
    estimator, mode = make_estimator(method), Mode.of(mode)
    meter, schedule = ChangeMeter(), Schedule(every)
    changes, estimates, space = array("d"), array("d"), None
    for picture in pictures:
        if space is None:
            space, mode = picture.space, mode_for(estimator, picture.space, mode)
        change = meter(picture)
        changes.extend(change)
        due = schedule.is_due(change) and (mode != Mode.DEFLICKER or space.domain == "camera")
        if due or all_estimates or mode == Mode.PER_FRAME:
            light = estimator.measure(picture).in_space(space)
            estimates.extend(_row(light, every * due, caution))
        else:
            estimates.extend(_NOT_ASKED)
    if space is None:
        raise UsageError("a light track needs at least one frame")
    return _track(
        np.reshape(changes, (-1, len(Change._fields))),
        np.reshape(estimates, (-1, len(_NOT_ASKED))),
        space,
        mode,
    )


def stabilise(
    changes: Floats,
    estimates: Sequence[Illuminant],
    *,
    estimator: Estimator | None = None,
    mode: str = Mode.FOLLOW,
    caution: str = Caution.NORMAL,
) -> LightTrack:
    """The track from `measure_changes` and an estimate for each frame: many methods can share the former."""
    if len(changes) != len(estimates) or not estimates:
        raise UsageError(f"give one estimate for each frame; got {len(estimates)} for {len(changes)} frames")
    schedule, space = Schedule(ESTIMATE_EVERY), estimates[0].space
    due = [ESTIMATE_EVERY * schedule.is_due(Change(*change)) for change in changes]
    rows = np.array([_row(light, frames, caution) for light, frames in zip(estimates, due, strict=True)])
    return _track(
        changes, rows, space, mode_for(estimator, space, Mode.of(mode)) if estimator else Mode.of(mode)
    )


def mode_for(estimator: Estimator, space: ColorSpace, mode: Mode) -> Mode:
    """A method that asks for no change is taken at its word, and no change of light is followed."""
    return Mode.PER_FRAME if estimator.asks_no_change(space) and mode != Mode.DEFLICKER else mode


def _row(light: Illuminant, frames: int, caution: str) -> tuple[float, ...]:
    """`frames` is how many the estimate stands for."""
    return *believed(light, caution).rgb, light.confidence, frames, *light.rgb


def _track(changes: Floats, estimates: Floats, space: ColorSpace, mode: Mode) -> LightTrack:
    starts, lights, confidence = tuple(shot_starts(changes)), estimates[:, :3], estimates[:, 3]
    if mode != Mode.PER_FRAME:
        changes, chroma, confidence = without_flashes(changes), np.empty((len(changes), 2)), confidence.copy()
        for shot in (slice(*ends) for ends in pairwise((*starts, len(changes)))):
            chroma[shot], confidence[shot] = _shot(changes[shot], estimates[shot], space, mode)
        lights = to_light(chroma)
    return LightTrack(lights, space, starts, confidence, estimates[:, :3])


def _shot(changes: Floats, estimates: Floats, space: ColorSpace, mode: Mode) -> tuple[Floats, float]:
    """The log-chroma of each frame, and the confidence in the whole."""
    measured, (drift, noise, likeness) = changes[:, :2], changes[:, 2:5].T
    jitter = flicker(held_still(measured, noise), _DEFLICKER_SPREAD) if mode == Mode.DEFLICKER else 0.0
    if mode == Mode.DEFLICKER and space.domain == "rendered":
        return np.asarray(jitter), 1.0
    frames = np.where(np.isnan(likeness), 0, estimates[:, 4])
    weights = frames * estimates[:, 3]
    if not weights.any():
        return np.zeros(2), 0.0
    cautious, full = (np.nan_to_num(to_chroma(lights)) for lights in (estimates[:, :3], estimates[:, 5:]))
    chroma = follow_light(measured, drift, noise, full, weights)
    chroma -= _held_back(chroma, cautious, full, weights)
    # Camera data has no balance of its own for deflickering to keep, so it gets the shot's.
    return chroma if mode == Mode.FOLLOW else np.median(chroma, axis=0) + jitter, weights.sum() / frames.sum()


def _held_back(chroma: Floats, cautious: Floats, full: Floats, weights: Floats) -> Floats:
    """The part of a shot's cast to leave, where the method thinks that its frames are right as they are.

    A balance that visibly moves cannot be right throughout, so then nothing is left.
    """
    moving = np.interp(standard_distance(to_light(chroma)), _STEADY_AND_MOVING, (0, 1))
    return np.asarray((1 - moving) * np.average(full - cautious, axis=0, weights=weights))
