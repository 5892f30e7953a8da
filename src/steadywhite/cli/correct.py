"""steadywhite correct"""

from pathlib import Path
from typing import Annotated

import typer

from steadywhite.cli import options
from steadywhite.cli.results import Tally
from steadywhite.cli.terminal import printable, progress_bar, tell
from steadywhite.media.video.settings import CODECS
from steadywhite.temporal.modes import Mode


def correct(
    inputs: options.Inputs,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A file, whose suffix sets the format, or a folder."
        ),
    ],
    method: options.Method = "auto",
    strength: Annotated[float, typer.Option(help="0 changes nothing, 1 removes the light.")] = 1.0,
    illuminant: Annotated[str | None, typer.Option(metavar="R,G,B", help="The light, in linear RGB.")] = None,
    kelvin: Annotated[float | None, typer.Option(help="The light, as a colour temperature.")] = None,
    tint: Annotated[float | None, typer.Option(help="With --kelvin; positive for a green light.")] = None,
    gray_card: Annotated[
        str | None,
        typer.Option(
            "--gray-card",
            "--grey-card",
            metavar="X,Y,W,H",
            help="A neutral region of the reference, or of the first input, that balances all inputs.",
        ),
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="Measure the light on this photo, for all inputs.")
    ] = None,
    mask: options.MaskFile = None,
    local: Annotated[
        bool, typer.Option("--local", help="For photos under several lights: remove a smooth map of them.")
    ] = False,
    local_always: Annotated[
        bool, typer.Option("--local-always", help="--local, even where the light does not look mixed.")
    ] = False,
    local_model: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="--local, with a model from `train light-map`.")
    ] = None,
    adaptation: Annotated[str, typer.Option(help="von-kries, bradford or cat16.")] = "von-kries",
    preview: Annotated[
        str | None, typer.Option(metavar="OUT", help="A file or folder for before-and-after pictures.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="In a folder: jpg, png, tif, webp or exr; mp4, mov, mkv... [default: the input's]",
        ),
    ] = None,
    quality: Annotated[
        int | None, typer.Option(help="JPEG and WebP, 1 to 100. [default: a JPEG's own]")
    ] = None,
    mode: options.TrackMode = Mode.FOLLOW,
    sequence: options.Sequence = False,
    track: Annotated[
        Path | None, typer.Option(help="Apply a track that `estimate` saved as CSV or JSON, edited or not.")
    ] = None,
    codec: Annotated[
        str | None, typer.Option(help=f"Video: {', '.join(CODECS)}. [default: the input's]")
    ] = None,
    crf: Annotated[
        float | None, typer.Option(help="Video quality, from 0 (best) to 51. [default: 16 for H.264]")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="Video encoding speed, from ultrafast to veryslow. [default: fast]")
    ] = None,
    space: options.Space = None,
    levels: options.Levels = None,
    max_side: options.MaxSide = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """White-balance photos, RAW files, videos and folders of them."""
    from steadywhite.balance.batch import Batch
    from steadywhite.balance.files import corrected
    from steadywhite.balance.settings import Settings

    settings = Settings(
        method=method,
        illuminant=options.numbers("--illuminant", "R,G,B", illuminant),
        kelvin=kelvin,
        tint=tint,
        gray_card=options.numbers("--gray-card", "X,Y,WIDTH,HEIGHT", gray_card, int),
        reference=reference,
        local="always" if local_always else local,
        local_model=local_model,
        strength=strength,
        adaptation=adaptation,
        quality=quality,
        mode=mode,
        sequence=sequence,
        track=track,
        codec=codec,
        crf=crf,
        preset=preset,
        overwrite=overwrite,
        **options.reading_options(space, levels, mask, max_side),
    )
    tally, kept = Tally(), 0
    with progress_bar("Correcting") as progress:
        results = corrected(
            inputs, output, settings, to=to, preview=preview, batch=Batch(workers, cluster, progress)
        )
        for result in tally.successes(results):
            if result.light is None:
                kept += 1
            else:
                print(printable(result.target))
    if kept:
        tell(
            "notice", f"{kept} of the outputs already existed and were not redone; --overwrite replaces them"
        )
    tally.exit()
