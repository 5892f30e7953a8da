"""steadywhite estimate"""

import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

import typer

from steadywhite.cli import options
from steadywhite.cli.results import Tally
from steadywhite.cli.terminal import print_table, progress_bar
from steadywhite.temporal.modes import Mode


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def estimate(
    inputs: options.Inputs,
    method: options.Method = "auto",
    output_format: Annotated[Format, typer.Option("--format", "-f", case_sensitive=False)] = Format.TABLE,
    mask: options.MaskFile = None,
    evidence: Annotated[
        str | None,
        typer.Option(metavar="OUT", help="A file or folder for pictures of where the method looked."),
    ] = None,
    mode: options.TrackMode = Mode.FOLLOW,
    sequence: options.Sequence = False,
    plot: Annotated[
        str | None, typer.Option(metavar="OUT", help="A file or folder for a plot of each light track.")
    ] = None,
    luts: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Write a .cube LUT for each shot of a track.")
    ] = None,
    space: options.Space = None,
    levels: options.Levels = None,
    max_side: options.MaxSide = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Print the colour of the light: linear RGB in the file's own primaries, kelvin and tint.

    For a video, CSV and JSON have a row for each frame, and the table one for each shot.
    """
    from steadywhite.balance.batch import Batch
    from steadywhite.balance.files import estimated
    from steadywhite.balance.records import records
    from steadywhite.balance.settings import Settings

    settings = Settings(
        method=method,
        mode=mode,
        sequence=sequence,
        overwrite=overwrite,
        **options.reading_options(space, levels, mask, max_side),
    )
    tally = Tally()
    with progress_bar("Estimating") as progress:
        results = estimated(
            inputs, settings, evidence=evidence, plot=plot, luts=luts, batch=Batch(workers, cluster, progress)
        )
        by_shot = output_format is Format.TABLE
        rows = (row for one in tally.successes(results) for row in records(one, method, by_shot=by_shot))
        _print(rows, output_format)
    tally.exit()


def _print(records: Iterable[dict[str, object]], output_format: Format) -> None:
    from steadywhite.balance.records import COLUMNS
    from steadywhite.runtime.tables import write_table

    if output_format is Format.CSV:
        write_table(sys.stdout, COLUMNS, (list(row.values()) for row in records))
    elif output_format is Format.JSON:
        print(json.dumps(list(records), indent=1))
    else:
        rows = list(records)
        over_time = ("frame", "shot") if any(row["shot"] is not None for row in rows) else ()
        shown = ("file", *over_time, "r", "g", "b", "kelvin", "tint", "confidence", "space")
        print_table(
            shown, ([f"{row[key]:.4f}" if key in "rgb" else row[key] for key in shown] for row in rows)
        )
