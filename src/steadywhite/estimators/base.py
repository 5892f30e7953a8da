"""What an estimator is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.pixels.checks import check_max_side
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

# A user's own method: any callable that takes a Picture and returns linear RGB, of any length.
Method: TypeAlias = Callable[[Picture], Illuminant | ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Estimator(ABC):
    """A method whose fields are its parameters. `max_side` is the working size; None is every pixel.

    A subclass writes `estimate`, and then serves as the `method` of any call.

    >>> import steadywhite as sw
    >>> @dataclass(frozen=True, kw_only=True)
    ... class Percentile(sw.Estimator):
    ...     percent: float = 99
    ...
    ...     def estimate(self, picture):
    ...         return np.percentile(picture.linear[picture.usable], self.percent, axis=0)
    >>> ramp = np.linspace(0.1, 0.9, 64).reshape(8, 8, 1) * [0.6, 0.8, 0]
    >>> np.round(sw.estimate(ramp, Percentile(percent=90), space="linear-srgb").rgb, 2).tolist()
    [0.6, 0.8, 0.0]
    """

    max_side: int | None = None

    # False for a method that answers from metadata or from nothing, and so needs no evidence.
    reads_pixels: ClassVar[bool] = True
    # True for a method whose estimates of rendered pictures may come with the odds of a cast.
    hedged: ClassVar[bool] = False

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

    def many(self, pictures: Sequence[Picture]) -> list[Illuminant]:
        """The light of each picture. A method that gains from a batch overrides this."""
        return [self(picture) for picture in pictures]

    def has_evidence(self, picture: Picture) -> bool:
        """False for a picture that is black, clipped, masked or one flat colour, which may be any light's."""
        return not (self.reads_pixels and is_flat(picture))

    def measure(self, picture: Picture) -> Illuminant:
        """The light of a scene: as a call, but grey with confidence 0 where the picture has no evidence."""
        return self(picture) if self.has_evidence(picture) else Illuminant.unknown(picture.space)

    def asks_no_change(self, space: ColorSpace) -> bool:
        """Whether it answers grey for every picture in this space."""
        return False

    @abstractmethod
    def estimate(self, picture: Picture) -> Illuminant | Floats | None:
        """The light of a picture that is already at the working size; None if nothing shows it."""


@dataclass(frozen=True, kw_only=True)
class Custom(Estimator):
    """A plain callable as an estimator."""

    function: Method

    hedged = True

    def estimate(self, picture: Picture) -> Illuminant:
        light = self.function(picture)
        return light if isinstance(light, Illuminant) else Illuminant.of(light, picture.space)
