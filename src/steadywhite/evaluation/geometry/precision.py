"""How well scores rank the stages."""

from collections.abc import Sequence

import numpy as np

from steadywhite.arrays import Floats, Mask
from steadywhite.geometry.templates import COMMON_STAGES, STAGES


def average_precision(scores: Floats, relevant: Mask) -> float:
    """The mean of the precisions at the relevant items' scores; NaN if there are none.

    >>> round(average_precision(np.array([0.9, 0.8, 0.1]), np.array([True, False, True])), 3)
    0.833
    """
    if not relevant.any():
        return float("nan")
    hits = np.sort(-scores[relevant])
    found, ranked = (np.searchsorted(among, hits, side="right") for among in (hits, np.sort(-scores)))
    return float((found / ranked).mean())


def precisions(scores: Floats, stages: Sequence[str]) -> dict[str, float]:
    """Of each stage that occurs, from N x classes scores. Pictures of no stage count against all."""
    truth = np.array(stages)
    return {
        name: average_precision(scores[:, i], truth == name) for i, name in enumerate(STAGES) if name in truth
    }


def mean_precisions(each: dict[str, float]) -> dict[str, float]:
    groups = {
        "MAP": list(each.values()),
        "MAP of common stages": [each[s] for s in COMMON_STAGES if s in each],
    }
    return {name: float(np.mean(values)) for name, values in groups.items() if values}
