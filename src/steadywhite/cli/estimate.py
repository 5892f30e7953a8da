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
    space: options.Space = None,
    levels: options.Levels = None,
    max_side: options.MaxSide = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Print the colour of the light: linear RGB in the file's own primaries, kelvin and tint."""
    from steadywhite.balance.files import estimated
    from steadywhite.balance.records import record
    from steadywhite.balance.settings import Settings

    settings = Settings(
        method=method, overwrite=overwrite, **options.reading_options(space, levels, mask, max_side)
    )
    tally = Tally()
    with progress_bar("Estimating") as progress:
        results = estimated(inputs, settings, evidence=evidence, workers=workers, progress=progress)
        _print(
            (record(one.source, 0, method, one.light) for one in tally.successes(results) if one.light),
            output_format,
        )
    tally.exit()


def _print(records: Iterable[dict[str, object]], output_format: Format) -> None:
    from steadywhite.balance.records import COLUMNS
    from steadywhite.runtime.tables import write_table

    if output_format is Format.CSV:
        write_table(sys.stdout, COLUMNS, (list(row.values()) for row in records))
    elif output_format is Format.JSON:
        print(json.dumps(list(records), indent=1))
    else:
        shown = ("file", "r", "g", "b", "kelvin", "tint", "confidence", "space")
        print_table(
            shown, ([f"{row[key]:.4f}" if key in "rgb" else row[key] for key in shown] for row in records)
        )
