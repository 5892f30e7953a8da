"""Dissolves and fades, in which the picture changes its colours and the light does not."""

from collections import deque

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.view import View

_SPANS = (4, 6, 10, 16, 24, 36, 54)
# Of a dissolve: the correlation of its ends, how far its middle is from their mix, and its contrast there.
_UNRELATED, _OFF_THE_MIX, _CONTRAST_DIP = 0.4, 0.12, 0.75
_LEAST_GONE = 0.6
# A dissolve is noticed before its end, which comes about this share of its length later.
_STILL_TO_COME = 0.4
_LONGEST_FADE, _FADED = 120, 0.95


class DissolveFinder:
    """Call it with each view and the share of the last that is gone. Once for each dissolve it returns how
    many frames that has lasted, and otherwise 0.
    """

    def __init__(self) -> None:
        self._patterns: deque[Floats] = deque(maxlen=_SPANS[-1] + 1)
        self._gone: deque[float] = deque([0.0], maxlen=_SPANS[-1] + 1)

    def __call__(self, view: View, gone: float) -> int:
        self._gone.append(self._gone[-1] + gone)
        small = np.sqrt(np.abs(cv2.resize(view.colors[..., 1], (32, 18), interpolation=cv2.INTER_AREA)))
        self._patterns.append(last := (small - cv2.blur(small, (9, 9))).ravel().astype(np.float64))
        for span in (span for span in _SPANS if span < len(self._patterns)):
            if self._gone[-1] - self._gone[-1 - span] < _LEAST_GONE:
                continue
            first, middle = self._patterns[-1 - span], self._patterns[-1 - span // 2]
            energies = float(first @ first), float(last @ last)
            if first @ last < _UNRELATED * (energies[0] * energies[1]) ** 0.5:
                way, part = last - first, middle - first
                share = part @ way / (way @ way)
                off = (part @ part) / (way @ way) - share**2
                dips = middle @ middle < _CONTRAST_DIP * ((1 - share) * energies[0] + share * energies[1])
                if 0.3 < share < 0.7 and off < _OFF_THE_MIX and dips:
                    self._patterns.clear()
                    return span
        return 0


def dissolves(changes: Array) -> list[range]:
    """The frames of each."""
    found = [(frame, int(changes["dissolve"][frame])) for frame in np.flatnonzero(changes["dissolve"])]
    return [
        range(max(frame - span, 0), min(frame + round(_STILL_TO_COME * span) + 1, len(changes)))
        for frame, span in found
    ]


def fades(changes: Array) -> tuple[Floats, Floats]:
    """For each frame, the share of the picture that any fade has left, and that a fade to white has."""
    blank, contrast = np.isnan(changes["likeness"]), changes["contrast"]
    left, left_by_white = np.where(blank, 0.0, 1.0), 1.0 - changes["white"]
    for edge in np.flatnonzero(np.diff(blank)):
        origin, way = (edge, 1) if blank[edge] else (edge + 1, -1)
        frames = (origin + way * np.arange(1, _LONGEST_FADE)).clip(0, len(changes) - 1)
        rising = (np.diff(contrast[frames]) > 0.003 * contrast[frames[1:]]) & ~blank[frames[1:]]
        frames = frames[: np.argmin(rising) + 1]
        shares = np.minimum(contrast[frames] / contrast[frames[-1]] / _FADED, 1)
        for result in (left, left_by_white) if changes["white"][origin] else (left,):
            result[frames] = np.minimum(result[frames], shares)
    return left, left_by_white
