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
_DIFFERENCE_TITLES = {"ciede2000": "CIEDE2000", "mse": "MSE", "angular": "Angular error"}
_TEMPORAL_TITLES = {"mic": "MIC", "std": "STD", **_ERROR_TITLES}
_STATISTIC_TITLES = ("Mean", "Median", "Trimean", "Best 25%", "Worst 25%", "95th percentile")
_FAILURE_COLUMNS = {"images": "failed", "windows": "failed_windows"}
_SIGNIFICANT = 0.05


def _by_method(scores: Scores, caption: str, columns: Mapping[str, Mapping[str, Cell]]) -> Table:
    """A column that holds nothing is left out."""
    kept, rows = {title: cells for title, cells in columns.items() if cells}, []
    for row in scores.summary:
        notes = ["trained on the test set"] * row["trained_on_test_set"]
        name = Noted(row["method"], "; ".join(filter(None, [*notes, scores.failures(row["method"])])))
        rows.append([name, *(cells.get(row["method"]) for cells in kept.values())])
    return Table(caption, ["Method", *kept], rows, lowest=list(kept))


def headline(scores: Scores) -> Table:
    titles = {
        **_ERROR_TITLES,
        **_DIFFERENCE_TITLES,
        "mic": "MIC",
        "std": "STD",
        "tracked_mic": "MIC, tracked",
    }
    titles |= {"tracked_std": "STD, tracked", "spatial_std": "Spatial STD", "milliseconds": "ms per image"}
    caption = f"{scores.name}: means over {len(scores.frames):,} images"
    caption += f", within and then across sequences ({scores.selection})." if scores.shots else "."
    return _by_method(scores, caption, {title: scores.column(name) for name, title in titles.items()})


def _units(scores: Scores) -> str:
    return "sequences" if scores.shots else "scenes" if scores.has_pairs else "images"


def _with_intervals(scores: Scores, column: str, error: str, statistic: str) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for method, value in scores.column(column).items():
        low, high = scores.intervals[method][error][statistic]
        cells[method] = Noted(value, "" if math.isnan(low) else f"{low:.2f}\N{EN DASH}{high:.2f}")
    return cells


def errors(scores: Scores, error: str) -> Table:
    cells = (_with_intervals(scores, f"{error}_{statistic}", error, statistic) for statistic in STATISTICS)
    caption = f"{_ERROR_TITLES[error]} error of all images, with 95% intervals from {RESAMPLES} draws of "
    return _by_method(scores, f"{caption}{_units(scores)}.", dict(zip(_STATISTIC_TITLES, cells, strict=True)))


def differences(scores: Scores, error: str) -> Table:
    columns: dict[str, Mapping[str, Cell]] = {
        "Mean": _with_intervals(scores, error, error, "mean"),
        "First quartile": scores.column(f"{error}_q1"),
        "Median": _with_intervals(scores, f"{error}_median", error, "median"),
        "Third quartile": scores.column(f"{error}_q3"),
    }
    caption = (
        f"{_DIFFERENCE_TITLES[error]} between each corrected picture and its right version, with 95% "
        f"intervals from {RESAMPLES} draws of {_units(scores)}."
    )
    return _by_method(scores, caption, columns)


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
            error,
            *(Noted(test[one], scores.failures(test[one])) for one in ("better", "worse")),
            *(f"{test['p']:.4f}", f"{test['p_holm']:.4f}"),
            "yes" if test["p_holm"] < _SIGNIFICANT else "no",
        ]
        for error, tests in scores.tests.items()
        for test in tests
    ]
    caption = f"Wilcoxon signed-rank tests between each two methods, two-sided, paired by {_units(scores)}."
    return Table(caption, ("Error", "Lower", "Higher", "p", "p, Holm", "Differs at 5%"), rows, folded=True)


def ranking(evaluation: Evaluation) -> Table:
    criteria = list(dict.fromkeys(name for standing in evaluation.ranking for name in standing.ranks))

    def note(method: str) -> str:
        own = [row for row in evaluation.summary if row["method"] == method]
        counts = {kind: sum(row[column] for row in own) for kind, column in _FAILURE_COLUMNS.items()}
        failed = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        notes = ["trained on a test set"] * any(row["trained_on_test_set"] for row in own)
        return "; ".join(notes + [f"failed on {failed}"] * bool(failed))

    rows: list[list[Cell]] = [
        [
            Noted(standing.method, note(standing.method)),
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
    if evaluation.failures:
        caption += " A method that failed on most images or windows is last in all but the error."
    return Table(caption, ["Method", *columns], rows, lowest=columns)
