"""The light of each frame from the past alone: the end of the track of the latest frames."""

from functools import partial

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.choices import Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.estimators.base import Estimator
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.agreement import belief
from steadywhite.temporal.change import ROW_SIZE, ChangeMeter, as_changes
from steadywhite.temporal.chroma import DEGREE, Basis, length
from steadywhite.temporal.estimates import NOT_ASKED, pooled_light, robust_mean, row_of
from steadywhite.temporal.fusion import fading
from steadywhite.temporal.solving import Policy, Scene
from steadywhite.temporal.tracking import Record

# So many frames are remembered. Then the oldest give way to one estimate that stands for them all.
_REMEMBERED, _FORGOTTEN = 640, 128
# Between two estimates, a step is judged from this many frames.
_RECENT = 32
# How far second thoughts may move the balance in one frame: as a scene begins, and later by a share of the
# way that is left, within bounds.
_SETTLING, _EASING, _SETTLED = 8 * DEGREE, 0.05, (0.05 * DEGREE, 0.3 * DEGREE)


class LightFollower:
    """Call it with each picture. `adaptation` is the one that suits the light that it returned last."""

    def __init__(self, estimator: Estimator, policy: Policy) -> None:
        self._estimator, self._policy, self._meter = estimator, policy, ChangeMeter()
        self._record: Record | None = None
        self._basis: Basis | None = None
        self._shown, self._goal = np.zeros(2), np.zeros(2)
        self._age, self._confidence, self._passing = 0, 0.0, False

    @property
    def adaptation(self) -> str | None:
        return self._basis.adaptation if self._basis else None

    def __call__(self, picture: Picture) -> Illuminant:
        record = self._record = self._record or Record(picture.space, self._estimator, self._policy)
        if record.policy.mode == Mode.PER_FRAME:
            return self._estimator(picture)
        due = record.add(self._meter(picture), partial(self._estimator.measure, picture))
        recent = as_changes(record.changes[-_RECENT * ROW_SIZE :])
        is_full = len(record.changes) > _REMEMBERED * ROW_SIZE
        if due or is_full or self._passing or recent["flash"][-1] or recent["seen"][-1]:
            self._reconsider(record)
        elif self._basis is not None:
            step = belief(recent)[-1] * recent["step"][-1, self._basis.index, :2]
            self._shown, self._goal, self._age = self._shown + step, self._goal + step, self._age + 1
        if self._basis is None or recent["white"][-1]:
            return Illuminant.unknown(picture.space)
        way = self._goal - self._shown
        reach = max(_SETTLING / (1 + self._age) ** 1.5, np.clip(_EASING * length(way), *_SETTLED))
        self._shown = self._goal if length(way) <= reach else self._shown + way * reach / length(way)
        rgb = self._basis.light(self._shown) if length(self._shown) > 1e-9 else np.ones(3)
        return Illuminant.of(rgb, record.space, confidence=self._confidence)

    def _reconsider(self, record: Record) -> None:
        analysis = record.analysis()
        count = len(analysis.changes)
        scene = analysis.scene(max(analysis.shots, key=lambda shots: shots[-1][0].stop))
        basis, latest = scene.evidence.basis, analysis.changes[-1]
        self._goal, self._confidence = scene.chroma(self._policy.caution)[-1], scene.confidence
        self._age, self._passing = len(scene.frames) - 1, bool(analysis.passing[-1])
        if self._basis is None or analysis.starts[-1] == count - 1 or latest["flash"]:
            self._shown = self._goal
        else:
            step = scene.path[-1] - scene.path[-2:][0]
            self._shown = basis.chroma(self._basis.light(self._shown)) + step
        self._basis = basis
        if count > _REMEMBERED:
            first = analysis.scene(
                next(s for s in analysis.shots if any(_FORGOTTEN in shot for shot, _ in s))
            )
            del record.changes[: _FORGOTTEN * ROW_SIZE], record.estimates[: _FORGOTTEN * len(NOT_ASKED)]
            for place, number in enumerate(_summary(first, int(np.searchsorted(first.frames, _FORGOTTEN)))):
                record.estimates[place] = number


def _summary(scene: Scene, last: int) -> tuple[float, ...]:
    """One estimate of a frame, for all of a scene's up to it. They fade as the view is replaced."""
    evidence = scene.evidence
    old = evidence.frames <= last
    if not old.any():
        return NOT_ASKED
    weights, estimates = evidence.weights[old], evidence.estimates[old]
    chroma: Floats = (
        robust_mean(evidence.chroma[old] - scene.path[evidence.frames[old]], weights) + scene.path[last]
    )
    light = pooled_light(evidence.basis.light(chroma), estimates, weights, evidence.basis.space)
    return row_of(light, estimates["frames"].sum() * fading(scene.changes["gone"][:last]))
