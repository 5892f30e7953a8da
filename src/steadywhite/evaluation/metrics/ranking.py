"""Pareto fronts and Borda ranks: section 6 of Buzzelli and Erba. Lower is better throughout."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from steadywhite.errors import UsageError, unknown_name
from steadywhite.evaluation.metrics.statistics import known_mean

# The columns of the summary that each criterion averages, over all data sets.
CRITERIA = {
    "temporal": ("mic", "std"),
    "spatial": ("spatial_std",),
    "error": ("recovery", "reproduction", "spatial_recovery", "spatial_reproduction", "angular"),
    "time": ("milliseconds",),
}
PAPER_WEIGHTS = {"temporal": 1.0, "spatial": 1.0, "error": 1.0, "time": 0.0}


@dataclass(frozen=True)
class Standing:
    """A method's value and rank in each criterion that was measured, and its rank overall."""

    method: str
    values: dict[str, float]
    ranks: dict[str, int]
    rank: int


def pareto_front(points: Mapping[str, Sequence[float]]) -> list[str]:
    """The names that no other beats in one measure without losing in another, by the first measure."""
    known = {name: tuple(point) for name, point in points.items() if not any(map(math.isnan, point))}

    def beaten(point: tuple[float, ...]) -> bool:
        return any(other != point and all(map(float.__le__, other, point)) for other in known.values())

    known = {name: tuple(map(float, point)) for name, point in known.items()}
    return sorted((name for name, point in known.items() if not beaten(point)), key=known.__getitem__)


def ranks(values: Mapping[str, float], decimals: int = 2) -> dict[str, int]:
    """Values that print alike share the lower rank.

    >>> ranks({"a": 0.371, "b": 0.369, "c": 0.28, "d": 0.39})
    {'a': 2, 'b': 2, 'c': 1, 'd': 4}
    """
    printed = {name: round(value, decimals) for name, value in values.items()}
    return {name: 1 + sum(other < value for other in printed.values()) for name, value in printed.items()}


def checked_weights(weights: Mapping[str, float] | None) -> dict[str, float]:
    for name, weight in (weights or {}).items():
        if name not in CRITERIA:
            raise unknown_name("criterion", name, CRITERIA)
        if not 0 <= weight < math.inf:
            raise UsageError(f"a weight is 0 or more; got {name}={weight}")
    merged = {**PAPER_WEIGHTS, **(weights or {})}
    if not any(merged.values()):
        raise UsageError("at least one weight must be above 0")
    return merged


def criterion_values(summary: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """Each method's mean in each criterion. A method must have every measure that any other has."""
    methods = list(dict.fromkeys(row["method"] for row in summary))
    values: dict[str, dict[str, float]] = {}
    for criterion, columns in CRITERIA.items():
        measured = {
            method: [row[c] for row in summary if row["method"] == method for c in columns if _has(row, c)]
            for method in methods
        }
        if most := max(map(len, measured.values()), default=0):
            values[criterion] = {m: known_mean(found) for m, found in measured.items() if len(found) == most}
    return values


def _has(row: Mapping[str, Any], column: str) -> bool:
    return row.get(column) is not None and not math.isnan(row[column])


def borda(
    values: Mapping[str, Mapping[str, float]],
    weights: Mapping[str, float] | None = None,
    mostly_failed: Container[str] = (),
) -> list[Standing]:
    """Rank in each criterion, average the ranks by weight, and rank again. The best comes first.

    Failing is steady and quick, so a method that `mostly_failed` is last in every criterion but the error.
    """
    shares = checked_weights(weights)
    counted = [criterion for criterion in values if shares[criterion]]
    methods = [m for m in values[counted[0]] if all(m in values[c] for c in counted)] if counted else []
    places = {
        c: ranks(
            {m: math.inf if m in mostly_failed and c != "error" else found[m] for m in methods if m in found}
        )
        for c, found in values.items()
    }
    total = sum(shares[criterion] for criterion in counted)
    overall = ranks({m: sum(shares[c] * places[c][m] for c in counted) / total for m in methods}, decimals=9)
    return [
        Standing(
            method,
            {criterion: found[method] for criterion, found in values.items() if method in found},
            {criterion: found[method] for criterion, found in places.items() if method in found},
            overall[method],
        )
        for method in sorted(methods, key=overall.__getitem__)
    ]
