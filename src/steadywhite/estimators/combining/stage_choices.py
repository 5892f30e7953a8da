"""The paper's rule: the best candidate for each segment, weighted by the inverse of its error.

Lights are N x slots x candidates x 3, and stages are N places in `CLASSES`.
"""

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.angles import recovery_error
from steadywhite.geometry.templates import CLASSES


def candidate_errors(lights: Floats, truths: Floats) -> Floats:
    """N x ... x candidates. A candidate with no evidence errs as grey does."""
    answers = np.where(lights.any(axis=-1, keepdims=True), lights, 1.0)
    return recovery_error(answers, truths.reshape(-1, *[1] * (lights.ndim - 2), 3))


def tally(lights: Floats, truths: Floats, stages: Array) -> Floats:
    """Stages x slots x (candidates + 1): each candidate's summed error, then the number of pictures.

    Tallies add and subtract, so leaving pictures out costs only those pictures.
    """
    present = np.expand_dims(lights.any(axis=(2, 3)), 2)
    totals = np.zeros((len(CLASSES), lights.shape[1], lights.shape[2] + 1))
    np.add.at(totals, stages, np.concatenate([candidate_errors(lights, truths) * present, present], axis=2))
    return totals


def choose(totals: Floats) -> Floats:
    """Stages x slots x candidates weights. A stage with no picture takes the best candidate on all stages."""
    totals = totals.copy()
    totals[totals[:, 0, -1] == 0, 0] = totals[:, 0].sum(axis=0)
    counts = totals[..., -1:]
    means = totals[..., :-1] / np.maximum(counts, 1)
    is_best = np.arange(means.shape[2]) == means.argmin(axis=2)[..., None]
    return np.asarray(is_best * (counts > 0) / np.maximum(means, 1e-3))


def combine(lights: Floats, weights: Floats) -> Floats:
    """N x 3, by each picture's own weights. The whole picture counts only if no segment shows anything."""
    weighted = (lights * weights[..., None]).sum(axis=2)
    combined = weighted[:, 1:].sum(axis=1)
    for fallback in (weighted[:, 0], lights[:, 0].sum(axis=1)):
        combined = np.where(combined.any(axis=1, keepdims=True), combined, fallback)
    return np.asarray(combined)
