"""The work on one input, and many of those in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from steadywhite.temporal.track import LightTrack

if TYPE_CHECKING:
    from steadywhite.pipeline.decide import Decision

_TASKS_PER_BLOCK = 1000


class Task(NamedTuple):
    """One input, and where each thing that is made of it goes.

    Attributes:
        target: The corrected file; or with `frame_suffix`, the folder for a video's frames.
        copy_target: Where the source goes if it needs no change, when its format cannot be written.
        picture: Its preview, or if there is no target, its map of evidence or its overlay.
        plot: The plot of its light track.
        luts: How the name of each shot's LUT begins.
        in_place: Whether the target is the source itself.
        resumes: Whether outputs are recorded, so that a second run can tell that they are done.
        decision, track: What was decided for it together with other inputs.
    """

    source: Path
    is_video: bool = False
    target: Path | None = None
    picture: Path | None = None
    plot: Path | None = None
    luts: Path | None = None
    copy_target: Path | None = None
    frame_suffix: str | None = None
    in_place: bool = False
    resumes: bool = False
    decision: "Decision | None" = None
    track: LightTrack | None = None

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.target, self.picture, self.plot, self.luts) if path is not None]


class Tasks:
    """A list of tasks, compressed to a few bytes each. `videos` counts those among them."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._blocks, self._count, self.videos, waiting = list[bytes](), 0, 0, iter(tasks)
        while block := list(islice(waiting, _TASKS_PER_BLOCK)):
            self._blocks.append(zlib.compress(pickle.dumps(block)))
            self._count += len(block)
            self.videos += sum(task.is_video for task in block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Task]:
        for block in self._blocks:
            yield from pickle.loads(zlib.decompress(block))
