"""The work on one input, and many of those in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from steadywhite.color.illuminant import Illuminant

_TASKS_PER_BLOCK = 1000


class Task(NamedTuple):
    """One input. `picture` is its preview or its map of evidence, if one is wanted.

    `plot` is for a light track, and `luts` is how the name of each shot's LUT begins. `light` is what
    the track of its sequence says of a photo. `original` tells the input from the output that replaces it.
    """

    source: Path
    target: Path | None = None
    picture: Path | None = None
    plot: Path | None = None
    luts: Path | None = None
    light: Illuminant | None = None
    original: int | None = None

    @property
    def outputs(self) -> list[Path]:
        return [path for path in (self.target, self.picture, self.plot, self.luts) if path is not None]

    def is_finished(self) -> bool:
        """Outputs appear whole or not at all, so one that is newer than its input is from an earlier run."""
        source, target = self.source, self.target
        try:
            return (
                target is not None
                and target.is_file()
                and not target.samefile(source)
                and target.stat().st_mtime >= source.stat().st_mtime
            )
        except OSError:
            return False

    def was_replaced(self) -> bool:
        """A job that runs again after a crash must not correct a file in place a second time."""
        return self.original is not None and modified_at(self.source) != self.original


def modified_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


class Tasks:
    """A list of tasks, compressed to a few bytes each."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._blocks, self._count, waiting = list[bytes](), 0, iter(tasks)
        while block := list(islice(waiting, _TASKS_PER_BLOCK)):
            self._blocks.append(zlib.compress(pickle.dumps(block)))
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Task]:
        for block in self._blocks:
            yield from pickle.loads(zlib.decompress(block))
