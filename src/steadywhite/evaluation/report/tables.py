"""Tables 1 to 5 of Buzzelli and Erba for any data set, and the usual statistics of errors."""

import math
from collections.abc import Mapping
from dataclasses import replace

from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.metrics.statistics import RESAMPLES, STATISTICS
from steadywhite.evaluation.report.blocks import Cell, Noted, Table
from steadywhite.evaluation.results import Evaluation

_ERROR_TITLES = {"recovery": "Recovery", "reproduction": "Reproduction"}
_TEMPORAL_TITLES = {"mic": "MIC", "std": "STD", **_ERROR_TITLES}
_STATISTIC_TITLES = ("Mean", "Median", "Trimean", "Best 25%", "Worst 25%", "95th percentile")
_SIGNIFICANT = 0.05


def _by_method(scores: Scores, caption: str, columns: Mapping[str, Mapping[str, Cell]]) -> Table:
    """A column that holds nothing is left out."""
    kept, rows = {title: cells for title, cells in columns.items() if cells}, []
    complete = max(row["images"] for row in scores.summary)
    for row in scores.summary:
        notes = ["trained on the test set"] * row["trained_on_test_set"]
        notes += [f"only {row['images']} of {complete} images"] * (row["images"] < complete)
        name = Noted(row["method"], "; ".join(notes))
        rows.append([name, *(cells.get(row["method"]) for cells in kept.values())])
    return Table(caption, ["Method", *kept], rows, lowest=list(kept))


def headline(scores: Scores) -> Table:
    titles = {**_ERROR_TITLES, "mic": "MIC", "std": "STD", "tracked_mic": "MIC, tracked"}
    titles |= {"tracked_std": "STD, tracked", "spatial_std": "Spatial STD", "milliseconds": "ms per image"}
    caption = f"{scores.name}: means over {len(scores.frames):,} images"
    caption += f", within and then across sequences ({scores.selection})." if scores.shots else "."
    return _by_method(scores, caption, {title: scores.column(name) for name, title in titles.items()})


def errors(scores: Scores, error: str) -> Table:
    def cells(statistic: str) -> dict[str, Cell]:
        found: dict[str, Cell] = {}
        for method, value in scores.column(f"{error}_{statistic}").items():
            low, high = scores.intervals[method][error][statistic]
            found[method] = Noted(value, "" if math.isnan(low) else f"{low:.2f}\N{EN DASH}{high:.2f}")
        return found

    drawn = "sequences" if scores.shots else "images"
    caption = (
        f"{_ERROR_TITLES[error]} error of all images, with 95% intervals from {RESAMPLES} draws of {drawn}."
    )
    return _by_method(scores, caption, dict(zip(_STATISTIC_TITLES, map(cells, STATISTICS), strict=True)))


def temporal(scores: Scores) -> Table:
    columns = {title: scores.column(name) for name, title in _TEMPORAL_TITLES.items()}
    columns |= {f"{title}, tracked": scores.column(f"tracked_{n}") for n, title in _TEMPORAL_TITLES.items()}
    return _by_method(
        scores, "Means within and then across sequences (Tables 1 and 2 of the paper).", columns
    )


def spatial(scores: Scores) -> Table:
    figures = {method: scores.spatial(method) for method in scores.column("spatial_std")}
    columns = {f"STD {scale}%": {m: found[scale]["std"] for m, found in figures.items()} for scale in SCALES}
    columns |= {f"{title} 90%": scores.column(f"spatial_{name}") for name, title in _ERROR_TITLES.items()}
    caption = "The spread and error of five windows, by their side (Tables 3 and 4 of the paper)."
    return _by_method(scores, caption, columns)


def spatial_errors(scores: Scores, error: str) -> Table:
    figures = {method: scores.spatial(method) for method in scores.column("spatial_std")}
    columns = {f"{scale}%": {m: found[scale][error] for m, found in figures.items()} for scale in SCALES}
    caption = f"{_ERROR_TITLES[error]} error of the windows, by their side."
    return replace(_by_method(scores, caption, columns), folded=True)


def cameras(scores: Scores) -> Table:
    means = scores.by_camera()
    columns = {name: {m: found[name] for m, found in means.items()} for name in next(iter(means.values()))}
    return _by_method(scores, "Mean recovery error by camera.", columns)


def wilcoxon(scores: Scores) -> Table:
    rows: list[list[Cell]] = [
        [
            *(error, test["better"], test["worse"], f"{test['p']:.4f}", f"{test['p_holm']:.4f}"),
            "yes" if test["p_holm"] < _SIGNIFICANT else "no",
        ]
        for error, tests in scores.tests.items()
        for test in tests
    ]
    paired = "sequences" if scores.shots else "images"
    caption = f"Wilcoxon signed-rank tests between each two methods, two-sided, paired by {paired}."
    return Table(caption, ("Error", "Lower", "Higher", "p", "p, Holm", "Differs at 5%"), rows, folded=True)


def ranking(evaluation: Evaluation) -> Table:
    criteria = list(dict.fromkeys(name for standing in evaluation.ranking for name in standing.ranks))
    flagged = {row["method"] for row in evaluation.summary if row["trained_on_test_set"]}
    rows: list[list[Cell]] = [
        [
            Noted(standing.method, "trained on a test set" * (standing.method in flagged)),
            *(
                Noted(standing.ranks[name], f"({standing.values[name]:.2f})")
                if name in standing.ranks
                else None
                for name in criteria
            ),
            standing.rank,
        ]
        for standing in evaluation.ranking
    ]
    columns = [*(f"{name.capitalize()} rank" for name in criteria), "Global rank"]
    weights = ", ".join(f"{name} {evaluation.weights[name]:g}" for name in criteria)
    caption = f"Borda ranks over all data sets, with their values (Table 5 of the paper). Weights: {weights}."
    return Table(caption, ["Method", *columns], rows, lowest=columns)
