"""steadywhite score"""

from pathlib import Path
from typing import Annotated

import typer

from steadywhite.cli import benchmarking, options
from steadywhite.cli.estimate import Format

_COLUMNS = (
    "method",
    "mic",
    "std",
    "recovery",
    "reproduction",
    "recovery_median",
    "recovery_worst25",
    "images",
)


def score(
    estimates: Annotated[
        Path,
        typer.Argument(
            metavar="ESTIMATES.csv",
            readable=False,
            help="Columns r, g, b, and any of method, sequence, frame, file and true_r, true_g, true_b.",
        ),
    ],
    output: benchmarking.Report = None,
    output_format: benchmarking.OutputFormat = Format.TABLE,
    overwrite: options.Overwrite = False,
    cuts: Annotated[
        Path | None,
        options.option(benchmarking.MEASURES, "FILE.csv", "A table of the frames that follow a cut."),
    ] = None,
    stable: benchmarking.Stable = None,
    weights: benchmarking.Weights = None,
) -> None:
    """Measure estimates that were made elsewhere.

    \b
    Examples:
      steadywhite score estimates.csv
      steadywhite score estimates.csv --cuts cuts.csv --stable median -o report/
    """
    from steadywhite.evaluation.run import supplied

    evaluation = supplied.score(
        estimates,
        output,
        cuts=cuts,
        stable=stable or "all",
        weights=benchmarking.parsed_weights(weights),
        overwrite=overwrite,
    )
    columns = _COLUMNS if len(evaluation.datasets) == 1 else ("dataset", *_COLUMNS)
    benchmarking.print_results(evaluation, output_format, columns)
