"""Score estimates that were made elsewhere."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from steadywhite.errors import checks_keywords
from steadywhite.evaluation.metrics.ranking import checked_weights
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.metrics.sequences import CutList
from steadywhite.evaluation.protocol import Stable, checked_stable
from steadywhite.evaluation.report.files import check_folder
from steadywhite.evaluation.results import Evaluation
from steadywhite.evaluation.run.estimates_table import read_estimates


@checks_keywords
def score(
    estimates: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    cuts: str | os.PathLike[str] | None = None,
    stable: Stable = "all",
    weights: Mapping[str, float] | None = None,
    overwrite: bool = False,
) -> Evaluation:
    """The measures of `evaluate` for estimates that were made elsewhere.

    Args:
        estimates: A CSV with the columns r, g and b, and any of dataset, method, sequence, frame, file,
            true_r, true_g, true_b and failed. An image for which a method has no estimate is scored as if
            it made no correction.
        output: The folder for the report, as `Evaluation.save` writes it.
        cuts: A CSV of the frames that follow a cut: `file`, or `sequence` and `frame`.
        stable: The sequences that count: "all", "median", or the largest (MIC, STD) of their ground truth.
        weights: For the Borda rank, by "temporal" and "error".
        overwrite: Replace an earlier report in `output`.

    Returns:
        The figures, with angles in degrees, as `evaluate` gives them.

    >>> from pathlib import Path
    >>> _ = Path("mine.csv").write_text("sequence,r,g,b\\nwalk,1,1,1\\nwalk,1,1,0.9")
    >>> round(score("mine.csv").summary[0]["mic"], 1)
    2.8
    """
    rule, shares = checked_stable(stable), checked_weights(weights)
    if output is not None:
        check_folder(Path(output), overwrite)
    measured, cut_list = read_estimates(Path(estimates)), None if cuts is None else CutList(Path(cuts))
    if cut_list is not None:
        uses = Counter(file for found in measured for file in found.frames.files)
        runs = {name for found in measured for name in found.frames.sequences if name}
        cut_list.check((file for file in uses if uses[file] == 1), {*uses, *runs})
        measured = [cut_list.applied(found) for found in measured]
    facts = {
        "Cuts": "none" if cuts is None else f"from {Path(cuts).name}",
        "Failures": "where a method has no estimate, it is scored as making no correction",
    }
    evaluation = Evaluation([Scores(found, rule) for found in measured], facts, {}, shares).checked()
    if output is not None:
        evaluation.save(output, overwrite=overwrite)
    return evaluation
