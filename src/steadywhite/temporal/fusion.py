"""Join the measured change of light, which is precise, to the estimates, which say what the light is."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steadywhite.arrays import Array, Floats
from steadywhite.estimators.caution import believed_share
from steadywhite.temporal.chroma import DEGREE, Basis, length, ramp
from steadywhite.temporal.estimates import pooled_light, robust_mean, weights_of

# A change whose root mean square is below this is too small for the estimates to see, and to veto.
_UNSEEN = 2.5 * DEGREE
# Estimates lean towards grey, so they need show only this share of a change to confirm all of it.
_CONFIRMING = 0.4
# In frames: the pause that ends a change, the most that is judged at once, and the context on each side.
_PAUSE, _LONGEST_CHANGE, _CONTEXT = 12, 120, 36
# In replacements of the whole view: how often the balance is found anew, and how far its evidence reaches.
_RENEWAL, _NEAR_REACH, _FAR_REACH = 2.0, 6.0, 40.0
# The near evidence outranks the far as they come to differ by this much: the camera has gone elsewhere.
_ELSEWHERE = (3.5 * DEGREE, 7 * DEGREE)
_FASTEST_REPLACEMENT = 1 / 60
# A camera's balance that moves by this much is not trusted, unless it passes this near to grey.
_MOVING, _NEAR_GREY = (0.7 * DEGREE, 1.5 * DEGREE), (3 * DEGREE, 5 * DEGREE)
_LEVEL_ESTIMATES, _SAME_LEVEL = 5, 2 * DEGREE
# Odds are those of one photo. A plain cast that lasts through many frames gains this much in log odds.
_PLAIN, _LASTING_FRAMES, _LASTING_ODDS = (4 * DEGREE, 8 * DEGREE), 24, 2.0
# A faint correction is not worth a new encoding, so the believed share is pushed to none or to all.
_DECISIVE = (0.25, 0.5)


@dataclass(frozen=True)
class Evidence:
    """The estimates of a scene that count, their `frames` in it, and their log-chroma in a `basis`."""

    frames: Array
    estimates: Array
    chroma: Floats
    basis: Basis

    @classmethod
    def of(cls, estimates: Array, basis: Basis) -> "Evidence":
        frames = np.flatnonzero(weights_of(estimates) > 0)
        return cls(frames, estimates[frames], basis.chroma(estimates["rgb"][frames]), basis)

    @property
    def weights(self) -> Floats:
        return weights_of(self.estimates)


def after_veto(steps: Floats, evidence: Evidence) -> Floats:
    """The steps of the light, shrunk wherever the estimates stay behind. They can never add a change."""
    steps, moving = steps.copy(), np.flatnonzero(steps.any(axis=1))
    if not moving.size:
        return steps
    left = evidence.chroma - np.cumsum(steps, axis=0)[evidence.frames]
    runs = np.split(moving, 1 + np.flatnonzero(np.diff(moving) > _PAUSE))
    bounds = [
        bound
        for run in runs
        for bound in pairwise(
            np.linspace(run[0], run[-1] + 1, 2 + np.ptp(run) // _LONGEST_CHANGE).astype(int)
        )
    ]
    # Last comes the scene as a whole, lest many small changes add up unseen.
    for start, stop in (*bounds, (0, len(steps))):
        first, last = np.searchsorted(evidence.frames, (start - _CONTEXT, stop + _CONTEXT))
        if last - first < 2:
            continue
        path = np.cumsum(np.concatenate([np.zeros((1, 2)), steps[start:stop]]), axis=0)
        moved = path[np.clip(evidence.frames[first:last] + 1 - start, 0, stop - start)]
        centred = moved - moved.mean(axis=0)
        if (power := (centred**2).sum() / len(moved)) > _UNSEEN**2:
            followed = 1 + (centred * left[first:last]).sum() / len(moved) / power
            kept = np.clip(followed / _CONFIRMING + (_UNSEEN**2 / power) ** 2, 0, 1)
            steps[start:stop] *= kept
            left[first:last] += (1 - kept) * moved
            left[last:] += (1 - kept) * path[-1]
    return steps


def offsets(path: Floats, gone: Floats, evidence: Evidence, caution: str) -> Floats:
    """What to add to the measured `path` in each frame to get the light.

    It is one value until the view has been replaced several times over, and then glides slowly.
    """
    travelled = np.cumsum(np.minimum(gone, _FASTEST_REPLACEMENT))
    at, weights = travelled[evidence.frames], evidence.weights
    if np.ptp(at) < 2 * _RENEWAL:
        return np.broadcast_to(_offset(path, evidence, weights, caution), path.shape)

    def around(knot: float, reach: float) -> Floats:
        part = slice(*np.searchsorted(at, (knot - reach, knot + reach)))
        nearby = Evidence(
            evidence.frames[part], evidence.estimates[part], evidence.chroma[part], evidence.basis
        )
        return _offset(path, nearby, weights[part] * (1.001 - np.abs(at[part] - knot) / reach), caution)

    # Each knot lies on an estimate, so none is without evidence.
    places = np.linspace(at[0] + _RENEWAL, at[-1] - _RENEWAL, int(np.ptp(at) / _RENEWAL) - 1)
    knots = np.unique(at[np.searchsorted(at, places)])
    near, far = (np.array([around(knot, reach) for knot in knots]) for reach in (_NEAR_REACH, _FAR_REACH))
    values = far + ramp(length(near - far), *_ELSEWHERE)[:, None] * (near - far)
    return np.stack([np.interp(travelled, knots, axis) for axis in np.transpose(values)], axis=-1)


def fading(gone: Floats) -> float:
    """The share of its weight that an estimate keeps while so much of the view is replaced."""
    return float(np.exp(-2 * np.minimum(gone, _FASTEST_REPLACEMENT).sum() / _FAR_REACH))


def _offset(path: Floats, evidence: Evidence, weights: Floats, caution: str) -> Floats:
    """Caution is shown where the light comes nearest to grey: there the picture may be right as it is."""
    seen, basis = path[evidence.frames], evidence.basis
    offset = robust_mean(evidence.chroma - seen, weights)
    levels = sliding_window_view(seen, min(_LEVEL_ESTIMATES, len(seen)), axis=0).mean(axis=-1)
    level = levels[np.argmin(length(levels + offset))]
    there = weights / (1 + (length(seen - level) / _SAME_LEVEL) ** 4)
    light = pooled_light(basis.light(level + offset), evidence.estimates, there, basis.space)
    if light.cast_odds is None:
        return offset
    size = length(level + offset)
    lasting = ramp(evidence.estimates["frames"].sum(), 1, _LASTING_FRAMES) * ramp(size, *_PLAIN)
    light = replace(light, cast_odds=light.cast_odds + _LASTING_ODDS * float(lasting))
    share = ramp(believed_share(light, caution), *_DECISIVE)
    spread = np.sqrt(weights @ length(seen - weights @ seen / weights.sum()) ** 2 / weights.sum())
    distrust = ramp(spread, *_MOVING) * ramp(size, *_NEAR_GREY)
    return np.asarray(max(share, distrust) * (level + offset) - level)
