"""The default method."""

from dataclasses import dataclass

from steadywhite.color.illuminant import Illuminant
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.edge_based import EdgeBased
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture


@dataclass(frozen=True, kw_only=True)
class Auto(Estimator):
    """Shades of Gray, the most accurate of the classical methods on unseen cameras."""

    def estimate(self, picture: Picture) -> Illuminant | None:
        return None if is_flat(picture) else EdgeBased(p=4)(picture.sampled(1024, 1024))
