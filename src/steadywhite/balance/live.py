"""White balance for frames as they arrive."""

from numpy.typing import ArrayLike

from steadywhite.api import remove_light
from steadywhite.arrays import Array
from steadywhite.color.adaptation import check_correction
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.estimators.base import Method
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.causal import LightFollower


class LiveBalance:
    """Call it with each H x W x 3 RGB frame of one stream, and get the corrected frame.

    It follows the light as a video's track does, but from the past alone, and keeps a fixed amount of
    state. The options are those of `correct`. `light` is the light removed from the latest frame.
    """

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        space: str | ColorSpace | None = None,
        levels: tuple[float, float | None] | None = None,
        mask: ArrayLike | None = None,
        strength: float = 1.0,
        adaptation: str = "von-kries",
    ) -> None:
        check_correction(strength, adaptation)
        self.estimator = make_estimator(method)
        self.space, self.levels, self.mask = space, levels, mask
        self.strength, self.adaptation = strength, adaptation
        self.reset()

    def reset(self) -> None:
        """Forget the past, as at a cut."""
        self.light: Illuminant | None = None
        self._follower = LightFollower(self.estimator)

    def __call__(self, frame: ArrayLike) -> Array:
        picture = Picture(frame, self.space, levels=self.levels, mask=self.mask)
        self.light = self._follower(picture)
        return remove_light(picture, self.light, self.strength, self.adaptation)
