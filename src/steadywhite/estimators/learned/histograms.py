"""A small network that reads a picture as histograms of its colours: the steadiest method on camera data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color import virtual_camera
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.errors import FileError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.learned.auto_input import USUAL_GAINS, as_usual_sensor, view_of
from steadywhite.estimators.learned.network_input import network_planes, network_space, picked_planes
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

# The kinds of model file, by what they read. The names are those that such files have always stored.
KINDS = {"camera": "auto-camera", "rendered": "auto-rendered"}
_SIDES = range(16, 1025)
_AMPLE_SHARE, _SMALLEST_SHARE = 0.125, 0.005
# Between green and another channel. Pictures unlike any photo can drive a network further.
WIDEST_RATIO = 50
# The expected error, in degrees, at which the confidence is one half.
_DOUBTFUL = {"camera": 4.0, "rendered": 6.0}
# How much larger an angle is in linear sRGB than on a sensor.
_RENDERED_ANGLE = 2.0
# A model of release 0.1.0 decides for itself: the log odds at which it removes half a cast, and how sharply.
_GATE_CENTRE, _GATE_SLOPE = 1.1, 3.0


@dataclass(frozen=True, kw_only=True)
class Histograms(Estimator):
    """`model` is a file made by `steadywhite train histograms`; by default the shipped one, for camera data.

    A model for camera data is shown a rendered picture as the usual sensor would have recorded it.
    """

    model: Path | None = None

    hedged = True

    @property
    def trained_on(self) -> tuple[str, ...]:
        return tuple(load_model(self.model, *KINDS.values()).settings.get("trained_on", ()))

    def estimate(self, picture: Picture) -> Illuminant | None:
        model, domain = load_model(self.model, *KINDS.values()), picture.space.domain
        if (side := model.settings.get("side", 0)) not in _SIDES:
            raise FileError(model.path, "is damaged: it states no usable input size")
        if domain == "camera" and model.kind != KINDS[domain]:
            raise FileError(model.path, "holds a model for rendered pictures, and this is camera data")
        if is_flat(picture):
            return None
        if model.kind != KINDS[domain]:
            return _through_virtual_camera(model, picture)
        planes, weights = _view(picture, side)
        if not (planes[:3] * weights).any():
            return None
        light, error, cast, evidence = read_planes(model, planes, weights)
        odds = cast if domain == "rendered" and model.settings.get("gives_odds") else None
        if domain == "rendered" and odds is None:
            light = light ** (0.5 + 0.5 * np.tanh(_GATE_SLOPE / 2 * (cast - _GATE_CENTRE)))
        return Illuminant.of(
            light,
            network_space(picture),
            confidence=confidence(error, domain),
            evidence=evidence,
            uncertainty=error,
            cast_odds=odds,
        )


def confidence(error: float, domain: str) -> float:
    """From the error to expect, in degrees."""
    return 1 / (1 + (error / _DOUBTFUL[domain]) ** 2)


def read_planes(model: Model, planes: Floats, weights: Floats) -> tuple[Floats, float, float, Floats]:
    """The light, its expected error, the log odds of a cast, and the evidence of each pixel."""
    light, error, cast, evidence = model(planes=planes[None], weights=(weights / weights.max())[None, None])
    return np.clip(light[0], 1 / WIDEST_RATIO, WIDEST_RATIO), float(error[0]), float(cast[0]), evidence[0]


def _through_virtual_camera(model: Model, picture: Picture) -> Illuminant | None:
    if (view := view_of(picture)) is None:
        return None
    light, error, _, evidence = read_planes(model, *as_usual_sensor(view))
    return Illuminant.of(
        virtual_camera.rendered_light(light / USUAL_GAINS, SRGB),
        confidence=confidence(_RENDERED_ANGLE * error, "rendered"),
        evidence=view.placed(evidence, picture),
        uncertainty=_RENDERED_ANGLE * error,
    )


def _view(picture: Picture, side: int) -> tuple[Floats, Floats]:
    """A network's planes, and how much each pixel counts."""
    if picture.space.domain == "camera":
        size = min(side, picture.height), min(side, picture.width)
        planes, given = network_planes(picture, *size), picture.thumbnail(*size).weights
    else:
        picked = picture.sampled(side, side)
        # A small mask or region is sampled more closely, so that enough of its pixels are read.
        share = (picked.valid if picked.weights is None else picked.valid & (picked.weights > 0)).mean()
        if share < _AMPLE_SHARE:
            side = round(side * (_AMPLE_SHARE / max(float(share), _SMALLEST_SHARE)) ** 0.5)
            picked = picture.sampled(side, side)
        planes, given = picked_planes(picked, side), picked.weights
    return planes, planes[3] if given is None else planes[3] * given
