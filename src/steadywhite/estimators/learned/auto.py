"""The default method: one network that sees what a picture shows, for photos and sensor data alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite.arrays import Floats
from steadywhite.color import virtual_camera
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.errors import notify
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.learned import histograms
from steadywhite.estimators.learned.auto_input import (
    RENDERED,
    USUAL_WHITE,
    View,
    as_usual_sensor,
    view_of,
)
from steadywhite.estimators.learned.network_input import network_space
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

KIND = "auto"
# More pictures at once no longer fit a processor's cache.
_BATCH = 8
_OPERATIONS = 10_000_000


class _Outputs(NamedTuple):
    """The network's, for one picture. The light is log(R/G) and log(B/G)."""

    light: Floats
    error: Floats
    cast: Floats
    evidence: Floats


@dataclass(frozen=True, kw_only=True)
class Auto(Estimator):
    """`model` is a file made by `steadywhite train`; it replaces the shipped one where it has learned.

    An estimate comes with its `uncertainty`, its `evidence` and, for a rendered picture, `cast_odds`.
    """

    model: Path | None = None

    hedged = True

    @property
    def trained_on(self) -> tuple[str, ...]:
        models = [load_model(None, KIND), load_model(None, histograms.KINDS["camera"]), self._own()]
        return tuple(sorted({tag for model in models for tag in model.settings.get("trained_on", ())}))

    def estimate(self, picture: Picture) -> Illuminant | None:
        model = self._model(picture.space.domain)
        if model.kind != KIND:
            return histograms.Histograms(model=self.model).estimate(picture)
        return _estimates(model, [picture])[0]

    def many(self, pictures: Sequence[Picture]) -> list[Illuminant]:
        """The light of each picture, found in batches on all cores."""
        domains = {picture.space.domain for picture in pictures}
        if len(domains) != 1 or (model := self._model(*domains)).kind != KIND:
            return super().many(pictures)
        lights = [Illuminant.unknown(picture.space) for picture in pictures]

        def work(start: int, stop: int) -> None:
            for first in range(start, stop, _BATCH):
                batch = [one.within(self.max_side) for one in pictures[first : min(first + _BATCH, stop)]]
                for index, light in enumerate(_estimates(model, batch), first):
                    if light is not None:
                        lights[index] = light.in_space(pictures[index].space)

        in_bands(work, len(pictures), _OPERATIONS)
        return lights

    def _own(self) -> Model:
        return load_model(self.model, KIND, *histograms.KINDS.values())

    def _model(self, domain: str) -> Model:
        own = self._own()
        if own.kind == histograms.KINDS[domain] or domain in own.settings.get("domains", ()):
            return own
        notify(f"{self.model} is not for {domain} pictures, so the shipped model was used on those")
        return load_model(None, KIND)


def second_opinion(view: View) -> Floats:
    """What `histograms` makes of camera data. It errs otherwise than the network, which takes it in."""
    if view.kind == RENDERED:
        return np.zeros(2, np.float32)
    model = load_model(None, histograms.KINDS["camera"])
    light = histograms.read_planes(model, *as_usual_sensor(view))[0]
    return np.asarray(np.log(light[::2] / light[1]) - USUAL_WHITE, np.float32)


def _view(model: Model, picture: Picture) -> View | None:
    calibrated = bool(model.settings.get("calibrated"))
    return None if is_flat(picture) else view_of(picture, calibrated=calibrated)


def _estimates(model: Model, pictures: Sequence[Picture]) -> list[Illuminant | None]:
    views = [_view(model, picture) for picture in pictures]
    answers = iter(_run(model, [view for view in views if view]) if any(views) else ())
    pairs = zip(views, pictures, strict=True)
    return [_illuminant(next(answers), view, picture) if view else None for view, picture in pairs]


def _run(model: Model, views: Sequence[View]) -> list[_Outputs]:
    outputs = model(
        pixels=np.stack([view.pixels for view in views]),
        weights=np.stack([view.weights[None] for view in views]),
        kind=np.eye(3, dtype=np.float32)[[view.kind for view in views]],
        second=np.stack([second_opinion(view) for view in views]),
    )
    return [_Outputs(*one) for one in zip(*outputs, strict=True)]


def _light(chroma: Floats, view: View) -> Floats:
    """From the network's two numbers to RGB in `network_space`."""
    widest = np.log(histograms.WIDEST_RATIO)
    gains = np.exp(chroma.clip(-widest, widest) @ [[1, 0, 0], [0, 0, 1]])
    return virtual_camera.rendered_light(gains, SRGB) if view.kind == RENDERED else gains * view.white


def _illuminant(found: _Outputs, view: View, picture: Picture) -> Illuminant:
    return Illuminant.of(
        _light(found.light, view),
        network_space(picture),
        confidence=histograms.confidence(float(found.error), picture.space.domain),
        evidence=view.placed(found.evidence, picture),
        uncertainty=float(found.error),
        cast_odds=float(found.cast) if view.kind == RENDERED else None,
    )
