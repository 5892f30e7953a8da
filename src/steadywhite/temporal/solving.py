"""The light track from what was measured. Files, sequences, live frames and benchmarks all come here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.choices import Caution, Mode
from steadywhite.color.spaces import ColorSpace
from steadywhite.estimators.caution import believed
from steadywhite.temporal.agreement import belief
from steadywhite.temporal.chroma import DEGREE, EDITOR, Basis, length, to_chroma, to_light
from steadywhite.temporal.cuts import scenes_in, starts_in, without_flashes
from steadywhite.temporal.deflicker import exposure_flicker, flicker
from steadywhite.temporal.estimates import pooled_light
from steadywhite.temporal.fusion import Evidence, after_veto, offsets
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.transitions import dissolves, fades

# Deflickering keeps what is slower than about six times this many frames.
_DEFLICKER_SPREAD = 15.0
# A scene that caution has left within this of grey throughout is left as it is.
_GOOD_AS_IT_IS = 1.0 * DEGREE
# A step of log-brightness from which it tells of the tone curve.
_BRIGHTNESS_STEP = 0.03


@dataclass(frozen=True, kw_only=True)
class Policy:
    """`adaptation` is one that the user insists on. `veto` is false for a method that reads no pixels."""

    mode: Mode = Mode.FOLLOW
    caution: str = Caution.NORMAL
    deflicker_exposure: bool = False
    adaptation: str | None = None
    veto: bool = True


@dataclass(frozen=True)
class Scene:
    """The `frames` of some shots under one light. `shots` are slices of those, and `path` is the believed
    change of log-chroma since the first.
    """

    frames: Array
    shots: list[slice]
    changes: Array
    path: Floats
    evidence: Evidence

    def chroma(self, caution: str) -> Floats:
        """The light of each frame."""
        if not self.evidence.frames.size:
            return np.zeros_like(self.path)
        chroma = self.path + offsets(self.path, self.changes["gone"], self.evidence, caution)
        hedged = caution != Caution.NONE and not np.isnan(self.evidence.estimates["odds"]).all()
        return chroma * (not hedged or length(chroma).max() > _GOOD_AS_IT_IS)

    @property
    def confidence(self) -> float:
        return float(self.evidence.weights.sum() / max(self.evidence.estimates["frames"].sum(), 1))


class Analysis:
    """The `CHANGE` and the `ESTIMATE` of every frame, less those of flashes, fades and dissolves.

    `passing` is true for the frames of the last two.
    """

    def __init__(self, changes: Array, estimates: Array, space: ColorSpace, policy: Policy) -> None:
        self.space, self.policy, self.measured, self.asked = space, policy, changes, estimates
        self.changes, self.estimates = without_flashes(changes), estimates.copy()
        self.starts, self._dissolves = starts_in(self.changes), dissolves(self.changes)
        self.shots = scenes_in(self.changes, self.starts)
        left, self.left_by_white = fades(self.changes)
        self.passing = left < 1
        for frames in self._dissolves:
            self.passing[frames] = True
        # A step belongs to the frame at its end. That over blank frames is measured between the scene's own.
        shown = np.flatnonzero(~np.isnan(self.changes["likeness"]))
        spoiled = shown[1:][self.passing[shown[1:]] | self.passing[shown[:-1]]]
        self.changes["step"][spoiled] = self.changes["presence"][spoiled] = 0
        # Such estimates count only where there are no others.
        self.estimates["frames"] *= np.where(
            np.isnan(self.changes["likeness"]), 0, np.where(self.passing, 1e-3, 1)
        )

    def scene(self, shots: list[tuple[range, int | None]]) -> Scene:
        frames = np.concatenate([np.asarray(shot) for shot, _ in shots])
        changes, ends = self.changes[frames], np.cumsum([0, *(len(shot) for shot, _ in shots)])
        believed_shares = belief(changes)
        telling = believed_shares
        if self.policy.deflicker_exposure:
            telling = np.maximum(telling, np.abs(changes["step"][:, EDITOR, 2]) > _BRIGHTNESS_STEP)
        basis = Basis.shown_by(telling @ changes["curve"], self.space, self.policy.adaptation)
        steps = believed_shares[:, None] * changes["step"][:, basis.index, :2].astype(np.float64)
        for start, (_, earlier) in zip(ends[1:-1], shots[1:], strict=True):
            steps[start] = -steps[np.searchsorted(frames, earlier or 0) + 1 : start].sum(axis=0)
        evidence = Evidence.of(self.estimates[frames], basis)
        path = np.cumsum(after_veto(steps, evidence) if self.policy.veto else steps, axis=0)
        return Scene(frames, list(map(slice, ends[:-1], ends[1:])), changes, path, evidence)

    @cached_property
    def scenes(self) -> list[Scene]:
        return list(map(self.scene, self.shots))

    def track(self) -> LightTrack:
        count, mode = len(self.changes), self.policy.mode
        lights: Floats = np.empty((count, 3))
        confidence, exposures = np.empty(count), np.ones(count)
        adaptations: dict[int, str | None] = {}
        for scene in self.scenes:
            basis, chroma = scene.evidence.basis, self._chroma(scene)
            lights[scene.frames] = basis.light(chroma)
            asks = mode != Mode.DEFLICKER or self.space.domain == "camera"
            confidence[scene.frames] = scene.confidence if asks else 1.0
            for shot in scene.shots:
                adaptations[int(scene.frames[shot.start])] = basis.adaptation
                if self.policy.deflicker_exposure:
                    exposures[scene.frames[shot]] = self._exposures(scene, shot, chroma[shot])
        own = self._own_lights()
        if mode == Mode.PER_FRAME:
            lights, confidence = own, self.asked["confidence"]
        else:
            if mode == Mode.FILE:
                adaptations = self._as_one(lights, confidence)
            lights = self._through_transitions(lights)
        chosen = tuple(adaptations[start] for start in self.starts)
        return LightTrack(
            lights,
            self.space,
            tuple(self.starts),
            confidence,
            own,
            exposures=exposures if self.policy.deflicker_exposure else None,
            adaptations=chosen if any(chosen) else None,
        )

    def _chroma(self, scene: Scene) -> Floats:
        mode, chroma = self.policy.mode, scene.chroma(self.policy.caution)
        if mode in (Mode.SHOT, Mode.DEFLICKER):
            # Deflickering keeps the picture's own balance, but camera data has none.
            keeps = mode == Mode.DEFLICKER and self.space.domain == "rendered"
            for shot in scene.shots:
                chroma[shot] = 0 if keeps else np.median(chroma[shot], axis=0)
                if mode == Mode.DEFLICKER:
                    chroma[shot] += np.transpose(
                        [flicker(axis, _DEFLICKER_SPREAD) for axis in scene.path[shot].T]
                    )
        return chroma

    def _exposures(self, scene: Scene, shot: slice, chroma: Floats) -> Floats:
        """A correction keeps the luminance of grey, so it is luminance that is made steady."""
        basis = scene.evidence.basis
        light = (
            chroma
            if self.policy.mode == Mode.FOLLOW
            else scene.path[shot] + np.median(chroma - scene.path[shot], axis=0)
        )
        brightness = np.cumsum(scene.changes["step"][shot, basis.index, 2]) + basis.log_luminance(light)
        return np.asarray(np.exp(-exposure_flicker(brightness) * ~self.passing[scene.frames[shot]]))

    def _as_one(self, lights: Floats, confidence: Floats) -> dict[int, str | None]:
        """Fills in one balance, from all estimates as if the light never changed."""
        longest = max(self.scenes, key=lambda scene: len(scene.frames)).evidence.basis
        still = np.zeros(len(lights), self.changes.dtype)
        whole = Scene(
            np.arange(len(lights)),
            [],
            still,
            np.zeros((len(lights), 2)),
            Evidence.of(self.estimates, longest),
        )
        lights[:], confidence[:] = longest.light(whole.chroma(self.policy.caution)[0]), whole.confidence
        return dict.fromkeys(self.starts, longest.adaptation)

    def _through_transitions(self, lights: Floats) -> Floats:
        """The light glides through a dissolve, and goes as the picture fades to white."""
        chroma = to_chroma(lights)
        for frames in self._dissolves:
            chroma[frames] = np.linspace(chroma[frames[0]], chroma[frames[-1]], len(frames))
        chroma *= self.left_by_white[:, None]
        chroma[length(chroma) < 1e-9] = 0
        return np.where((self.passing | ~chroma.any(axis=1))[:, None], to_light(chroma), lights)

    def _own_lights(self) -> Floats:
        """What would be removed from each frame as a photo."""
        lights = self.asked["rgb"].copy()
        for frame in np.flatnonzero(~np.isnan(self.asked["odds"])):
            light = pooled_light(lights[frame], self.asked[frame : frame + 1], np.ones(1), self.space)
            lights[frame] = believed(light, self.policy.caution).rgb
        return lights
