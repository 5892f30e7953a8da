"""The options that commands share, in the groups that `--help` shows."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from steadywhite.choices import Caution, Mode
from steadywhite.errors import UsageError

if TYPE_CHECKING:
    from steadywhite.pipeline.options import Settings

OUTPUT, FINDING, GIVING, AMOUNT = "Output", "Finding the light", "Giving the light", "The correction"
VIDEO, READING, RUNNING = "Video and sequences", "Reading the input", "Running"


def option(group: str, metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=group, **more)


# Typer would otherwise refuse the whole command for one unreadable input.
Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", readable=False, help="Files, or folders to search.")
]
Method = Annotated[
    str,
    option(
        FINDING, "NAME", "From `steadywhite methods`, with any parameters after a colon.", "--method", "-m"
    ),
]
CautionLevel = Annotated[
    Caution,
    option(
        FINDING,
        "high|normal|none",
        "How sure the method must be before a picture is changed. `none` means: this is wrong, fix it.",
        "--caution",
        case_sensitive=False,
    ),
]
Together = Annotated[
    bool, option(FINDING, None, "Give one light to the photos that were taken under one.", "--together")
]
MaskFile = Annotated[
    Path | None, option(FINDING, "FILE", "A picture that is white where the light may be measured.", "--mask")
]
MaxSide = Annotated[
    str | None,
    option(FINDING, "PIXELS", "The size to estimate at, or `none` for all pixels. [default: the method's]"),
]
GrayCard = Annotated[
    str | None,
    option(
        GIVING,
        "X,Y,W,H",
        "A neutral region of the reference, or of the first input, that balances all inputs.",
        "--gray-card",
        "--grey-card",
    ),
]
Reference = Annotated[Path | None, option(GIVING, "FILE", "Measure the light on this photo, for all inputs.")]
Match = Annotated[Path | None, option(GIVING, "FILE", "Make the inputs look as this clip or photo does.")]
Warmer = Annotated[
    float,
    option(AMOUNT, "MIREDS", "Make the result warmer, or cooler if negative. Try 15.", show_default=False),
]
TintShift = Annotated[
    float, option(AMOUNT, "TINT", "Make it more magenta, or greener if negative. Try 5.", show_default=False)
]
TrackMode = Annotated[
    Mode,
    option(
        VIDEO,
        "MODE",
        "`follow` the light, one balance for each `shot` or for the whole `file`, only `deflicker`, "
        "or estimate `per-frame`.",
        "--mode",
        case_sensitive=False,
    ),
]
Sequence = Annotated[
    bool, option(VIDEO, None, "The photos of a folder are frames: a timelapse or a burst.", "--sequence")
]
DeflickerExposure = Annotated[
    bool, option(VIDEO, None, "Also remove flicker of brightness.", "--deflicker-exposure")
]
Start = Annotated[str | None, option(VIDEO, "TIME", "Begin here: seconds, or as 1:30.")]
Duration = Annotated[str | None, option(VIDEO, "TIME", "Take only so much: seconds, or as 1:30.")]
Space = Annotated[
    str | None,
    option(
        READING,
        "NAME",
        "Read the pixels as this space, whatever the file says: srgb, linear-srgb, camera..., or log: "
        "s-log3, v-log, canon-log3, logc3, f-log, f-log2, apple-log.",
    ),
]
Levels = Annotated[str | None, option(READING, "BLACK,WHITE", "The stored values of black and of clipping.")]
Workers = Annotated[
    int | None, option(RUNNING, "COUNT", "Processes. [default: one for each core]", "--workers", "-j", min=0)
]
Cluster = Annotated[
    str | None, option(RUNNING, "ADDRESS", "Work on this Dask scheduler, whose workers share these files.")
]
Overwrite = Annotated[bool, option(OUTPUT, None, "Replace files that exist.", "--overwrite")]
Review = Annotated[
    Path | None, option(OUTPUT, "FILE.html", "A page on which to see and overrule each photo's correction.")
]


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


def seconds(option: str, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        parts = [float(part) for part in text.split(":")]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or "-" in text:
        raise UsageError(f"{option} takes seconds, or a time such as 1:30; got {text!r}")
    return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))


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


def settings_of(given: Mapping[str, Any]) -> "Settings":
    """From a command's arguments, which have the names of the settings."""
    from steadywhite.pipeline.options import Settings

    chosen = {item.name: given[item.name] for item in fields(Settings) if item.name in given}
    chosen |= reading_options(*(chosen.pop(name, None) for name in ("space", "levels", "mask", "max_side")))
    chosen |= {name: seconds(f"--{name}", given.get(name)) for name in ("start", "duration")}
    chosen["illuminant"] = numbers("--illuminant", "R,G,B", given.get("illuminant"))
    chosen["gray_card"] = numbers("--gray-card", "X,Y,WIDTH,HEIGHT", given.get("gray_card"), int)
    if given.get("local_always"):
        chosen["local"] = "always"
    return Settings(**chosen)
