"""Tables 1 and 2."""

import numpy as np

from steadywhite.evaluation.geometry.precision import mean_precisions
from steadywhite.evaluation.geometry.study import Study
from steadywhite.evaluation.geometry.validation import FOLDS
from steadywhite.evaluation.report.blocks import Cell, Noted, Table
from steadywhite.geometry.templates import STAGES

COLUMNS = ("dataset", "table", "row", "column", "value")
_PUBLISHED = (0.65, 0.34, 0.34, 0.67, 0.16, 0.16, 0.12, 0.15, 0.37, 0.46, 0.41, 0.15, 0.19)
_STATISTICS = {"Mean": np.mean, "Median": np.median}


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
    def cell(name: str, statistic: str) -> Cell:
        value, base = (float(_STATISTICS[statistic](study.errors[one])) for one in (name, study.baseline))  # type: ignore[operator]
        return (
            value if name in study.candidates.names or not base else Noted(value, f"{value / base - 1:+.0%}")
        )

    caption = (
        f"Table 2. Angular error in degrees on {len(study.measured)} images, and its change from "
        f"{study.baseline}, the best single estimator. Each camera learns from its own images. The paper's "
        f"rows leave one image or clip out; natural statistics and the improved rows take {FOLDS} folds."
    )
    rows = [[name, *(cell(name, statistic) for statistic in _STATISTICS)] for name in study.errors]
    return Table(caption, ("Method", *_STATISTICS), rows, lowest=tuple(_STATISTICS))


def tables(study: Study) -> dict[int, Table]:
    """By number, those that the data set has the labels for."""
    return ({1: precision_table(study)} if study.labelled else {}) | (
        {2: error_table(study)} if study.measured else {}
    )


def records(study: Study) -> list[tuple[object, ...]]:
    """Every number of the tables, under `COLUMNS`."""
    return [
        (study.dataset.name, number, row[0].text, column, round(cell.number, 6))
        for number, table in tables(study).items()
        for row in table.shown()
        for column, cell in zip(table.columns, row, strict=True)
        if cell.number is not None
    ]
