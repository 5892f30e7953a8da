"""The estimators among which a combining method chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.errors import FileError, UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import PAPER_SIDE, EdgeBased
from steadywhite.estimators.registry import LU_2009, canonical_name, make_estimator
from steadywhite.geometry.segments import within_mask
from steadywhite.model_files import Model
from steadywhite.pixels.picture import Picture

_COMBINING = ("stages", "natural-statistics", "indoor-outdoor")
_MOST = 32
SMALLEST_SIGMA = 0.2


@dataclass(frozen=True)
class Candidates:
    """Registered methods, by name. A Gaussian scale is that for a picture of 360 pixels."""

    names: tuple[str, ...] = LU_2009

    def __post_init__(self) -> None:
        if not 1 <= len(self.names) <= _MOST:
            raise UsageError(f"give from 1 to {_MOST} candidates; got {len(self.names)}")
        for name in self.names:
            if canonical_name(name.partition(":")[0]) in _COMBINING:
                raise UsageError(f"{name} chooses among candidates, so it cannot be one")

    @classmethod
    def parse(cls, text: str | None) -> "Candidates":
        """From `gray-world+general-gray-world:p=13;sigma=2`. Without any, the paper's five."""
        candidates = cls(tuple(name.strip().replace(";", ",") for name in text.split("+"))) if text else cls()
        candidates.estimators(PAPER_SIDE)
        return candidates

    @classmethod
    def of(cls, model: Model) -> "Candidates":
        names = model.settings.get("candidates")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise FileError(model.path, "is damaged: it names no candidates")
        return cls(tuple(names))

    @property
    def trained_on(self) -> tuple[str, ...]:
        return tuple(tag for one in self.estimators(PAPER_SIDE) for tag in getattr(one, "trained_on", ()))

    def estimators(self, long_side: int) -> Sequence[Estimator]:
        return _scaled(self.names, long_side)

    def estimates(self, picture: Picture, masks: Floats | None = None) -> Floats:
        """Masks x candidates x 3 unit lights, 0 without evidence. No masks is one mask of everything."""
        estimators = self.estimators(max(picture.height, picture.width))
        lights = np.zeros((1 if masks is None else len(masks), len(estimators), 3))
        for row, mask in zip(lights, [None] if masks is None else masks, strict=True):
            part = picture if mask is None else within_mask(picture, mask)
            for place, estimator in enumerate(estimators):
                if (light := estimator(part)).confidence:
                    row[place] = light.rgb
        return lights


@lru_cache(maxsize=64)
def _scaled(names: tuple[str, ...], long_side: int) -> tuple[Estimator, ...]:
    def scaled(estimator: Estimator) -> Estimator:
        if not isinstance(estimator, EdgeBased) or not estimator.sigma:
            return estimator
        sigma = max(estimator.sigma * long_side / PAPER_SIDE, SMALLEST_SIGMA)
        return replace(estimator, sigma=sigma, max_side=None)

    return tuple(scaled(make_estimator(name)) for name in names)
