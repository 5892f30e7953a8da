"""The usual summary of angular errors, how sure it is, and whether two methods differ."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats

STATISTICS = ("mean", "median", "trimean", "best25", "worst25", "p95")
RESAMPLES = 1000
_DRAWS_AT_ONCE = 250_000


def summarize(errors: ArrayLike) -> dict[str, float]:
    """The best and worst 25% are the means of the lowest and highest quarter. NaN is left out.

    >>> summarize([1, 2, 3, 10])
    {'mean': 4.0, 'median': 2.5, 'trimean': 2.875, 'best25': 1.0, 'worst25': 10.0, 'p95': 8.95}
    """
    values = np.asarray(errors, dtype=np.float64)
    ordered = np.sort(values[~np.isnan(values)])
    if not ordered.size:
        return dict.fromkeys(STATISTICS, np.nan)
    return dict(
        zip(STATISTICS, _of_runs(ordered, np.array([ordered.size]))[0].round(12).tolist(), strict=True)
    )


def _of_runs(values: Floats, lengths: Array) -> Floats:
    """The statistics of each of the sorted runs that lie end to end in `values`."""
    starts, quarters = np.cumsum(lengths) - lengths, np.maximum(1, lengths // 4)
    places = np.outer([0.25, 0.5, 0.75, 0.95], lengths - 1)
    below, above = (values[starts + whole(places).astype(int)] for whole in (np.floor, np.ceil))
    lower, median, upper, p95 = below + (above - below) * (places % 1)
    # Every second sum is of what lies between two quarters.
    best = np.add.reduceat(np.append(values, 0), np.c_[starts, starts + quarters].ravel())[::2] / quarters
    worst = np.add.reduceat(values, np.c_[starts, starts + lengths - quarters].ravel())[1::2] / quarters
    mean = np.add.reduceat(values, starts) / lengths
    return np.stack([mean, median, (lower + 2 * median + upper) / 4, best, worst, p95], axis=1)


def bootstrap(errors: Floats, units: Array) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of `summarize`, from a fixed seed.

    `units` numbers the independent thing that each error belongs to: the frames of a sequence are drawn
    together, or the intervals would be too narrow.
    """
    kept = np.flatnonzero(~np.isnan(errors))
    kept = kept[np.argsort(errors[kept], kind="stable")]
    ordered, (distinct, unit_of) = errors[kept], np.unique(units[kept], return_inverse=True)
    count, rng, found = len(distinct), np.random.default_rng(0), []
    if count < 2:
        return dict.fromkeys(STATISTICS, (np.nan, np.nan))
    block = max(1, _DRAWS_AT_ONCE // len(ordered))
    for start in range(0, RESAMPLES, block):
        rows = min(block, RESAMPLES - start)
        draws = rng.integers(count, size=(rows, count), dtype=np.int32)
        if count == len(ordered):
            found.append(_of_runs(ordered[np.sort(draws)].ravel(), np.full(rows, count)))
            continue
        tallies = np.bincount((draws + count * np.arange(rows)[:, None]).ravel(), minlength=draws.size)
        copies = tallies.reshape(draws.shape)[:, unit_of]
        found.append(_of_runs(np.tile(ordered, rows).repeat(copies.ravel()), copies.sum(axis=1)))
    low, high = np.percentile(np.concatenate(found), (2.5, 97.5), axis=0).tolist()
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


def wilcoxon_tests(errors: Mapping[str, Floats]) -> list[dict[str, str | float]]:
    """Two-sided signed-rank tests on every pair of methods, with Holm's correction for their number."""
    from scipy.stats import rankdata, wilcoxon

    pairs, p_values = [], []
    for first, second in combinations(errors, 2):
        differences = errors[first] - errors[second]
        differences = differences[np.abs(differences) > 1e-9]
        second_is_better = rankdata(np.abs(differences)) @ np.sign(differences) > 0
        pairs.append((second, first) if second_is_better else (first, second))
        p_values.append(float(wilcoxon(differences).pvalue) if differences.size else 1.0)
    order, corrected = np.argsort(p_values), np.empty(len(pairs))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(pairs), 0, -1)).clip(max=1)
    return [
        {"better": better, "worse": worse, "p": p, "p_holm": holm}
        for (better, worse), p, holm in zip(pairs, p_values, corrected.tolist(), strict=True)
    ]
