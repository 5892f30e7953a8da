"""The track that makes frames look as a reference does."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.choices import Caution, Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError, notify
from steadywhite.temporal.chroma import DEGREE, Basis, length, to_chroma, to_light
from steadywhite.temporal.comparison import match_palettes, palette_of, shift_between
from steadywhite.temporal.estimates import as_estimates
from steadywhite.temporal.solving import Analysis, Scene
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.view import View

# Views kept of a video: at even steps, and after cuts. Then those of a scene that are compared, and how
# many of the reference's each is tried against.
_EVEN_VIEWS, _CUT_VIEWS, _COMPARED, _CANDIDATES = 8, 48, 4, 3
_ALIKE = 0.2 * DEGREE
# From this overlap, two palettes show a difference of light better than two estimates do.
_LIKE_PALETTE = 0.6
# How two views were compared, from the best way to the worst.
_BY_POINTS, _BY_PALETTE = 0, 1
_UNRELATED = (
    "shows little in common with the file to match, so it was matched by the estimates of their lights"
)


class Samples:
    """A bounded number of a video's views, by frame. `add` is a `ChangeMeter`'s `watch`."""

    def __init__(self) -> None:
        self._even: dict[int, View] = {}
        self._after_cuts: dict[int, View] = {}
        self._stride, self._was_new = 1, True

    def add(self, frame: int, view: View, is_new: bool) -> None:
        if self._was_new and not is_new and len(self._after_cuts) < _CUT_VIEWS:
            self._after_cuts[frame] = view
        if frame % self._stride == 0:
            self._even[frame] = view
        if len(self._even) > _EVEN_VIEWS:
            self._stride *= 2
            self._even = {at: kept for at, kept in self._even.items() if at % self._stride == 0}
        self._was_new = is_new

    def of(self, frames: Array) -> dict[int, View]:
        views = self._even | self._after_cuts
        return {frame: views[frame] for frame in np.intersect1d(frames, list(views)).tolist()}


@dataclass(frozen=True)
class _Sight:
    """A view of the reference. `away` is the light by which it differs from the usual look of its scene."""

    view: View
    away: Illuminant

    @cached_property
    def palette(self) -> Array:
        return palette_of(self.view)

    def in_space(self, space: ColorSpace) -> "_Sight":
        colors = self.view.colors.copy()
        colors[..., :3] = np.maximum(colors[..., :3] @ self.view.space.matrix_to(space).T, 1e-6)
        return _Sight(replace(self.view, colors=colors, space=space), self.away.in_space(space))


@dataclass(frozen=True)
class _Comparison:
    """`shift` is 2 x 2: the log-chroma of a frame less that of a sight, in both bases."""

    way: int
    frame: int
    sight: _Sight
    shift: Floats
    curve: Floats


@dataclass(frozen=True)
class Reference:
    """A clip or a photo as it looks now. `light` is the method's estimate of the cast in it."""

    sights: list[_Sight]
    light: Illuminant

    @classmethod
    def of(cls, analysis: Analysis, samples: Samples) -> Self:
        _refuse_camera_data(analysis.space)
        sights = []
        for scene in analysis.scenes:
            away = scene.evidence.basis.light(scene.path - np.median(scene.path, axis=0))
            for frame, view in samples.of(scene.frames).items():
                sights.append(
                    _Sight(view, Illuminant.of(away[np.searchsorted(scene.frames, frame)], analysis.space))
                )
        if not sights:
            raise UsageError("shows nothing to match: it is black, clipped, masked or one flat colour")
        longest = max(analysis.scenes, key=lambda scene: len(scene.frames))
        usual = longest.evidence.basis.light(np.median(longest.chroma(Caution.NONE), axis=0))
        return cls(sights, Illuminant.of(usual, analysis.space))

    def track_for(self, analysis: Analysis, samples: Samples) -> LightTrack:
        """Each scene's own track, moved so that it ends at the reference's look and not at grey."""
        space, policy = analysis.space, analysis.policy
        _refuse_camera_data(space)
        sights = [sight.in_space(space) for sight in self.sights]
        compared = [_compare(samples.of(scene.frames), sights) for scene in analysis.scenes]
        curve = sum((one.curve for found in compared for one in found), np.zeros(2))
        policy = replace(policy, adaptation=Basis.shown_by(curve, space, policy.adaptation).adaptation)
        analysis = Analysis(analysis.measured, analysis.asked, space, policy)
        # The lights to remove take the place of the estimates, so that modes and transitions work as ever.
        wanted = as_estimates(np.tile((1, 1, 1, 0, np.nan, np.nan, 1), len(analysis.changes)))
        for scene, found in zip(analysis.scenes, compared, strict=True):
            wanted["rgb"][scene.frames] = scene.evidence.basis.light(self._chroma(scene, found))
            wanted["confidence"][scene.frames] = 1.0 if found else scene.confidence
        if any(
            scene.confidence and not found for scene, found in zip(analysis.scenes, compared, strict=True)
        ):
            notify(_UNRELATED)
        mode = Mode.FOLLOW if policy.mode == Mode.PER_FRAME else policy.mode
        track = Analysis(analysis.measured, wanted, space, replace(policy, mode=mode)).track()
        chroma = to_chroma(track.lights)
        return replace(track, lights=to_light(chroma * (length(chroma).max() > _ALIKE)), estimates=None)

    def _chroma(self, scene: Scene, found: list[_Comparison]) -> Floats:
        basis = scene.evidence.basis
        if not found:
            return np.asarray(scene.chroma(Caution.NONE) - basis.chroma(self.light.in_space(basis.space)))
        offsets = [
            one.shift[basis.index]
            + basis.chroma(one.sight.away)
            - scene.path[np.searchsorted(scene.frames, one.frame)]
            for one in found
        ]
        return np.asarray(scene.path + np.median(offsets, axis=0))


def _compare(views: dict[int, View], sights: list[_Sight]) -> list[_Comparison]:
    """Those of the best way that works."""
    found = []
    for frame in list(views)[:: -(-len(views) // _COMPARED) or 1]:
        palette = palette_of(views[frame])
        matches = [(match_palettes(sight.palette, palette), sight) for sight in sights]
        for match, sight in sorted(matches, key=lambda pair: -pair[0].overlap)[:_CANDIDATES]:
            if shift := shift_between(sight.view, views[frame]):
                found.append(_Comparison(_BY_POINTS, frame, sight, shift.common[:, :2], shift.curve))
            elif match.overlap > _LIKE_PALETTE:
                found.append(_Comparison(_BY_PALETTE, frame, sight, match.shift, np.zeros(2)))
    return [one for one in found if one.way == min(other.way for other in found)]


def _refuse_camera_data(space: ColorSpace) -> None:
    if space.domain == "camera":
        raise UsageError("is camera data, which has no look to match yet; for that use --reference")
