"""What an estimator is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.pixels.checks import check_max_side
from steadywhite.pixels.picture import Picture

# A user's own method: any callable that takes a Picture and returns linear RGB, of any length.
Method: TypeAlias = Callable[[Picture], Illuminant | ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Estimator(ABC):
    """A method whose fields are its parameters. `max_side` is the working size; None is every pixel."""

    max_side: int | None = None

    def __post_init__(self) -> None:
        check_max_side(self.max_side)

    def __call__(self, picture: Picture) -> Illuminant:
        """The light in the picture's primaries. Without evidence it is grey, with confidence 0."""
        light = self.estimate(picture.within(self.max_side))
        if isinstance(light, Illuminant):
            return light.in_space(picture.space)
        if light is None or not 0 < light.sum() < np.inf:
            return Illuminant.unknown(picture.space)
        return Illuminant.of(light, picture.space)

    @abstractmethod
    def estimate(self, picture: Picture) -> Illuminant | Floats | None:
        """The light of a picture that is already at the working size; None if nothing shows it."""


@dataclass(frozen=True, kw_only=True)
class Custom(Estimator):
    """A plain callable as an estimator."""

    function: Method

    def estimate(self, picture: Picture) -> Illuminant:
        light = self.function(picture)
        return light if isinstance(light, Illuminant) else Illuminant.of(light, picture.space)
