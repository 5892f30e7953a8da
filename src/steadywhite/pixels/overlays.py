"""Borders and bars: flat bands that were added around a picture, and say nothing about its light."""

import numpy as np

from steadywhite.arrays import Array, Mask

# As shares of the range: how far most of a flat band strays, and how far compression takes the rest.
_EXACT, _NEAR = 3 / 255, 7 / 255
# As shares of a line: what is of the band's colour in a plain line and in one with a caption, and what
# changes abruptly where the picture begins.
_PLAIN, _CAPTIONED, _EDGE = 0.97, 0.45, 0.3
# Compression smears a picture over this many lines of its border.
_SMEAR = 8
_LAYERS = 3


def inside_borders(pixels: Array, span: float) -> tuple[slice, slice]:
    """The rows and columns of H x W x 3 stored values within any borders. `span` is white minus black.

    A band counts only if it ends in a straight edge, so a clear sky or a plain backdrop is kept.

    >>> framed = np.pad(np.arange(300).reshape(10, 10, 3) % 200, [(2, 2), (3, 0), (0, 0)])
    >>> inside_borders(framed, 255)
    (slice(2, 12, None), slice(3, 13, None))
    """
    top, left, (bottom, right) = 0, 0, pixels.shape[:2]
    for _ in range(_LAYERS):
        part = pixels[top:bottom, left:right]
        turned = part.swapaxes(0, 1)
        above, below, before, after = (_band(side, span) for side in (part, part[::-1], turned, turned[::-1]))
        if not above + below + before + after or above + below >= len(part) or before + after >= len(turned):
            break
        top, bottom, left, right = top + above, bottom - below, left + before, right - after
    return slice(top, bottom), slice(left, right)


def _band(lines: Array, span: float) -> int:
    """How many of the first lines are a border, with any caption on it."""
    first = lines[0].astype(np.float32)
    color = first.mean(0)
    if _like(first, color, _NEAR * span).mean() < _PLAIN:
        return 0
    half = lines[: (len(lines) + 1) // 2].astype(np.float32, order="C")
    shares = _like(half, color, _NEAR * span).mean(1)
    reach = int(np.argmax(np.append(shares, 0) < _CAPTIONED))
    width = 1 + int(np.flatnonzero(shares[:reach] >= _PLAIN)[-1])
    if _like(half[:width], color, _EXACT * span).mean() < _CAPTIONED:
        return 0
    near = half[width - 1 : width + _SMEAR]
    edges = np.flatnonzero(_like(near[1:], near[:-1], _NEAR * span).mean(1) < 1 - _EDGE)
    return width + int(edges[0]) if edges.size else 0


def _like(values: Array, color: Array, tolerance: float) -> Mask:
    red, green, blue = (np.abs(values[..., at] - color[..., at]) <= tolerance for at in range(3))
    return np.asarray(red & green & blue)
