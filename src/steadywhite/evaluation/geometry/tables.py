"""Tables 1 and 2 of the paper, and a third that tells where the gain comes from."""

from collections.abc import Iterator, Sequence

from steadywhite.evaluation.geometry import validation
from steadywhite.evaluation.geometry.precision import mean_precisions
from steadywhite.evaluation.geometry.study import Study
from steadywhite.evaluation.geometry.validation import FOLDS
from steadywhite.evaluation.metrics.statistics import (
    RESAMPLES,
    bootstrap,
    summarize,
    unit_means,
    wilcoxon_tests,
)
from steadywhite.evaluation.report.blocks import Cell, Noted, Table
from steadywhite.geometry.templates import STAGES

COLUMNS = ("dataset", "table", "row", "column", "value")
_PUBLISHED = (0.65, 0.34, 0.34, 0.67, 0.16, 0.16, 0.12, 0.15, 0.37, 0.46, 0.41, 0.15, 0.19)
_STATISTICS = ("mean", "median")
_P = "p, Holm"
_CHANGES = ("Change of mean", "Change of median", _P, "Mean is")
_HOW_SURE = (
    f"The 95% intervals are from {RESAMPLES} paired draws of images or clips, and p from Wilcoxon's "
    "signed-rank test. The mean is called better or worse where its interval lies to one side of 0."
)


def precision_table(study: Study) -> Table:
    columns = {**study.precisions, "Lu et al., on their data": dict(zip(STAGES, _PUBLISHED, strict=True))}
    shares = {stage: study.given_stages.count(stage) / len(study.labelled) for stage in STAGES}
    rows: list[list[Cell]] = [
        [stage, 100 * shares[stage], *(each.get(stage) for each in columns.values())] for stage in STAGES
    ]
    means = [mean_precisions(each) for each in columns.values()]
    rows += [[name, None, *(mean.get(name) for mean in means)] for name in means[-1]]
    caption = f"Table 1. Average precision of each stage, on {len(study.labelled)} labelled images."
    return Table(caption, ("Stage", "% of images", *columns), rows)


def error_table(study: Study) -> Table:
    others = [name for name in study.errors if name not in study.candidates.names]
    changes = dict(zip(others, _changes(study, [(None, name) for name in others]), strict=True))
    rows = [
        [name, *(summarize(errors)[one] for one in _STATISTICS), *changes.get(name, [None] * len(_CHANGES))]
        for name, errors in study.errors.items()
    ]
    caption = (
        f"Table 2. Angular error in degrees on {len(study.measured)} images, and its change from the best "
        f"single estimator: {study.best('mean')} for the mean and p, and {study.best('median')} for the "
        "median. Each camera learns from its own images. The paper's rows leave one image or clip out; "
        f"natural statistics and the improved rows take {FOLDS} folds. {_HOW_SURE}"
    )
    return Table(caption, ("Method", "Mean", "Median", *_CHANGES), rows, lowest=("Mean", "Median"))


def ablation_table(study: Study) -> Table:
    full = validation.improved_row("predicted")
    steps: dict[str, tuple[str | None, str]] = {
        "Averaging the estimators, against the best one": (None, validation.EQUAL_WHOLE),
        "Learned weights, without geometry": (validation.EQUAL_WHOLE, validation.LEARNED_WHOLE),
        "Learned weights, with geometry": (validation.EQUAL_SEGMENTS, full),
        "Geometry, with equal weights": (validation.EQUAL_WHOLE, validation.EQUAL_SEGMENTS),
        "Geometry, with learned weights": (validation.LEARNED_WHOLE, full),
        "Of that, knowing the stage": (validation.LEARNED_WHOLE, validation.LEARNED_BY_STAGE),
        "Of that, the segments": (validation.LEARNED_BY_STAGE, full),
    }
    rows = [[step, *cells] for step, cells in zip(steps, _changes(study, list(steps.values())), strict=True)]
    caption = f"Table 3. What each step adds to the error, in degrees; below 0 is a gain. {_HOW_SURE}"
    return Table(caption, ("Step", *_CHANGES), rows)


def _changes(study: Study, pairs: Sequence[tuple[str | None, str]]) -> Iterator[list[Cell]]:
    """From the first row of Table 2 in each pair to the second. None is the best single estimator."""
    by_scene = {name: unit_means(errors, study.scenes) for name, errors in study.errors.items()}
    tests = wilcoxon_tests(by_scene, [(first or study.best("mean"), second) for first, second in pairs])
    for (first, second), test in zip(pairs, tests, strict=True):
        intervals, cells = {}, list[Cell]()
        for one in _STATISTICS:
            before, after = study.errors[first or study.best(one)], study.errors[second]
            intervals[one] = bootstrap(after, study.scenes, before)[one]
            change = summarize(after)[one] - summarize(before)[one]
            cells.append(Noted(change, "{:.2f} to {:.2f}".format(*intervals[one])))
        low, high = intervals["mean"]
        yield [*cells, f"{test['p_holm']:.4f}", "better" if high < 0 else "worse" if low > 0 else "unclear"]


def tables(study: Study) -> dict[int, Table]:
    """By number, those that the data set has the labels for."""
    return ({1: precision_table(study)} if study.labelled else {}) | (
        {2: error_table(study), 3: ablation_table(study)} if study.measured else {}
    )


def records(study: Study) -> Iterator[tuple[object, ...]]:
    """Every number of the tables, under `COLUMNS`. The ends of an interval follow its value."""
    for number, table in tables(study).items():
        for row in table.shown():
            for column, cell in zip(table.columns, row, strict=True):
                values = {
                    column: float(cell.text) if column == _P and cell.text[0].isdigit() else cell.number
                }
                if cell.note:
                    ends = map(float, cell.note.split(" to "))
                    values |= zip((f"{column}, low", f"{column}, high"), ends, strict=True)
                for name, value in values.items():
                    if value is not None:
                        yield study.dataset.name, number, row[0].text, name, round(value, 6)
