"""A frame reduced to what matching needs: a pattern that ignores the light, and colours with their noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR, LogCurve
from steadywhite.color.spaces import ColorSpace
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

SIDE = 160
SAMPLES_PER_CELL = 3
# A picture that is sampled down to this size loses nothing that a view would use.
SAMPLED_SIDE = SIDE * SAMPLES_PER_CELL
UNUSABLE = 1e4
# Optical flow needs this many pixels each way.
_SHORTEST_SIDE = 48
_NEARLY_CLIPPED = 0.9
_FEWEST_USABLE = 0.02
# The error of a log-chroma: on a bright flat surface, at the darkest usable level, and as a share of an edge.
_BRIGHT_NOISE, _DARK_NOISE, _EDGE_NOISE = 0.01, 0.1, 0.1
_FAINTEST_TEXTURE = 1.5
_FEATURE_SCALE = 1.5
# Each of these, in log-chroma, halves a point's say. A colourful surface follows a change of light less
# well. And where there is no texture a point slips, which along a gradient looks like a change of light.
_COLORFUL, _GRADIENT = 0.5, 0.015


@dataclass(frozen=True)
class View:
    """`grey` is for optical flow, and `texture` is its detail at an even contrast.

    `colors` has four channels: linear RGB, and the variance of its log-chroma. `trust` runs from 0 to 1,
    and says how well each place can show the light.
    """

    grey: Array
    texture: Floats
    colors: Floats
    trust: Floats
    space: ColorSpace

    @cached_property
    def levels(self) -> Floats:
        """Roughly the stored values, in which editors blend, at half the size."""
        return np.sqrt(self.colors[::2, ::2, 1])

    @cached_property
    def features(self) -> tuple[Array, Array]:
        """The (x, y) and the descriptors of its SIFT features, by which another view finds it."""
        grey = cv2.resize(
            self.grey, None, fx=_FEATURE_SCALE, fy=_FEATURE_SCALE, interpolation=cv2.INTER_CUBIC
        )
        finder = cv2.SIFT.create(500, contrastThreshold=0.008, edgeThreshold=15)
        points, looks = finder.detectAndCompute(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), None)
        return np.array([point.pt for point in points], np.float32) / _FEATURE_SCALE, looks


def view_size(picture: Picture) -> tuple[int, int]:
    scale = SIDE / max(picture.height, picture.width)
    height, width = (max(_SHORTEST_SIDE, round(side * scale)) for side in (picture.height, picture.width))
    return height, width


def view_of(picture: Picture, size: tuple[int, int]) -> View | None:
    """None for a frame that shows nothing: black, white, masked or one flat colour."""
    small = picture.thumbnail(*size, SAMPLES_PER_CELL)
    red, green, blue = cv2.split(cv2.blur(small.linear, (3, 3)))
    dimmest, brightest = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    darkest = np.float32(_darkest(picture, float(green.mean())))
    ceiling = np.inf if picture.encoding.white is None else _NEARLY_CLIPPED
    spoiled, lit = _grown(~small.usable | (brightest > ceiling), 3), brightest > darkest
    if np.count_nonzero(~spoiled & lit) < _FEWEST_USABLE * lit.size or is_flat(picture):
        return None
    red, green, blue = (np.maximum(plane, darkest / 8) for plane in (red, green, blue))
    warm, cool = np.log(red / green), np.log(blue / green)
    edges = _range(warm, 3) ** 2 + _range(cool, 3) ** 2
    shadow = darkest / np.maximum(dimmest, darkest / 8)
    variance = _BRIGHT_NOISE**2 + _DARK_NOISE**2 * shadow * np.sqrt(shadow) + _EDGE_NOISE**2 * edges
    variance[spoiled | (dimmest < darkest / 2)] = UNUSABLE
    colors: Array = cv2.merge([red, green, blue, variance])
    grey = _grey(small.linear, darkest)
    texture, smoothness = texture_of(grey)
    # The outline of black bars or of a mask is the same on both sides of a cut.
    hidden = ~(lit.any(axis=0) & lit.any(axis=1, keepdims=True) & small.valid)
    if hidden.any():
        texture[_grown(hidden, 11)] = 0
    # Camera data is not balanced, so its greys lie near its mean colour and not at zero.
    neutral = (cv2.mean(warm)[0], cv2.mean(cool)[0]) if picture.space.domain == "camera" else (0.0, 0.0)
    return View(grey, texture, colors, _trust(warm, cool, neutral, smoothness), picture.space)


def is_white(picture: Picture) -> bool:
    """Whether a frame that shows nothing is bright and neutral, as at the end of a fade to white."""
    color = picture.thumbnail(4, 4).linear.mean(axis=(0, 1))
    return picture.space.domain == "rendered" and bool(color.min() > max(0.4, 0.9 * color.max()))


def _darkest(picture: Picture, mean: float) -> float:
    """The linear light below which a colour is mostly noise."""
    encoding = picture.encoding
    if isinstance(encoding.curve, LogCurve):
        return 0.004 * encoding.curve.diffuse_white
    if encoding.curve != LINEAR:
        return float(encoding.curve.decode(0.05))
    return max(mean / 100, 1e-12) if picture.pixels.dtype.kind == "f" else max(4 / encoding.span, 5e-4)


def _grey(light: Floats, darkest: np.float32) -> Array:
    """Each channel is divided by its mean, so that neither exposure nor a cast changes the result."""
    means = np.maximum(cv2.mean(light)[:3], darkest / 8)
    relative = cv2.transform(light, 1 / (3 * means[None]))
    return cv2.convertScaleAbs(cv2.sqrt(cv2.sqrt(relative)), alpha=150)


def texture_of(grey: Array) -> tuple[Floats, Floats]:
    """Detail at an even contrast, and how smooth each place is, from 0 to 1."""
    values = grey.astype(np.float32)
    detail = cv2.blur(values, (3, 3)) - cv2.blur(values, (9, 9))
    energy = np.abs(cv2.blur(detail * detail, (9, 9))) + _FAINTEST_TEXTURE**2
    return detail / np.sqrt(energy), _FAINTEST_TEXTURE**2 / energy


def _trust(warm: Floats, cool: Floats, neutral: Sequence[float], smoothness: Floats) -> Floats:
    colorful = (warm - neutral[0]) ** 2 + (cool - neutral[1]) ** 2
    gradient = _range(cv2.blur(warm, (5, 5)), 5) ** 2 + _range(cv2.blur(cool, (5, 5)), 5) ** 2
    return np.asarray(
        1 / ((1 + colorful / _COLORFUL**2) * (1 + gradient * smoothness * np.sqrt(smoothness) / _GRADIENT**2))
    )


def _range(plane: Array, side: int) -> Array:
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


def _grown(mask: Array, side: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
