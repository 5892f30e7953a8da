"""The default method: a learned model for camera data, and one for rendered photos and video."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.learned.network_input import network_planes, network_space, picked_planes
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

_KINDS = {"camera": "auto-camera", "rendered": "auto-rendered"}
_SIDES = range(16, 1025)
_AMPLE_SHARE, _SMALLEST_SHARE = 0.125, 0.005
# Between green and another channel. Pictures unlike any photo can drive a network further.
_WIDEST_RATIO = 50
# The expected error, in degrees, at which the confidence is one half.
_DOUBTFUL = {"camera": 4.0, "rendered": 6.0}


@dataclass(frozen=True, kw_only=True)
class Auto(Estimator):
    """`model` is a file made by `steadywhite train auto`; it replaces the shipped model of its own domain."""

    model: Path | None = None

    hedged = True

    @property
    def trained_on(self) -> tuple[str, ...]:
        models = [load_model(None, kind) for kind in _KINDS.values()]
        models += [load_model(self.model, *_KINDS.values())] if self.model else []
        return tuple(sorted({tag for model in models for tag in model.settings.get("trained_on", ())}))

    def estimate(self, picture: Picture) -> Illuminant | None:
        domain = picture.space.domain
        model = self._model(domain)
        if (side := model.settings.get("side", 0)) not in _SIDES:
            raise FileError(model.path, "is damaged: it states no usable input size")
        if is_flat(picture):
            return None
        planes, weights = _view(picture, side)
        if not (planes[:3] * weights).any():
            return None
        light, error, cast, evidence = model(
            planes=planes[None], weights=(weights / weights.max())[None, None]
        )
        light = np.clip(light[0], 1 / _WIDEST_RATIO, _WIDEST_RATIO)
        confidence = 1 / (1 + (float(error[0]) / _DOUBTFUL[domain]) ** 2)
        return Illuminant.of(
            light,
            network_space(picture),
            confidence=confidence,
            evidence=evidence[0],
            uncertainty=float(error[0]),
            cast_odds=None if domain == "camera" else float(cast[0]),
        )

    def _model(self, domain: str) -> Model:
        if self.model is not None:
            own = load_model(self.model, *_KINDS.values())
            if own.kind == _KINDS[domain]:
                return own
            notify(f"{self.model} is not for {domain} pictures, so the shipped model was used on those")
        return load_model(None, _KINDS[domain])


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
