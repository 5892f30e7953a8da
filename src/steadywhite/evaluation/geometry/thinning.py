"""Neighbouring frames of a clip are nearly one picture, and would count as many."""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.datasets import Dataset
from steadywhite.errors import FileError
from steadywhite.pixels.picture import Picture

_SIDE = 12
_MOST_ALIKE = 0.5
_REMEMBERED = 8


class Thinner:
    """Keeps the frames of one clip whose brightness correlates by less than 0.5 with the last few kept."""

    def __init__(self) -> None:
        self._recent = deque[Floats](maxlen=_REMEMBERED)

    def keeps(self, picture: Picture) -> bool:
        pattern = _pattern(picture)
        if any(pattern @ other >= _MOST_ALIKE for other in self._recent):
            return False
        self._recent.append(pattern)
        return True


def thinned(dataset: Dataset) -> Dataset:
    """With its sequences of stills thinned. A video is thinned as it is read."""
    kept, thinners = [], defaultdict[str, Thinner](Thinner)
    for sample in dataset.samples:
        # A frame that cannot be read stays, so that it is reported with the others.
        with suppress(FileError):
            if sample.sequence and not sample.is_video and not thinners[sample.sequence].keeps(sample.load()):
                continue
        kept.append(sample)
    return replace(dataset, samples=tuple(kept))


def _pattern(picture: Picture) -> Floats:
    small = picture.thumbnail(min(_SIDE, picture.height), min(_SIDE, picture.width))
    brightness = np.resize(np.sqrt(np.maximum(small.filled[..., 1], 0)), _SIDE**2)
    brightness -= brightness.mean()
    return np.asarray(brightness / max(float(np.linalg.norm(brightness)), 1e-12))
