"""A small map of gains, stretched over the rows of a picture."""

import cv2
import numpy as np

from steadywhite.arrays import Floats


class StretchedMap:
    """`stretched[rows]` is the gain of each pixel in those rows. The whole is never held."""

    def __init__(self, gains: Floats, height: int, width: int) -> None:
        wide = cv2.resize(np.ascontiguousarray(gains, np.float32), (width, len(gains)))
        self._wide, self._steps = wide, np.diff(wide, axis=0, append=wide[-1:])
        places = np.clip((np.arange(height) + 0.5) * len(wide) / height - 0.5, 0, len(wide) - 1)
        self._above, self._parts = places.astype(int), (places % 1).astype(np.float32)[:, None, None]

    def __getitem__(self, rows: slice) -> Floats:
        above = self._above[rows]
        return np.asarray(self._wide[above] + self._parts[rows] * self._steps[above])
