"""steadywhite estimate"""

import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

from steadywhite.choices import Caution, Mode
from steadywhite.cli import options
from steadywhite.cli.options import AMOUNT, OUTPUT, option
from steadywhite.cli.results import Tally
from steadywhite.cli.terminal import print_table, progress_bar


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


OutputFormat = Annotated[
    Format,
    option(OUTPUT, "table|csv|json", "How to print the results.", "--format", "-f", case_sensitive=False),
]


def estimate(
    inputs: options.Inputs,
    output_format: OutputFormat = Format.TABLE,
    evidence: Annotated[
        str | None, option(OUTPUT, "OUT", "A file or folder for pictures of where the method looked.")
    ] = None,
    plot: Annotated[
        str | None, option(OUTPUT, "OUT", "A file or folder for a plot of each light track.")
    ] = None,
    luts: Annotated[
        str | None, option(OUTPUT, "FOLDER", "Write a .cube LUT for each shot of a track.")
    ] = None,
    review: options.Review = None,
    overwrite: options.Overwrite = False,
    method: options.Method = "auto",
    caution: options.CautionLevel = Caution.NORMAL,
    together: options.Together = False,
    mask: options.MaskFile = None,
    max_side: options.MaxSide = None,
    gray_card: options.GrayCard = None,
    reference: options.Reference = None,
    match: options.Match = None,
    warmer: options.Warmer = 0.0,
    tint_shift: options.TintShift = 0.0,
    adaptation: Annotated[
        str | None, option(AMOUNT, "NAME", "For LUTs, grey cards and the review, as in `correct`.")
    ] = None,
    mode: options.TrackMode = Mode.FOLLOW,
    sequence: options.Sequence = False,
    deflicker_exposure: options.DeflickerExposure = False,
    start: options.Start = None,
    duration: options.Duration = None,
    space: options.Space = None,
    levels: options.Levels = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Print the colour of the light.

    It is the light that `correct` would remove with the same options: linear RGB in the file's own
    primaries, kelvin and tint. `--caution none` gives the bare measurement. For a video, CSV and JSON have
    a row for each frame, and the table one for each shot.

    \b
    Examples:
      steadywhite estimate photo.dng
      steadywhite estimate shoot/ --together --format csv > lights.csv
      steadywhite estimate clip.mp4 --plot track.png --luts luts/
    """
    settings = options.settings_of(locals())
    from steadywhite.pipeline.batch import Batch
    from steadywhite.pipeline.files import estimated
    from steadywhite.pipeline.records import records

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
    from steadywhite.io.tables import write_table
    from steadywhite.pipeline.records import COLUMNS

    if output_format is Format.CSV:
        write_table(sys.stdout, COLUMNS, (list(row.values()) for row in records))
    elif output_format is Format.JSON:
        print(json.dumps(list(records), indent=1))
    else:
        rows = list(records)
        over_time = ("frame", "shot") if any(row["shot"] is not None for row in rows) else ()
        groups = ("group",) if any(row.get("group") is not None for row in rows) else ()
        shown = ("file", *groups, *over_time, "r", "g", "b", "kelvin", "tint", "confidence", "space")
        print_table(
            shown, ([f"{row[key]:.4f}" if key in "rgb" else row[key] for key in shown] for row in rows)
        )
