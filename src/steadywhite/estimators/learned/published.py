"""What the published learned methods share: a model file, and a picture as that model learned to see it."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.learned.network_input import network_planes, network_space
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

LARGEST_SIDE = 2048
# A pixel with a channel this near to the picture's maximum may be clipped.
NEAR_PEAK = 0.98

# From balanced camera RGB to linear sRGB: the mean of the eight cameras of NUS.
_TYPICAL_CAMERA = np.array([[1.60, -0.54, -0.06], [-0.19, 1.59, -0.40], [0.08, -0.61, 1.53]])
_DIMMEST_CHANNEL = 0.01


@dataclass(frozen=True)
class View:
    """`planes` is as `network_planes` makes it, with a maximum of 1. `weights` is H x W, 0 where masked."""

    planes: Floats
    weights: Floats


@dataclass(frozen=True)
class Answer:
    light: Floats
    confidence: float = 1.0
    evidence: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class Learned(Estimator):
    """`model` is a file made by `steadywhite train`; by default the shipped one."""

    kind: ClassVar[str]

    model: Path | None = None

    @property
    def trained_on(self) -> tuple[str, ...]:
        return tuple(load_model(self.model, self.kind).settings.get("trained_on", ()))

    def estimate(self, picture: Picture) -> Illuminant | None:
        model = load_model(self.model, self.kind)
        to_model = self._to_model(picture, model)
        view = self._view(picture, model, to_model)
        answer = None if view is None else self._answer(model, view)
        if answer is None:
            return None
        light = np.linalg.solve(to_model, answer.light)
        if not (np.isfinite(light).all() and light.max() > 0):
            return None
        light = np.maximum(light, _DIMMEST_CHANNEL * light.max())
        space = network_space(picture)
        return Illuminant.of(light, space, confidence=answer.confidence, evidence=answer.evidence)

    @abstractmethod
    def _answer(self, model: Model, view: View) -> Answer | None:
        """The light in the colours of `view`; None if nothing shows it."""

    def _to_model(self, picture: Picture, model: Model) -> Floats:
        """Cameras never see a grey light, so a rendered picture is shown as a typical one would record it."""
        if picture.space.domain == "camera" or model.settings.get("domain") != "camera":
            return np.eye(3)
        notify(
            f"{self.kind} learned from camera data, and this picture is rendered: "
            "the estimate is rough; auto has a model for such pictures"
        )
        return np.diag(usual_light(model)) @ np.linalg.inv(_TYPICAL_CAMERA)

    @staticmethod
    def _view(picture: Picture, model: Model, to_model: Floats) -> View | None:
        height, width = model.settings.get("height"), model.settings.get("width")
        if not (
            type(height) is type(width) is int
            and 0 < min(height, width) <= max(height, width) <= LARGEST_SIDE
        ):
            raise FileError(model.path, "is damaged: it states no usable input size")
        if is_flat(picture):
            return None
        planes = network_planes(picture, height, width)
        pixels = np.tensordot(to_model.astype(np.float32), planes[:3], 1)
        given = picture.thumbnail(height, width).weights
        weights = planes[3] if given is None else planes[3] * given
        if not (pixels * weights).any():
            return None
        return View(np.concatenate([pixels / pixels.max(), planes[3:]]), weights / weights.max())


@dataclass(frozen=True, kw_only=True)
class Network(Learned):
    """A model from planes and weights to the light and, if it has one, a map of its evidence."""

    def _answer(self, model: Model, view: View) -> Answer:
        light, *evidence = model(planes=view.planes[None], weights=view.weights[None, None])
        return Answer(light[0], evidence=evidence[0][0] if evidence else None)


def usual_light(model: Model) -> Floats:
    """The median of the lights that a model learned from."""
    try:
        light = np.array(model.settings["usual_light"], dtype=np.float64).reshape(3)
    except (KeyError, TypeError, ValueError):
        light = np.zeros(3)
    if not 0 < light.min() <= light.max() < np.inf:
        raise FileError(model.path, "is damaged: it states no usable light")
    return light
