"""The outcome of a benchmark."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from steadywhite.errors import SteadywhiteError, notify, unknown_name
from steadywhite.evaluation.measurements import Problem
from steadywhite.evaluation.metrics.ranking import PAPER_WEIGHTS, Standing, borda, criterion_values
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.protocol import BASELINE

if TYPE_CHECKING:
    from steadywhite.evaluation.report.blocks import Section


@dataclass(frozen=True)
class Evaluation:
    """`evaluation[name]` is the `Scores` of one data set. `facts` states the protocol."""

    datasets: Sequence[Scores]
    facts: Mapping[str, str] = field(default_factory=dict, repr=False)
    parameters: Mapping[str, str] = field(default_factory=dict, repr=False)
    weights: Mapping[str, float] = field(default_factory=PAPER_WEIGHTS.copy, repr=False)

    def __getitem__(self, name: str) -> Scores:
        for scores in self.datasets:
            if scores.name == name:
                return scores
        raise unknown_name("data set", name, [scores.name for scores in self.datasets])

    @property
    def summary(self) -> list[dict[str, Any]]:
        """The rows of summary.csv, one for each data set and method, as `pandas.DataFrame` takes them."""
        return [row for scores in self.datasets for row in scores.summary]

    @cached_property
    def ranking(self) -> list[Standing]:
        """Borda ranks. Doing nothing is left out, as it would come first in two of three criteria."""
        values = criterion_values([row for row in self.summary if row["method"] != BASELINE])
        failing = {m for scores in self.datasets for m in scores.methods if scores.mostly_failed(m)}
        return borda(values, self.weights, failing)

    @property
    def problems(self) -> list[Problem]:
        """Every image and row that could not be read, and every file on which a method failed."""
        return [problem for scores in self.datasets for problem in scores.measurements.problems]

    @property
    def failures(self) -> list[str]:
        """A sentence for each method and data set with any."""
        return [
            f"{method} {scores.failures(method)} of {scores.name}, which are scored as no correction"
            for scores in self.datasets
            for method in scores.methods
            if scores.failures(method)
        ]

    def checked(self) -> Self:
        """Itself, once the user is told what is wrong with it. With no image at all it is an error."""
        problems = self.problems
        if not any(len(scores.frames) for scores in self.datasets):
            cause = f": {problems[0]}" if problems else ""
            others = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
            raise SteadywhiteError(f"no image could be read{cause}{others}")
        if faults := [problem for problem in problems if problem.method is None]:
            notify(f"{len(faults)} of the images or rows could not be used; the first: {faults[0]}")
        for failure in self.failures:
            notify(failure)
        for row in self.summary:
            if row["trained_on_test_set"]:
                notify(f"{row['method']} was trained on {row['dataset']}, so its figures there are too good")
        return self

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        worst: int = 3,
        sections: Sequence["Section"] = (),
    ) -> Path:
        """Write the report, tables and figures, and return the report's path.

        Args:
            worst: How many of each method's worst images the report shows.
            sections: More for the report. Their tables and charts are saved as LaTeX and PDF too.
        """
        from steadywhite.evaluation.report.outputs import save_evaluation

        return save_evaluation(self, Path(folder), overwrite, worst, sections)
