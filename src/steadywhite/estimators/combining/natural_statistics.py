"""The estimator that did best on pictures with similar edge statistics.

A. Gijsenij and T. Gevers, "Color constancy using natural image statistics", CVPR 2007.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.errors import FileError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import PAPER_SIDE
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.weibull import weibull_features
from steadywhite.model_files import load_model
from steadywhite.pixels.picture import Picture

KIND = "natural-statistics"
CLUSTERS = 15
# The statistics depend on the size, so they are always taken at that of the smallest training images.
_SIDE, _ZOOM = 64, 0.5
_ROUNDS = 15


@dataclass(frozen=True, kw_only=True)
class NaturalStatistics(Estimator):
    """`model` is a file made by `steadywhite train natural-statistics`."""

    model: Path | None = None
    max_side: int | None = PAPER_SIDE

    @property
    def trained_on(self) -> tuple[str, ...]:
        model = load_model(self.model, KIND)
        return (*model.settings.get("trained_on", ()), *Candidates.of(model).trained_on)

    def estimate(self, picture: Picture) -> Floats:
        model = load_model(self.model, KIND)
        names, (choice,) = Candidates.of(model).names, model(statistics=statistics(picture)[None])
        if choice.shape != (1,) or choice[0] not in range(len(names)):
            raise FileError(model.path, "is damaged: it chooses no candidate")
        light: Floats = Candidates((names[int(choice[0])],)).estimates(picture)[0, 0]
        return light


def statistics(picture: Picture) -> Floats:
    """The logarithms of the Weibull parameters, the same at any exposure."""
    small = picture.thumbnail(min(picture.height, _SIDE), min(picture.width, _SIDE))
    features = weibull_features(small, _ZOOM)
    features[::2] /= max(float(small.filled.mean()), 1e-30)
    return np.asarray(np.log(features + 1e-4), np.float32)


@dataclass(frozen=True)
class Clusters:
    """`centres` are in units of `spread`. `choices` is each cluster's candidate."""

    spread: Floats
    centres: Floats
    choices: Array

    @classmethod
    def fit(cls, features: Floats, errors: Floats, count: int = CLUSTERS) -> "Clusters":
        """k-means on N x 24 `statistics`; each cluster takes its best candidate by the N x C errors."""
        spread = features.std(axis=0) + np.float32(1e-6)
        points = features / spread
        # Evenly spaced ranks make a start that needs no seed, and that one image more or less barely moves.
        ranks = np.linspace(0, len(points) - 1, 2 * min(count, len(points)) + 1)[1::2].astype(int)
        centres = points[np.argsort(points.sum(axis=1))[ranks]]
        for _ in range(_ROUNDS):
            nearest = _nearest(points, centres)
            members = (np.unique(nearest)[:, None] == nearest).astype(np.float32)
            centres = members @ points / members.sum(axis=1, keepdims=True)
        return cls(spread, centres, (members @ errors).argmin(axis=1))

    def choose(self, features: Floats) -> Array:
        return np.asarray(self.choices[_nearest(features / self.spread, self.centres)])


def _nearest(points: Floats, centres: Floats) -> Array:
    return np.asarray((points @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1))
