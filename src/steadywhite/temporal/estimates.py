"""Which frames the method is asked about, and how its answers are kept and pooled."""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.temporal.change import as_changes
from steadywhite.temporal.chroma import DEGREE, EDITOR, length
from steadywhite.temporal.motion import MATCHED

# Estimates of neighbouring frames err alike, so one frame in this many says as much as all.
ESTIMATE_EVERY = 6
# The measured light gets no farther than this from where the method last saw it.
_UNWATCHED = 5 * DEGREE
# An estimate this far from the rest counts half.
_OUTLYING = 4 * DEGREE

# The method's bare answer for a frame, NaN where it gave none. `frames` is how many the answer stands for.
ESTIMATE = np.dtype(
    [("rgb", "f8", (3,)), ("confidence", "f8"), ("odds", "f8"), ("uncertainty", "f8"), ("frames", "f8")]
)
NOT_ASKED = (np.nan, np.nan, np.nan, 0.0, np.nan, np.nan, 0.0)


class Schedule:
    """Each frame at the start of a shot, later one in `every`, and any at which much has changed."""

    def __init__(self, every: int = ESTIMATE_EVERY) -> None:
        self.every, self._age, self._waited, self._moved = every, -1, 0, np.zeros(2)

    def is_due(self, row: Floats) -> int:
        """From a meter's row: for how many frames this frame's estimate stands, or 0 if none is needed."""
        change = as_changes(row)[0]
        if np.isnan(change["likeness"]):
            return 0
        is_new = change["likeness"] < MATCHED
        self._age, self._waited = 0 if is_new else self._age + 1, self._waited + 1
        self._moved += change["step"][EDITOR, :2]
        if self._waited < min(self.every, 1 + self._age // 4) and length(self._moved) < _UNWATCHED:
            return 0
        frames, self._waited, self._moved = 1 if is_new else self._waited, 0, np.zeros(2)
        return frames


def row_of(light: Illuminant, frames: float) -> tuple[float, ...]:
    """The numbers of an `ESTIMATE`."""
    extras = (np.nan if value is None else value for value in (light.cast_odds, light.uncertainty))
    return *light.rgb, light.confidence, *extras, frames


def as_estimates(numbers: ArrayLike) -> Array:
    return np.array(numbers, np.float64).reshape(-1).view(ESTIMATE)


def weights_of(estimates: Array) -> Floats:
    return np.asarray(estimates["frames"] * estimates["confidence"])


def pooled_light(rgb: Floats, estimates: Array, weights: Floats, space: ColorSpace) -> Illuminant:
    """A light with the mean confidence, odds and uncertainty of some estimates."""

    def mean(name: str) -> float | None:
        known = ~np.isnan(estimates[name]) & (weights > 0)
        return float(np.average(estimates[name][known], weights=weights[known])) if known.any() else None

    confidence = mean("confidence") or 0.0
    return Illuminant.of(
        rgb, space, confidence=confidence, uncertainty=mean("uncertainty"), cast_odds=mean("odds")
    )


def robust_mean(chroma: Floats, weights: Floats) -> Floats:
    centre = weights @ chroma / weights.sum()
    for _ in range(4):
        say = weights / (1 + (length(chroma - centre) / _OUTLYING) ** 2)
        centre = say @ chroma / say.sum()
    return np.asarray(centre)
