"""A small map of gains, stretched over a picture."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from steadywhite.arrays import Floats


class StretchedMap(NamedTuple):
    """Stretched across only, so that the whole is never held. Row y of it is `rows[i] + parts[y] * steps[i]`.

    `rows` and `steps` are h x 3 x W, and `i` is `above[y]`.
    """

    rows: Any
    steps: Any
    above: Any
    parts: Any

    def of(self, rows: slice) -> "StretchedMap":
        """For some rows of the picture."""
        return self._replace(above=self.above[rows], parts=self.parts[rows])

    def gains(self) -> Floats:
        """H x W x 3."""
        whole = self.rows[self.above] + self.parts[:, None, None] * self.steps[self.above]
        return np.asarray(whole.transpose(0, 2, 1))


def stretched(gains: Floats, height: int, width: int) -> StretchedMap:
    planes = np.ascontiguousarray(gains.transpose(0, 2, 1), np.float32)
    wide = cv2.resize(planes.reshape(3 * len(gains), -1), (width, 3 * len(gains))).reshape(-1, 3, width)
    places = np.clip((np.arange(height) + 0.5) * len(wide) / height - 0.5, 0, len(wide) - 1)
    steps = np.diff(wide, axis=0, append=wide[-1:])
    return StretchedMap(wide, steps, places.astype(np.int64), (places % 1).astype(np.float32))
