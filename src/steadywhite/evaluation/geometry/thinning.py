"""Neighbouring frames of a clip are nearly one picture, and would count as many."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.errors import FileError
from steadywhite.evaluation.datasets import Dataset
from steadywhite.pixels.picture import Picture

_SIDE = 12
_MOST_ALIKE = 0.5
_REMEMBERED = 8


def thinned(dataset: Dataset) -> Dataset:
    """Of each sequence, the frames whose brightness correlates by less than 0.5 with the last few kept."""
    kept, recent, sequence = [], deque[Floats](maxlen=_REMEMBERED), None
    for sample in dataset.samples:
        if sample.sequence != sequence:
            sequence = sample.sequence
            recent.clear()
        # A frame that cannot be read stays, so that it is reported with the others.
        with suppress(FileError):
            if sequence is not None:
                pattern = _pattern(sample.load())
                if any(pattern @ other >= _MOST_ALIKE for other in recent):
                    continue
                recent.append(pattern)
        kept.append(sample)
    return replace(dataset, samples=tuple(kept))


def _pattern(picture: Picture) -> Floats:
    small = picture.thumbnail(min(_SIDE, picture.height), min(_SIDE, picture.width))
    brightness = np.resize(np.sqrt(np.maximum(small.filled[..., 1], 0)), _SIDE**2)
    brightness -= brightness.mean()
    return np.asarray(brightness / max(float(np.linalg.norm(brightness)), 1e-12))
