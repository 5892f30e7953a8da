"""The usual summary of angular errors, how sure it is, and whether two methods differ."""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats

STATISTICS = ("mean", "median", "trimean", "best25", "worst25", "p95")
RESAMPLES = 1000


def summarize(errors: ArrayLike) -> dict[str, float]:
    """The best and worst 25% are the means of the lowest and highest quarter. NaN is left out.

    >>> summarize([1, 2, 3, 10])
    {'mean': 4.0, 'median': 2.5, 'trimean': 2.875, 'best25': 1.0, 'worst25': 10.0, 'p95': 8.95}
    """
    values = np.asarray(errors, dtype=np.float64)
    ordered = np.sort(values[~np.isnan(values)])
    figures = _of_sorted(ordered) if ordered.size else np.full(len(STATISTICS), np.nan)
    return dict(zip(STATISTICS, figures.round(12).tolist(), strict=True))


def _of_sorted(values: Floats) -> Floats:
    lower, median, upper, p95 = (_quantile(values, share) for share in (0.25, 0.5, 0.75, 0.95))
    quarter, trimean = max(1, len(values) // 4), (lower + 2 * median + upper) / 4
    best, worst = values[:quarter].sum() / quarter, values[-quarter:].sum() / quarter
    return np.array([values.sum() / len(values), median, trimean, best, worst, p95])


def _quantile(ordered: Floats, share: float) -> float:
    """As `np.quantile`, which on sorted values would take most of the bootstrap's time."""
    place = share * (len(ordered) - 1)
    below, above = ordered.item(math.floor(place)), ordered.item(math.ceil(place))
    return float(below + (above - below) * (place % 1))


def bootstrap(
    errors: Floats, units: Array, reference: Floats | None = None
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of `summarize`, from a fixed seed.

    `units` numbers the independent thing that each error belongs to: the frames of a sequence are drawn
    together, or the intervals would be too narrow. With a `reference`, another method's errors on the same
    images, the intervals are those of the difference from it, and both methods get the same draws.
    """
    kept = ~np.isnan(errors)
    distinct, unit_of = np.unique(units[kept], return_inverse=True)
    if (count := len(distinct)) < 2:
        return dict.fromkeys(STATISTICS, (np.nan, np.nan))

    def resampled(values: Floats) -> Floats:
        order, rng = np.argsort(values), np.random.default_rng(0)
        ordered, owners = values[order], unit_of[order]
        copies = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
        return np.array([_of_sorted(ordered.repeat(drawn[owners])) for drawn in copies])

    found = resampled(errors[kept]) - (0 if reference is None else resampled(reference[kept]))
    low, high = np.percentile(found, (2.5, 97.5), axis=0).tolist()
    return dict(zip(STATISTICS, zip(low, high, strict=True), strict=True))


def unit_means(values: Floats, units: Array) -> Floats:
    """The mean for each of the units 0, 1, 2...; NaN for one that has no value."""
    known, size = ~np.isnan(values), int(units.max(initial=-1)) + 1
    counts = np.bincount(units[known], minlength=size)
    return np.asarray(np.bincount(units[known], values[known], size) / np.where(counts, counts, np.nan))


def known_mean(values: ArrayLike) -> float:
    """The mean of what is not NaN; NaN if nothing is left."""
    array = np.asarray(values, dtype=np.float64)
    known = array[~np.isnan(array)]
    return float(known.mean()) if known.size else np.nan


def wilcoxon_tests(
    errors: Mapping[str, Floats], pairs: Iterable[tuple[str, str]] | None = None
) -> list[dict[str, Any]]:
    """Two-sided signed-rank tests on these pairs of methods or on all, with Holm's correction."""
    from scipy.stats import rankdata, wilcoxon

    tests: list[dict[str, Any]] = []
    for first, second in combinations(errors, 2) if pairs is None else pairs:
        differences = errors[first] - errors[second]
        differences = differences[np.abs(differences) > 1e-9]
        second_is_better = rankdata(np.abs(differences)) @ np.sign(differences) > 0
        better, worse = (second, first) if second_is_better else (first, second)
        p = float(wilcoxon(differences).pvalue) if differences.size else 1.0
        tests.append({"better": better, "worse": worse, "p": p})
    corrected = 0.0
    for place, test in enumerate(sorted(tests, key=lambda test: test["p"])):
        test["p_holm"] = corrected = min(1.0, max(corrected, test["p"] * (len(tests) - place)))
    return tests
