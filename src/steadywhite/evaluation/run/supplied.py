"""Score estimates that were made elsewhere."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from steadywhite.evaluation.metrics.ranking import checked_weights
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.metrics.sequences import CutList
from steadywhite.evaluation.protocol import Stable, checked_stable
from steadywhite.evaluation.report.files import check_folder
from steadywhite.evaluation.results import Evaluation
from steadywhite.evaluation.run.estimates_table import read_estimates


def score(
    estimates: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    cuts: str | os.PathLike[str] | None = None,
    stable: Stable = "all",
    weights: Mapping[str, float] | None = None,
    overwrite: bool = False,
) -> Evaluation:
    """The measures of `evaluate` for a CSV of estimates. `cuts` is a CSV too, as there are no pictures."""
    rule, shares = checked_stable(stable), checked_weights(weights)
    if output is not None:
        check_folder(Path(output), overwrite)
    measured, cut_list = read_estimates(Path(estimates)), None if cuts is None else CutList(Path(cuts))
    if cut_list is not None:
        uses = Counter(file for found in measured for file in found.frames.files)
        runs = {name for found in measured for name in found.frames.sequences if name}
        cut_list.check((file for file in uses if uses[file] == 1), {*uses, *runs})
        measured = [cut_list.applied(found) for found in measured]
    facts = {"Cuts": "none" if cuts is None else f"from {Path(cuts).name}"}
    evaluation = Evaluation([Scores(found, rule) for found in measured], facts, {}, shares).checked()
    if output is not None:
        evaluation.save(output, overwrite=overwrite)
    return evaluation
