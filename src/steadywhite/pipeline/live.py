"""White balance for frames as they arrive."""

from numpy.typing import ArrayLike

from steadywhite.arrays import Array
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.estimators.base import Method
from steadywhite.pipeline.decide import Decision, correction_for
from steadywhite.pipeline.options import Settings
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
        adaptation: str | None = None,
        caution: str = "normal",
    ) -> None:
        self._settings = Settings(method=method, strength=strength, adaptation=adaptation, caution=caution)
        self.space, self.levels, self.mask = space, levels, mask
        self.reset()

    def reset(self) -> None:
        """Forget the past, as at a cut."""
        self.light: Illuminant | None = None
        self._follower = LightFollower(self._settings.estimator, self._settings.caution)

    def __call__(self, frame: ArrayLike) -> Array:
        picture = Picture(frame, self.space, levels=self.levels, mask=self.mask)
        self.light = self._follower(picture)
        return correction_for(Decision(self.light), picture.space, self._settings, picture=picture)(picture)
