"""steadywhite stages"""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from steadywhite.cli import options
from steadywhite.cli.estimate import Format, OutputFormat
from steadywhite.cli.options import FINDING, OUTPUT, option
from steadywhite.cli.results import Tally
from steadywhite.cli.terminal import print_table, progress_bar

if TYPE_CHECKING:
    from steadywhite.geometry.segments import Staging


def stages(
    inputs: options.Inputs,
    method: options.Method = "auto",
    output_format: OutputFormat = Format.TABLE,
    overlay: Annotated[
        str | None,
        option(
            OUTPUT, "OUT", "A file or folder for pictures of the segments.", "--overlay", "--output", "-o"
        ),
    ] = None,
    stage: Annotated[
        str | None, option(FINDING, "NAME", "Fit this stage, and not the likeliest one.")
    ] = None,
    classifier: Annotated[
        Path | None, option(FINDING, "MODEL", "From `train stage-network` or `train stage-sift`.")
    ] = None,
    mask: options.MaskFile = None,
    space: options.Space = None,
    levels: options.Levels = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Print each photo's 3D layout and its segments' lights.

    The segments run from near to far. Each light is a bare measurement, also where `correct` would leave
    the photo alone.

    \b
    Examples:
      steadywhite stages photo.jpg --overlay segments.png
      steadywhite stages shoot/ --format csv > stages.csv
    """
    from steadywhite.io.tables import write_table
    from steadywhite.pipeline.geometry import find_stages, stage_record

    tally = Tally()
    with progress_bar("Classifying") as progress:
        results = find_stages(
            inputs,
            overlay=overlay,
            stage=stage,
            classifier=classifier,
            workers=workers,
            progress=progress,
            method=method,
            overwrite=overwrite,
            **options.reading_options(space, levels, mask, None),
        )
        found = ((result.source, result.light) for result in tally.successes(results) if result.light)
        records = (stage_record(*one) for one in found)
        if output_format is Format.TABLE:
            columns = ("file", "stage", "score", "segment", "area", "r", "g", "b", "kelvin")
            print_table(columns, (line for one in found for line in _lines(*one)))
        elif output_format is Format.JSON:
            print(json.dumps(list(records), indent=1))
        elif first := next(records, None):
            write_table(sys.stdout, list(first), (list(row.values()) for row in chain([first], records)))
    tally.exit()


def _lines(file: Path, found: "Staging") -> Iterator[tuple[object, ...]]:
    heading = (str(file), found.stage, f"{found.scene.scores[found.stage]:.2f}")
    for segment in found.segments:
        light = segment.light
        rgb = [None] * 3 if light is None else [f"{value:.4f}" for value in light.rgb]
        kelvin = round(light.kelvin) if light and light.kelvin else None
        yield (*heading, segment.name, f"{segment.share:.0%}", *rgb, kelvin)
        heading = ("", "", "")
