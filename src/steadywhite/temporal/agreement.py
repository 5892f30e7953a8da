"""Believe a measured change only as far as distinct colours across the frame agree on it."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.chroma import DEGREE, EDITOR, length, ramp
from steadywhite.temporal.shifts import QUARTERS

# Spans of frames, each with the least change that counts over it. Content mimics a slow change best.
_SPANS = {1: 0.35 * DEGREE, 4: 0.7 * DEGREE, 16: 1.2 * DEGREE, 64: 1.6 * DEGREE, 512: 2.5 * DEGREE}
# A witness agrees in full while it is within the first share of the change, and not at all from the second.
_NEAR, _FAR = 0.4, 0.8
# The share of the witnesses that must agree for some belief, and for full belief.
_SOME, _MOST = 0.6, 0.8
# A step of this size is a jump, and says nothing for the slow change around it.
# But compression turns a slow change into lumps, which reach some parts of the frame before others.
_JUMP, _LUMP = 1.0 * DEGREE, 2.5 * DEGREE
_USUAL_BLEND, _BLEND_DOUBT = 0.01, 80.0
# Flicker does not pause for less than this many frames.
_PAUSE = 6


def belief(changes: Array) -> Floats:
    """For each frame, the share of its measured step that is a change of light.

    Each step is judged alone, and then as a part of longer and longer spans.
    """
    steps, presence = changes["step"][:, EDITOR, None, :2], changes["presence"]
    # An absent witness follows the others, and has no say.
    said = np.concatenate([steps, steps + presence[..., None] * (changes["witnesses"] - steps)], axis=1)
    sizes, blending = length(steps[:, 0]), _BLEND_DOUBT * np.maximum(changes["blend"] - _USUAL_BLEND, 0)
    believed = _agreed(said, presence, _SPANS[1] * (1 + changes["gone"] + blending))
    believed = np.maximum(believed, _amid_flicker(believed, sizes))
    slow = (sizes < _JUMP) | ((sizes < _LUMP) & (believed < 0.5))
    for shorter, span in pairwise(_SPANS):
        if shorter >= len(changes):
            break
        span, least = min(span, len(changes)), _SPANS[span]
        # Errors creep in as points are replaced, and as surfaces turn into others.
        least *= 1 + np.minimum(_sums(changes["gone"], span), 2) + _sums(blending, span)
        found = _agreed(_sums(said * slow[:, None, None], span), _sums(presence, span), least)
        believed = np.maximum(believed, _widened(found, span) * slow)
    return believed


def _agreed(said: Floats, presence: Floats, least: Floats) -> Floats:
    """`said` holds the common shift and then each witness's. Both places and colours must agree."""
    size = length(said[:, 0])
    if not (size > least).any():
        return np.zeros(len(said))
    apart = length(said[:, 1:] - said[:, :1]) / np.maximum(size, least)[:, None]
    agreeing = presence * (1 - ramp(apart, _NEAR, _FAR))
    places, colors = (
        agreeing[:, part].sum(axis=1) / (presence[:, part].sum(axis=1) + 1e-9)
        for part in (np.s_[:QUARTERS], np.s_[QUARTERS:])
    )
    return ramp(np.minimum(places, colors), _SOME, _MOST) * ramp(size / least, 1, 1.5)


def _amid_flicker(believed: Floats, sizes: Floats) -> Floats:
    """Among several believed steps, any that is not much larger is believed too."""
    count, total = (_sums(np.pad(values, _PAUSE), 2 * _PAUSE + 1) for values in (believed, believed * sizes))
    return ramp(count, 2, 3) * (sizes * count < 3 * total)


def _sums(values: Floats, span: int) -> Floats:
    """Of each run of `span` rows."""
    totals = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0, dtype=np.float64)
    return np.asarray(totals[span:] - totals[:-span])


def _widened(found: Floats, span: int) -> Floats:
    """For each frame, the best of the runs that hold it."""
    return np.asarray(sliding_window_view(np.pad(found, span - 1), span).max(axis=1))
