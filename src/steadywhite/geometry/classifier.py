"""Which stage a picture shows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.errors import FileError
from steadywhite.geometry.masks import soft_masks
from steadywhite.geometry.sift import rgb_sift
from steadywhite.geometry.templates import CLASSES, MOST_POINTS, NO_STAGE, TEMPLATES, Layout
from steadywhite.geometry.view import stage_view
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

NETWORK, SIFT = "stage-network", "stage-sift"
OUTPUTS = ("scores", "points", "indoor")


@dataclass(frozen=True)
class Scene:
    """`scores` has each stage's, and that of "none"; the network's are probabilities.

    `layouts` has every stage as fitted to the picture. `indoor` is a probability, if there is one.
    """

    stage: str
    scores: Mapping[str, float]
    layouts: Mapping[str, Layout]
    indoor: float | None

    @property
    def layout(self) -> Layout:
        return self.layouts[self.stage]


@dataclass(frozen=True)
class Classifier:
    """`path` is from `steadywhite train stage-network` or `stage-sift`, or None for the shipped one."""

    path: str | os.PathLike[str] | None = None

    @property
    def model(self) -> Model:
        return load_model(self.path, NETWORK, SIFT)

    def __call__(self, picture: Picture) -> Scene:
        return picture.shared(self, lambda: self._classify(picture))

    def soft_masks(self, stage: str) -> Floats:
        """How often each position lay in each segment, among the labels that the classifier learned from."""
        model = self.model
        try:
            return _soft_masks(stage, tuple(map(tuple, model.settings["points"].get(stage, ()))))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise FileError(model.path, "is damaged: it lacks the points of its stages") from error

    def _classify(self, picture: Picture) -> Scene:
        model, view = self.model, stage_view(picture)
        outputs = model(descriptors=rgb_sift(view)[None]) if model.kind == SIFT else model(view=view[None])
        shapes = [(1, len(CLASSES)), (1, len(CLASSES), MOST_POINTS), (1,)]
        if [out.shape for out in outputs] != shapes or not all(np.isfinite(out).all() for out in outputs):
            raise FileError(model.path, "is damaged: it gives no usable scores")
        scores, points, indoor = (out[0].tolist() for out in outputs)
        layouts = {
            name: Layout(name, tuple(row[: len(TEMPLATES[name].axes)]))
            for name, row in zip(CLASSES, points, strict=True)
        }
        fits = max(scores) >= model.settings.get("least_score", 0) and not is_flat(picture)
        return Scene(
            CLASSES[int(np.argmax(scores))] if fits else NO_STAGE,
            dict(zip(CLASSES, scores, strict=True)),
            layouts,
            indoor if model.settings.get("knows_places") else None,
        )


@lru_cache(maxsize=64)
def _soft_masks(stage: str, points: tuple[tuple[float, ...], ...]) -> Floats:
    return soft_masks([Layout(stage, one) for one in points or [()]])
