"""What the commands that write a report share."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadywhite.cli.estimate import Format
from steadywhite.cli.options import OUTPUT, option
from steadywhite.cli.terminal import print_table, tell
from steadywhite.errors import UsageError

if TYPE_CHECKING:
    from steadywhite.evaluation.results import Evaluation

METHODS, MEASURES = "Methods", "What is measured"

Report = Annotated[
    Path | None, option(OUTPUT, "FOLDER", "For the report, its tables and its figures.", "--output", "-o")
]
OutputFormat = Annotated[
    Format, option(OUTPUT, "table|csv|json", "Of standard output.", "--format", "-f", case_sensitive=False)
]
Stable = Annotated[
    str | None,
    option(
        MEASURES,
        "all|median|MIC,STD",
        "Count all sequences, the steadier half, or those whose true light is within two limits.",
    ),
]
Weights = Annotated[
    str | None,
    option(MEASURES, "NAME=W,...", "Of the Borda rank. [default: temporal=1,spatial=1,error=1,time=0]"),
]

_TOLD_OF_ONE_FAULT = 3


def parsed_weights(text: str | None) -> dict[str, float]:
    try:
        pairs = [pair.split("=") for pair in text.split(",")] if text else []
        return {name.strip().lower(): float(weight) for name, weight in pairs}
    except ValueError:
        raise UsageError(f"--weights takes pairs such as temporal=2,error=1; got {text!r}") from None


def print_results(evaluation: "Evaluation", output_format: Format, columns: Sequence[str]) -> None:
    """The summary, then each problem. Any problem makes the exit status 1."""
    from steadywhite.evaluation.report.outputs import write_results, write_summary

    columns = [*columns, "failed"]
    if any(row["failed_windows"] for row in evaluation.summary):
        columns.append("failed_windows")
    if output_format is Format.CSV:
        write_summary(sys.stdout, evaluation, columns)
    elif output_format is Format.JSON:
        write_results(sys.stdout, evaluation)
    else:
        rows = [{column: _shown(row[column]) for column in columns} for row in evaluation.summary]
        filled = [column for column in columns if any(row[column] not in (None, 0) for row in rows)]
        print_table(filled, ([row[column] for column in filled] for row in rows))
    # A method that fails alike on every image must not bury the rest.
    faults = Counter[tuple[str | None, str]]()
    for problem in evaluation.problems:
        faults[problem.method, problem.message] += 1
        if faults[problem.method, problem.message] <= _TOLD_OF_ONE_FAULT:
            tell("error", problem)
    for (method, message), count in faults.items():
        if count > _TOLD_OF_ONE_FAULT:
            tell("error", f"{method} failed alike on {count - _TOLD_OF_ONE_FAULT} more files: {message}")
    if faults:
        raise typer.Exit(1)


def _shown(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else f"{value:.2f}"
    return value
