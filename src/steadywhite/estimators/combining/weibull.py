"""Weibull parameters of a picture's edges, as Gijsenij and Gevers compute them (IEEE TPAMI 33, 2011)."""

import math

import numpy as np

from steadywhite._kernels.compile import kernel
from steadywhite.arrays import Array, Floats
from steadywhite.estimators.combining.candidates import SMALLEST_SIGMA
from steadywhite.pixels.filters import gaussian_taps, response
from steadywhite.pixels.picture import Picture

_SCALES = (1, 2, 3, 5)
_OPPONENT = (np.array([[1, -1, 0], [1, 1, -2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])).astype(np.float32)
COUNT = 2 * len(_OPPONENT) * len(_SCALES)
_BINS = 1001
_LEAST_SHAPE, _GREATEST_SHAPE = 0.02, 20.0
_STEPS = 40


def weibull_features(picture: Picture, zoom: float = 1.0) -> Floats:
    """Beta and gamma of three opponent mixes of the gradient magnitudes, at four scales times `zoom`."""
    features = np.zeros((len(_SCALES), len(_OPPONENT), 2))
    for row, scale in zip(features, _SCALES, strict=True):
        edges = response(picture.filled, gaussian_taps(max(scale * zoom, SMALLEST_SIGMA)), 1)
        for pair, values in zip(row, _OPPONENT @ edges.reshape(-1, 3).T, strict=True):
            pair[:] = _fit(values, picture.valid.ravel())
    return features.ravel()


@kernel
def _fit(values: Array, valid: Array) -> tuple[float, float]:
    """The likeliest beta and gamma of a density proportional to exp(-|z / beta|^gamma / gamma)."""
    low, high, counts = float(values.min()), float(values.max()), np.zeros(_BINS)
    if not 1e-12 < high - low < 1e30 or not valid.any():
        return 0.0, 0.0
    width = (high - low) / _BINS
    for i in range(values.size):
        counts[min(max(int((values[i] - low) / width), 0), _BINS - 1)] += valid[i]
    filled = np.flatnonzero(counts)
    shares, logs = counts[filled] / counts.sum(), np.log(np.abs(low + (filled + 0.5) * width) + 1e-30)
    # The secant method on the logarithm, kept within a bracket.
    below, above = math.log(_LEAST_SHAPE), math.log(_GREATEST_SHAPE)
    last, here, last_slope = 0.0, -0.5, _slope(1.0, shares, logs)
    for _ in range(_STEPS):
        slope = _slope(math.exp(here), shares, logs)
        below, above = (here, above) if slope > 0 else (below, here)
        following = here - slope * (here - last) / (slope - last_slope) if slope != last_slope else here
        last, last_slope, here = (
            here,
            slope,
            following if below <= following <= above else (below + above) / 2,
        )
        if abs(here - last) < 1e-6:
            break
    gamma = math.exp(here)
    return (shares * np.exp(gamma * logs)).sum() ** (1 / gamma), gamma


@kernel
def _slope(gamma: float, shares: Array, logs: Array) -> float:
    """In proportion to the likelihood's derivative."""
    powers = shares * np.exp(gamma * logs)
    entropy = gamma * (powers * logs).sum() / powers.sum() - math.log(powers.sum())
    digamma = (math.lgamma(1 / gamma + 1e-4) - math.lgamma(1 / gamma - 1e-4)) / 2e-4
    return float(1 + (math.log(gamma) + digamma - entropy) / gamma)
