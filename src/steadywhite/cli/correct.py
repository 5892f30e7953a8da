"""steadywhite correct"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from steadywhite.choices import Caution, Editor, Mode
from steadywhite.cli import options
from steadywhite.cli.options import AMOUNT, FINDING, GIVING, OUTPUT, VIDEO, option
from steadywhite.cli.results import Tally
from steadywhite.cli.terminal import printable, progress_bar
from steadywhite.io.video.settings import CODECS


def correct(
    inputs: options.Inputs,
    output: Annotated[
        str | None,
        option(OUTPUT, "OUT", "A file, whose suffix sets the format, or a folder.", "--output", "-o"),
    ] = None,
    to: Annotated[
        str | None,
        option(
            OUTPUT, "FORMAT", "In a folder: jpg, png, tif, avif...; mp4, mov, mkv... [default: the input's]"
        ),
    ] = None,
    quality: Annotated[
        int | None, option(OUTPUT, "1..100", "Of lossy photo formats. [default: a JPEG's own]")
    ] = None,
    output_space: Annotated[
        str | None,
        option(OUTPUT, "NAME", "For RAW: srgb, display-p3, adobe-rgb, prophoto... [default: srgb]"),
    ] = None,
    sidecar: Annotated[
        Editor | None,
        option(
            OUTPUT,
            "EDITOR",
            "Write each RAW file's balance beside it, for darktable, rawtherapee or lightroom.",
            case_sensitive=False,
        ),
    ] = None,
    preview: Annotated[
        str | None, option(OUTPUT, "OUT", "A file or folder for before-and-after pictures or videos.")
    ] = None,
    review: options.Review = None,
    dry_run: Annotated[
        bool, option(OUTPUT, None, "Say what would change, and write nothing but the review.", "--dry-run")
    ] = False,
    overwrite: options.Overwrite = False,
    method: options.Method = "auto",
    caution: options.CautionLevel = Caution.NORMAL,
    together: options.Together = False,
    mask: options.MaskFile = None,
    max_side: options.MaxSide = None,
    local: Annotated[
        bool, option(FINDING, None, "For photos under several lights: remove a map of them.", "--local")
    ] = False,
    local_always: Annotated[
        bool, option(FINDING, None, "--local, even where the light does not look mixed.", "--local-always")
    ] = False,
    local_model: Annotated[
        Path | None, option(FINDING, "FILE", "--local, with a model from `train light-map`.")
    ] = None,
    kelvin: Annotated[float | None, option(GIVING, "KELVIN", "The light, as a colour temperature.")] = None,
    tint: Annotated[
        float | None, option(GIVING, "TINT", "With --kelvin; positive for a green light.")
    ] = None,
    illuminant: Annotated[str | None, option(GIVING, "R,G,B", "The light, in linear RGB.")] = None,
    gray_card: options.GrayCard = None,
    reference: options.Reference = None,
    match: options.Match = None,
    lights: Annotated[
        Path | None,
        option(GIVING, "TABLE", "Each photo's light, from `estimate` or the review, edited or not."),
    ] = None,
    track: Annotated[
        Path | None, option(GIVING, "TABLE", "Each frame's light, from `estimate`, edited or not.")
    ] = None,
    strength: Annotated[float, option(AMOUNT, "0..2", "0 changes nothing, 1 removes the light.")] = 1.0,
    warmer: options.Warmer = 0.0,
    tint_shift: options.TintShift = 0.0,
    adaptation: Annotated[
        str | None,
        option(
            AMOUNT,
            "NAME",
            "camera, von-kries, bradford or cat16. [default: camera; von-kries for RAW, linear, HDR and log]",
        ),
    ] = None,
    mode: options.TrackMode = Mode.FOLLOW,
    sequence: options.Sequence = False,
    deflicker_exposure: options.DeflickerExposure = False,
    start: options.Start = None,
    duration: options.Duration = None,
    codec: Annotated[
        str | None, option(VIDEO, "NAME", f"{', '.join(CODECS)}. [default: the input's]")
    ] = None,
    crf: Annotated[
        float | None, option(VIDEO, "0..51", "Quality; 0 is best. [default: 16 for H.264]")
    ] = None,
    preset: Annotated[
        str | None, option(VIDEO, "NAME", "Encoding speed, from ultrafast to veryslow. [default: fast]")
    ] = None,
    fps: Annotated[float | None, option(VIDEO, "RATE", "Of a video made from frames. [default: 25]")] = None,
    space: options.Space = None,
    levels: options.Levels = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """White-balance photos, RAW files and videos.

    \b
    Examples:
      steadywhite correct photo.jpg -o balanced.jpg
      steadywhite correct shoot/ -o balanced/ --together --review shoot.html
      steadywhite correct shoot/ --sidecar darktable
      steadywhite correct clip.mp4 -o steady.mp4
      steadywhite correct frames/ -o timelapse.mp4 --deflicker-exposure
    """
    settings = options.settings_of(locals())
    from steadywhite.pipeline.batch import Batch
    from steadywhite.pipeline.files import corrected
    from steadywhite.pipeline.inputs import Skipped

    tally, skipped, counts = Tally(), Skipped(), Counter[str]()
    changed = "would change" if dry_run else "changed"
    with progress_bar("Correcting") as progress:
        batch = Batch(workers, cluster, progress)
        results = corrected(inputs, output, settings, to=to, preview=preview, batch=batch, skipped=skipped)
        for result in tally.successes(results):
            outcome = "already done" if result.light is None else changed if result.changed else "left alone"
            counts[outcome] += 1
            if dry_run:
                found = result.light.kelvin if result.changed and result.light else None
                print(printable(f"{result.source}: {outcome}" + (f", from {found:.0f} K" if found else "")))
            elif result.light is not None and result.target is not None:
                print(printable(result.target))
    if len(inputs) > 1 or inputs[0].is_dir() or counts["already done"]:
        counts.update({"skipped": len(skipped), "failed": tally.failed})
        shown = [changed, "left alone", *["already done"] * bool(counts["already done"]), "skipped", "failed"]
        tally.close(", ".join(f"{counts[outcome]} {outcome}" for outcome in shown))
    tally.exit()
