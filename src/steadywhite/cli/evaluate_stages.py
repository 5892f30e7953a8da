"""steadywhite evaluate-stages"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadywhite.cli import benchmarking, options
from steadywhite.cli.benchmarking import METHODS
from steadywhite.cli.estimate import Format
from steadywhite.cli.options import OUTPUT, READING, option
from steadywhite.cli.terminal import print_table, printable, progress_bar, tell
from steadywhite.errors import UsageError, notify

if TYPE_CHECKING:
    from steadywhite.evaluation.geometry.study import Study

_IMAGES_FOR_A_WORKER = 500


def evaluate_stages(
    datasets: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATASET...", readable=False, help="As for evaluate, with any stages.csv in it."
        ),
    ],
    output: benchmarking.Report = None,
    output_format: benchmarking.OutputFormat = Format.TABLE,
    pictures: Annotated[bool, option(OUTPUT, None, "Show images of the data set in the report.")] = True,
    overwrite: options.Overwrite = False,
    method: Annotated[
        list[str] | None,
        option(METHODS, "NAME", "Once for each candidate. [default: the paper's five]", "--method", "-m"),
    ] = None,
    classifier: Annotated[Path | None, option(METHODS, "MODEL", "A stage classifier of your own.")] = None,
    cross_validate: Annotated[
        bool,
        option(
            METHODS, None, "For Table 1, train RGB-SIFT in five folds, and the network if it knows the data."
        ),
    ] = True,
    labels: Annotated[
        Path | None, option(READING, "FILE.csv", "The given stages. [default: the data set's own]")
    ] = None,
    thin: Annotated[
        bool, option(READING, None, "Keep only the uncorrelated frames of each clip.", "--thin")
    ] = False,
    space: options.Space = None,
    levels: options.Levels = None,
    workers: options.Workers = None,
) -> None:
    """Test whether scene geometry helps to find the light.

    It makes Tables 1 and 2 and Figures 3 to 7 of Lu et al. 2009 for any data set, with paired intervals, and
    a third table that separates the gain of geometry from that of learned weights.

    \b
    Examples:
      steadywhite evaluate-stages nus/ -o report/
      steadywhite evaluate-stages gehler-shi/ --labels stages.csv -m pca -m auto
    """
    from steadywhite._kernels.bands import core_count
    from steadywhite.datasets import open_datasets
    from steadywhite.datasets.stage_labels import Labels
    from steadywhite.estimators.combining.candidates import Candidates
    from steadywhite.evaluation.geometry.report import write_studies
    from steadywhite.evaluation.geometry.study import study
    from steadywhite.evaluation.report.files import REPORT, check_folder
    from steadywhite.geometry.classifier import Classifier

    if output is not None:
        check_folder(output, overwrite)
    candidates = Candidates(tuple(dict.fromkeys(method))) if method else Candidates()
    table, studies = None if labels is None else Labels(labels), []
    for dataset in open_datasets(
        datasets, space=space, levels=options.numbers("--levels", "BLACK,WHITE", levels)
    ):
        if thin and not any(sample.run for sample in dataset.samples):
            raise UsageError(f"{dataset.name} has no sequences for --thin to thin")
        count = (
            min(core_count(), len(dataset.samples) // _IMAGES_FOR_A_WORKER) if workers is None else workers
        )
        with progress_bar(dataset.name) as progress:
            found = study(
                dataset,
                candidates,
                Classifier(classifier),
                table=table,
                thin=thin,
                workers=count,
                progress=progress,
            )
        studies.append(_cross_validated(found) if cross_validate and found.labelled else found)
    if output is not None:
        write_studies(studies, output, pictures=pictures, overwrite=overwrite)
        notify(f"the report is {output / REPORT}")
    _print(studies, output_format)
    if problems := [problem for one in studies for problem in one.problems]:
        for problem in problems:
            tell("error", problem)
        raise typer.Exit(1)


def _cross_validated(study: "Study") -> "Study":
    if not all(map(find_spec, ("torch", "onnx", "sklearn"))):
        notify("Table 1 lacks its cross-validated columns: pip install 'steadywhite[train]'")
        return study
    from steadywhite.training.geometry.cross_validation import with_cross_validation

    with progress_bar("Cross-validating") as progress:
        return with_cross_validation(study, progress)


def _print(studies: "list[Study]", output_format: Format) -> None:
    from steadywhite.evaluation.geometry.tables import COLUMNS, records, tables
    from steadywhite.io.tables import write_table

    rows = [row for study in studies for row in records(study)]
    if output_format is Format.CSV:
        write_table(sys.stdout, COLUMNS, rows)
    elif output_format is Format.JSON:
        print(json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in rows], indent=1))
    else:
        for study in studies:
            for table in tables(study).values():
                print(printable(f"{study.dataset.name}: {table.caption}"))
                print_table(
                    table.columns,
                    ([f"{c.text} ({c.note})" if c.note else c.text for c in row] for row in table.shown()),
                )
                print()
    for study in studies:
        if not tables(study):
            notify(f"{study.dataset.name} gives neither stages nor lights, so it has no tables")
        elif study.labelled and study.classifier_has_seen_it:
            notify(f"the classifier learned from {study.dataset.name}: only cross-validated columns are fair")
