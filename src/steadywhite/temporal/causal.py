"""The light of each frame from the past alone."""

from copy import copy

import numpy as np

from steadywhite.choices import Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.caution import believed
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import LONGEST_FLASH, Change, ChangeMeter
from steadywhite.temporal.chroma import to_chroma, to_light
from steadywhite.temporal.cuts import is_cut
from steadywhite.temporal.fusion import DeadBand, Offset
from steadywhite.temporal.tracking import ESTIMATE_EVERY, Schedule, mode_for


class LightFollower:
    """The forward half of a light track."""

    def __init__(self, estimator: Estimator, caution: str) -> None:
        self._caution = caution
        self._estimator, self._meter, self._schedule = estimator, ChangeMeter(), Schedule(ESTIMATE_EVERY)
        self._offset, self._band = Offset(), DeadBand()
        self._likeness, self._confidence = 1.0, 0.0
        # The state before each of the latest frames, to go back to if they prove to be a flash.
        self._earlier: list[tuple[Offset, DeadBand]] = []

    def __call__(self, picture: Picture) -> Illuminant:
        if mode_for(self._estimator, picture.space, Mode.FOLLOW) == Mode.PER_FRAME:
            return self._estimator(picture)
        change = self._meter(picture)
        if change.flash:
            self._offset, self._band = self._earlier[-change.flash]
        self._earlier = [*self._earlier[1 - LONGEST_FLASH :], (copy(self._offset), copy(self._band))]
        if not change.blank:
            self._advance(change, picture)
        if (held := self._band.held) is None:
            return Illuminant.unknown(picture.space)
        return Illuminant.of(
            to_light(np.array([held.real, held.imag])), picture.space, confidence=self._confidence
        )

    def _advance(self, change: Change, picture: Picture) -> None:
        # With no next frame to consult, the end of fast motion counts as no cut.
        if is_cut(change.likeness, self._likeness):
            self._offset, self._band = Offset(), DeadBand()
        self._likeness, measured = change.likeness, complex(change.warm, change.cool)
        self._offset.loosen(change.drift)
        if self._schedule.is_due(change):
            light = believed(self._estimator.measure(picture), self._caution)
            self._offset.observe(complex(*to_chroma(light)) - measured, light.confidence * ESTIMATE_EVERY)
            self._confidence = light.confidence or self._confidence
        if self._offset.precision:
            self._band(measured + self._offset.value, change.noise)
