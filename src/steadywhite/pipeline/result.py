"""What a job tells its caller."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from steadywhite.errors import FileError
from steadywhite.temporal.track import LightTrack

if TYPE_CHECKING:
    from steadywhite.pipeline.decide import Decision

Light = TypeVar("Light")


@dataclass(frozen=True)
class Result(Generic[Light]):
    """What became of one input. With neither `light` nor `error`, an earlier run had made its output.

    Attributes:
        light: The `Illuminant` that was found or removed; for a video, the median.
        notices: What the user should know about it.
        track: A video's `LightTrack`, or that of the sequence in which a photo is frame number `frame`.
        group: With `together`, a number that the photos under one light share.
        changed: False if its colours were left as they are.

    >>> Result(Path("in.jpg"), error=FileError("in.jpg", "is empty")).changed
    False
    """

    source: Path
    target: Path | None = None
    light: Light | None = None
    error: FileError | None = None
    notices: tuple[str, ...] = ()
    track: LightTrack | None = None
    frame: int | None = None
    group: int | None = None
    changed: bool = False
    # Passed between the steps of a job.
    decision: "Decision | None" = field(default=None, repr=False, compare=False)
    review_card: object = field(default=None, repr=False, compare=False)
