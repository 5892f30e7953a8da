"""White balance for frames as they arrive."""

from numpy.typing import ArrayLike

from steadywhite.arrays import Array
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import checks_keywords
from steadywhite.estimators.base import Method
from steadywhite.pipeline.decide import Decision, correction_for
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.causal import LightFollower
from steadywhite.temporal.solving import Policy


class LiveBalance:
    """Call it with each H x W x 3 RGB frame of one stream, and get the corrected frame.

    It makes a video's track of the past alone, and keeps a bounded amount of state. The options are those
    of `correct`. `light` is the light removed from the latest frame.

    >>> import numpy as np
    >>> frame = np.random.default_rng(0).integers((60, 50, 30), (200, 170, 110), (90, 160, 3), np.uint8)
    >>> live = LiveBalance("gray-world")
    >>> live(frame).shape, live.light.kelvin < 4000
    ((90, 160, 3), True)
    """

    @checks_keywords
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
        policy = Policy(caution=self._settings.caution, adaptation=self._settings.adaptation)
        self._follower = LightFollower(self._settings.estimator, policy)

    def __call__(self, frame: ArrayLike) -> Array:
        picture = Picture(frame, self.space, levels=self.levels, mask=self.mask)
        self.light = self._follower(picture)
        decision = Decision(self.light, adaptation=self._follower.adaptation)
        return correction_for(decision, picture.space, self._settings, picture=picture)(picture)
