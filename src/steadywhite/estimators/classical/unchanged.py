"""The two methods that look at no pixel."""

from dataclasses import dataclass

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.pixels.picture import Picture


@dataclass(frozen=True, kw_only=True)
class DoNothing(Estimator):
    """Always grey."""

    reads_pixels = False

    def asks_no_change(self, space: ColorSpace) -> bool:
        return True

    def estimate(self, picture: Picture) -> Floats:
        return np.ones(3)


@dataclass(frozen=True, kw_only=True)
class AsShot(Estimator):
    """The camera's own choice: recorded in a RAW file, and already applied in a rendered picture."""

    reads_pixels = False

    def asks_no_change(self, space: ColorSpace) -> bool:
        return space.domain == "rendered"

    def estimate(self, picture: Picture) -> Floats:
        if picture.as_shot is None and picture.space.domain == "camera":
            raise UsageError("the camera's own balance is not recorded here; choose another method")
        return np.array(picture.as_shot or (1.0, 1.0, 1.0))
