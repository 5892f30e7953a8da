"""Dissolves and fades, in which the picture changes its colours and the light does not."""

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.motion import Motion, pixel_grid
from steadywhite.temporal.view import View

# In shares of the picture's contrast: the most that a pixel counts for in one frame; and how much a
# dissolve blends in each frame at least, and in all.
_STEEPEST, _SLOWEST_BLEND, _LEAST_BLEND = 0.3, 0.0035, 0.2
# Points that slip in a long pan blend too, but on average more slowly than this.
_BRISK_BLEND = 0.012
# Two pictures mixed have less detail than either. And most of the first one's points are lost.
_DETAIL_DIP, _LEAST_GONE = 0.94, 0.4
# A fade takes at most so many frames, and ends with less than this share of the contrast.
_LONGEST_FADE, _FAINT = 120, 0.7
_BARELY_FADED = 0.999


def contrast_and_detail(view: View) -> tuple[float, float]:
    levels = view.levels
    contrast, detail = (
        float(cv2.meanStdDev(p)[1][0, 0]) for p in (levels, levels - cv2.blur(levels, (7, 7)))
    )
    return contrast, detail


class BlendMeter:
    """How fast one picture turns into another: most surfaces then change steadily, each in its own way."""

    def __init__(self) -> None:
        self._last: Floats | float = 0.0

    def __call__(self, before: View, after: View, motion: Motion) -> float:
        levels, targets = before.levels, motion.targets[::2, ::2] / 2
        change = cv2.remap(after.levels, targets, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        contrast = max(float(levels.std()), 0.1 * float(levels.mean()))
        change = (change - levels) / contrast
        change = np.clip(change - _middle(change), -_STEEPEST, _STEEPEST)
        # What a change of exposure or a fade explains is taken out.
        weights = 1 / (1 + (change / (3 * _middle(np.abs(change)) + 1e-6)) ** 2)
        weights /= weights.sum()
        levels = levels - np.vdot(weights, levels)
        slope = np.vdot(weights * levels, change) / (np.vdot(weights * levels, levels) + 1e-12)
        change = cv2.blur(change - np.vdot(weights, change) - np.float32(slope) * levels, (3, 3))
        steady = np.copysign(np.minimum(np.abs(change), np.abs(self._last)), change * self._last)
        self._last = cv2.remap(change, 2 * pixel_grid(*levels.shape) - targets, None, cv2.INTER_LINEAR)
        return _middle(steady)


def _middle(image: Floats) -> float:
    values = image[::2, ::2].ravel()
    return float(np.partition(values, values.size // 2)[values.size // 2])


def dissolves(changes: Array) -> list[range]:
    """The frames of each, with one on either side."""
    blend, detail, found = changes["blend"], changes["detail"], []
    active = np.convolve(np.pad(blend, 2), np.ones(5) / 5, "valid") > _SLOWEST_BLEND
    for start, stop in np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2):
        run = blend[start:stop]
        if run.sum() < _LEAST_BLEND or changes["gone"][start:stop].sum() < _LEAST_GONE:
            continue
        core = start + np.flatnonzero(run > np.quantile(run, 0.9) / 4)
        frames = range(max(core[0] - 2, 0), min(core[-1] + 2, len(changes)))
        middle = slice(len(frames) // 4, len(frames) - len(frames) // 4)
        unmixed = np.linspace(detail[frames[0]], detail[frames[-1]], len(frames))
        if blend[frames].mean() < _BRISK_BLEND:
            continue
        if detail[frames].all() and (detail[frames] / unmixed)[middle].mean() < _DETAIL_DIP:
            found.append(frames)
    return found


def fades(changes: Array) -> tuple[Floats, Floats]:
    """For each frame, the share of the picture that any fade has left, and that a fade to white has."""
    blank, contrast = np.isnan(changes["likeness"]), changes["contrast"]
    left, left_by_white = np.where(blank, 0.0, 1.0), 1.0 - changes["white"]
    for edge in np.flatnonzero(np.diff(blank)):
        origin, way = (edge, 1) if blank[edge] else (edge + 1, -1)
        frames = (origin + way * np.arange(1, _LONGEST_FADE)).clip(0, len(changes) - 1)
        rising = (np.diff(contrast[frames]) > 0.003 * contrast[frames[1:]]) & ~blank[frames[1:]]
        # Its faint end is lost in the scene's own changes of contrast, so some more frames are counted in.
        last = int(np.argmin(rising))
        frames = frames[: last + last // 3 + 1]
        shares = np.minimum(contrast[frames] / contrast[frames[last]], _BARELY_FADED)
        shares[last:] = _BARELY_FADED
        if shares[0] > _FAINT:
            continue
        for result in (left, left_by_white) if changes["white"][origin] else (left,):
            result[frames] = np.minimum(result[frames], shares)
    return left, left_by_white
