"""steadywhite demo"""

from pathlib import Path
from typing import Annotated

from steadywhite.cli import options
from steadywhite.cli.terminal import printable


def demo(
    output: Annotated[
        Path | None,
        options.option(options.OUTPUT, "FOLDER", "[default: a new one, steadywhite-demo]", "--output", "-o"),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Correct a sample photo and a flickering video.

    It writes before and after side by side, and needs no input of your own.

    \b
    Example:
      steadywhite demo -o demo/
    """
    from steadywhite.color.angles import recovery_error
    from steadywhite.demo import CAST, photo_demo, video_demo
    from steadywhite.temporal.stability import standard_distance

    folder = output or _unused_folder()
    light, files = photo_demo(folder, overwrite)
    print(
        f"A {CAST.kelvin:.0f} K cast of {recovery_error(CAST, (1, 1, 1)):.1f} degrees "
        f"was found to within {recovery_error(light, CAST):.1f} degrees."
    )
    print(*map(printable, files), sep="\n")
    before, after, files = video_demo(folder, overwrite)
    print(
        f"In a pan under flickering light, the cast's spread (STD) fell from {standard_distance(before):.2f} "
        f"to {standard_distance(after):.2f} degrees."
    )
    print(*map(printable, files), sep="\n")


def _unused_folder() -> Path:
    folder, number = Path("steadywhite-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"steadywhite-demo-{number}")
    return folder
