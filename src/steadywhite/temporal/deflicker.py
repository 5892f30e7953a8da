"""Tell flicker from the slow change that is to stay, such as a sunset or a fade."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steadywhite.arrays import Floats

_SPREADS = (3.0, 6.0, 12.0, 24.0, 48.0, 96.0)
_MEDIAN_REACH = 4
# In log-brightness: flicker whose peaks stay below this is not worth a change. None is above one stop.
_FAINTEST, _STRONGEST = 0.025, np.log(2)
# A jump that lasts, and is this many times the flicker, is a lamp or a new setting and stays.
_LASTING_JUMP, _LEAST_JUMP = 5.0, 0.1


def flicker(values: Floats, spread: float) -> Floats:
    """What is left after a local straight-line fit, with Gaussian weights of `spread` frames."""
    reach = min(round(3 * spread), len(values) - 1)
    if reach == 0:
        return np.zeros_like(values)
    steps = np.arange(-reach, reach + 1.0)
    bell = np.exp(-0.5 * (steps / spread) ** 2)

    def moment(series: Floats, power: int) -> Floats:
        return np.correlate(np.pad(series, reach), bell * steps**power, "valid")

    s0, s1, s2 = (moment(np.ones(len(values)), power) for power in range(3))
    return np.asarray(values - (s2 * moment(values, 0) - s1 * moment(values, 1)) / (s0 * s2 - s1**2))


def exposure_flicker(brightness: Floats) -> Floats:
    """The flicker in one shot's log-brightness. Brightness that only rises or only falls has none."""
    median = np.median(
        sliding_window_view(np.pad(brightness, _MEDIAN_REACH, "edge"), 2 * _MEDIAN_REACH + 1), axis=1
    )
    jitter = brightness - median
    if (peak := np.abs(jitter).max()) < _FAINTEST:
        return np.zeros_like(brightness)
    deviation = float(np.sqrt(np.mean(jitter**2)))
    least = max(_LASTING_JUMP * deviation, _LEAST_JUMP)
    jumps = 1 + np.flatnonzero((np.abs(np.diff(brightness)) > least) & (np.abs(np.diff(median)) > least / 2))
    parts = [_smoothest_fit(brightness[a:b], deviation) for a, b in pairwise((0, *jumps, len(brightness)))]
    bound = min(2 * peak, _STRONGEST)
    return np.asarray(np.clip(np.concatenate(parts), -bound, bound))


def _smoothest_fit(brightness: Floats, deviation: float) -> Floats:
    """What is left by the trend that bends no more than it must: Mallows' Cp, with twice the penalty."""
    fits = [flicker(brightness, spread) for spread in _SPREADS]
    freedoms = len(brightness) / (np.sqrt(2 * np.pi) * np.array(_SPREADS))
    return fits[int(np.argmin([fit @ fit for fit in fits] + 4 * deviation**2 * freedoms))]
