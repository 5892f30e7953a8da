"""The shift of colour that matched points have in common, and what each kind of point says of it."""

from dataclasses import dataclass, field

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.virtual_camera import SHOULDER
from steadywhite.temporal.chroma import DEGREE, EDITOR, OPPONENT

# The witnesses are the four quarters of the frame, and then seven kinds of colour.
QUARTERS, WITNESSES = 4, 11
FEWEST_POINTS = 12
# A point that strays from the rest by this many standard deviations is on another surface.
_STRAY, _STRAY_BRIGHTNESS = 4.0, 0.2
# No model of a change is exact, so a point may also stray by this share of it.
MISFIT = 0.4
# However bright, a surface may change its colour by this much as the view of it changes.
SURFACE_ERROR = 0.06
_DISTINCT, _GREYISH = 4 * DEGREE, 5 * DEGREE
_FULL_WITNESS = 20
# A point that neither follows the rest nor holds still counts this much against a change.
_STRAY_DOUBT = 0.3
_TO_LOG_RGB = np.linalg.inv(OPPONENT).astype(np.float32)
# Brightness tells less of a curve than chroma does, as shading changes it too.
_TELLING = np.array([1, 1, 0.1], np.float32)


@dataclass(frozen=True)
class Shift:
    """What matched points show of a change of light.

    Attributes:
        common: 2 x 3, the shift of log-chroma and log-brightness in both readings.
        witnesses: WITNESSES x 2, the shift of log-chroma among each kind of point.
        presence: For each witness, from 0 (no such points) to 1.
        curve: The `curve_evidence`, where it has been taken.
    """

    common: Floats
    witnesses: Floats
    presence: Floats
    curve: Floats = field(default_factory=lambda: np.zeros(2))


def common_shift(before: Floats, after: Floats, variance: Floats, weights: Floats, quarters: Array) -> Shift:
    """From N points' `both_readings` in two pictures, and the variance of each difference."""
    shifts, middle = after - before, (before[EDITOR] + after[EDITOR]) / 2
    kinds = _kinds(middle, weights)
    # A large surface is still one surface.
    weights = weights / np.sqrt(np.bincount(kinds, weights)[kinds] / weights.sum() + 0.05).astype(np.float32)
    typical = shifts[EDITOR][:, weights >= weights.mean() / 2]
    centre = np.partition(typical, typical.shape[1] // 2, axis=1)[:, typical.shape[1] // 2]
    for _ in range(2):
        follows = closeness(shifts[EDITOR] - centre[:, None], variance, MISFIT * centre)
        say = weights * (follows + 1e-9)
        centre = shifts[EDITOR] @ say / say.sum()
    heard = np.maximum(follows, closeness(shifts[EDITOR], variance, MISFIT * centre))
    terms = (*(shifts[EDITOR, :2] * (weights * heard)), weights * np.maximum(heard, _STRAY_DOUBT), weights)
    sums = np.array(
        [
            [*np.bincount(quarters, term, QUARTERS), *np.bincount(kinds, term, WITNESSES - QUARTERS)]
            for term in terms
        ]
    )
    return Shift(
        shifts @ say / say.sum(),
        (sums[:2] / np.maximum(sums[2], 1e-12)).T,
        np.minimum(sums[3] * np.count_nonzero(weights) / (_FULL_WITNESS * weights.sum()), 1),
    )


def closeness(off: Floats, variance: Floats, slack: Floats | None = None) -> Floats:
    """Tukey's biweight of deviations (..., 3, N): 1 for none, and 0 for a point on another surface."""
    color, brightness = (0.0, 0.0) if slack is None else (float(slack[:2] @ slack[:2]), float(slack[2] ** 2))
    squares, spread = off * off, _STRAY**2 * variance + color
    strays = (squares[..., 0, :] + squares[..., 1, :]) / spread
    strays += squares[..., 2, :] / (_STRAY_BRIGHTNESS**2 + brightness + spread)
    return np.asarray(np.maximum(1 - strays, 0) ** 2)


def _kinds(colors: Floats, weights: Floats) -> Array:
    """Four hues around the usual colour, that colour's dark and light points, and the greys."""
    a, b, level = colors - (colors @ weights / weights.sum())[:, None]
    kinds = np.where(a * a + b * b > _DISTINCT**2, 2 * (a > 0) + (b > 0), 4 + (level > 0))
    return np.where(colors[0] ** 2 + colors[1] ** 2 < _GREYISH**2, 6, kinds)


def curve_evidence(off: Floats, change: Floats, colors: Floats, weights: Floats) -> Floats:
    """A tone curve flattens a change in the highlights. Regress how far the points are `off` on how it would.

    All but the weights are 3 x N, as an editor reads them. It returns two sums, whose ratio is near 1 if the
    change lay behind a tone curve, and otherwise near 0.
    """
    shares = weights / (weights.sum() + 1e-12)
    slopes = 1 - SHOULDER / (1 + SHOULDER) * np.exp(np.minimum(_TO_LOG_RGB @ colors, 0))
    uneven = _TO_LOG_RGB @ change * (slopes / (slopes @ shares + 1e-12)[:, None] - 1)
    expected = OPPONENT.astype(np.float32) @ uneven
    return np.array([_TELLING @ (expected * off) @ shares, _TELLING @ expected**2 @ shares])
