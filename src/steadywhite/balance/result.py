"""What a job tells its caller."""

from dataclasses import dataclass
from pathlib import Path

from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError
from steadywhite.temporal.track import LightTrack


@dataclass(frozen=True)
class Result:
    """What became of one input. With neither `light` nor `error`, its output was already there.

    A video has a `track`, and `light` is its median. A photo in a sequence is `frame` of the `track`.
    """

    source: Path
    target: Path | None
    light: Illuminant | None
    error: FileError | None
    notices: tuple[str, ...]
    track: LightTrack | None = None
    frame: int | None = None
