"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from steadywhite.errors import UsageError
from steadywhite.temporal.modes import Mode

# Typer would otherwise refuse the whole command for one unreadable input.
Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", readable=False, help="Files, or folders to search.")
]
Method = Annotated[
    str,
    typer.Option(
        "--method", "-m", help="A name from `steadywhite methods`, with any parameters after a colon."
    ),
]
Space = Annotated[
    str | None,
    typer.Option(help="Read the pixels as this space, whatever the file says: srgb, linear-srgb, camera..."),
]
Levels = Annotated[
    str | None, typer.Option(metavar="BLACK,WHITE", help="The stored values of black and of clipping.")
]
MaskFile = Annotated[
    Path | None, typer.Option("--mask", help="A picture that is white where the light may be measured.")
]
MaxSide = Annotated[
    str | None,
    typer.Option(
        metavar="PIXELS", help="The size to estimate at, or `none` for all pixels. [default: the method's]"
    ),
]
Workers = Annotated[
    int | None, typer.Option("--workers", "-j", min=0, help="Processes. [default: one for each core]")
]
TrackMode = Annotated[
    Mode,
    typer.Option(
        "--mode",
        case_sensitive=False,
        help="For a video or a sequence: follow the light, one balance for each shot, "
        "remove only flicker, or estimate each frame alone.",
    ),
]
Sequence = Annotated[
    bool, typer.Option("--sequence", help="The photos of a folder are frames: a timelapse or a burst.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler, whose workers share these files."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def numbers(option: str, shape: str, text: str | None, kind: type[int | float] = float) -> Any:
    """The value of an option such as `--illuminant R,G,B`."""
    if text is None:
        return None
    try:
        values = tuple(map(kind, text.split(",")))
    except ValueError:
        values = ()
    if len(values) != len(shape.split(",")):
        raise UsageError(f"{option} takes {shape}, as {'whole ' * (kind is int)}numbers; got {text!r}")
    return values


def reading_options(
    space: str | None, levels: str | None, mask: Path | None, max_side: str | None
) -> dict[str, Any]:
    """The keyword arguments of `Settings` that say how to look at an input."""
    if mask is not None and not mask.is_file():
        raise UsageError(f"the mask {mask} is not a file")
    options = {"space": space, "levels": numbers("--levels", "BLACK,WHITE", levels), "mask": mask}
    if max_side is None:
        return options
    if max_side.lower() != "none" and not (max_side.isdecimal() and int(max_side)):
        raise UsageError(f"--max-side takes a number of pixels, or none; got {max_side!r}")
    return {**options, "max_side": int(max_side) if max_side.isdecimal() else None}
