"""A picture as the network behind `auto` reads it: a small square of a sensor's values, real or virtual."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color import virtual_camera
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.estimators.learned.network_input import exposed, network_planes
from steadywhite.pixels.overlays import inside_borders
from steadywhite.pixels.picture import Picture

RENDERED, CALIBRATED, UNKNOWN = range(3)
# The side at which the network reads a picture. Camera data is first reduced to a thumbnail.
SIDE, THUMBNAIL_SIDE = 96, 64
# As log(R/G) and log(B/G): where the usual sensor sees daylight.
USUAL_WHITE = (-0.85, -0.32)
USUAL_GAINS = np.exp([USUAL_WHITE[0], 0, USUAL_WHITE[1]])
_SAMPLES_PER_SIDE, _MAP_SIDE = 3, 256
_GOLDEN_RATIO = 0.6180339887498949
_TO_SENSOR = np.linalg.inv(virtual_camera.SENSOR_TO_SRGB).astype(np.float32)

Box = tuple[slice, slice]


@dataclass(frozen=True)
class View:
    """What the network is given, and how that relates to the picture.

    Attributes:
        pixels: 3 x S x S, in which daylight, or for a rendered picture grey, is about equal in all three.
        weights: S x S, from 0 to 1.
        kind: RENDERED, CALIBRATED or UNKNOWN.
        white: What camera data was divided by.
        box: The rows and columns of the picture that it shows.
        small: The pixels and weights of camera data before they were enlarged, as four planes.
        mirrored: Whether left and right are swapped.
    """

    pixels: Floats
    weights: Floats
    kind: int
    white: Floats
    box: Box
    small: Floats | None = None
    mirrored: bool = False

    def placed(self, evidence: Floats, picture: Picture) -> Floats:
        """A map of the view as one that covers the whole picture."""
        evidence = np.ascontiguousarray(evidence[:, ::-1] if self.mirrored else evidence)
        if picture.pixels[self.box].shape == picture.pixels.shape:
            return evidence
        whole = np.zeros((_MAP_SIDE, _MAP_SIDE), np.float32)
        rows, columns = (
            slice(part.start * _MAP_SIDE // length, -(-part.stop * _MAP_SIDE // length))
            for part, length in zip(self.box, (picture.height, picture.width), strict=True)
        )
        size = whole[rows, columns].shape[::-1]
        whole[rows, columns] = cv2.resize(evidence, size, interpolation=cv2.INTER_AREA)
        return np.asarray(whole / (whole.sum() or 1))


def view_of(picture: Picture, *, calibrated: bool = True) -> View | None:
    """None if no pixel counts. `calibrated` allows the use of a camera's matrix."""
    box = _counted_box(picture)
    if box is None:
        return None
    rendered = picture.space.domain == "rendered"
    view = _rendered_view(picture, box) if rendered else _camera_view(picture, box, calibrated)
    if not (view.pixels * view.weights).any():
        return None
    view = replace(view, pixels=view.pixels * (view.weights > 0), weights=view.weights / view.weights.max())
    # The brighter side is put on the left, so that a picture and its mirror image are one to the network.
    lean = view.pixels.sum((0, 1), dtype=np.float64) @ np.linspace(-1, 1, SIDE)
    if lean > 0:
        return replace(view, pixels=view.pixels[..., ::-1], weights=view.weights[:, ::-1], mirrored=True)
    return view


def as_usual_sensor(view: View) -> tuple[Floats, Floats]:
    """The planes and weights that `histograms` reads, had the usual sensor recorded this view."""
    if view.small is None:
        small = np.stack([_resized(plane, THUMBNAIL_SIDE) for plane in (*view.pixels, view.weights)])
    else:
        small = view.small[..., ::-1] if view.mirrored else view.small
    pixels = small[:3] * USUAL_GAINS[:, None, None].astype(np.float32)
    return np.concatenate([pixels / (pixels.max() or 1), small[3:] > 0]), small[3]


def _counted_box(picture: Picture) -> Box | None:
    """Around the pixels that the mask and the weights leave, so that a small region is read closely."""
    rows, columns = np.ones(picture.height, bool), np.ones(picture.width, bool)
    for given in (picture.mask, picture.weights):
        if given is not None:
            rows, columns = rows & given.any(1), columns & given.any(0)
    if not (rows.any() and columns.any()):
        return None
    down, across = (
        slice(int(kept.argmax()), len(kept) - int(kept[::-1].argmax())) for kept in (rows, columns)
    )
    return down, across


def _camera_view(picture: Picture, box: Box, calibrated: bool) -> View:
    rows, columns = box
    if picture.pixels[box].shape != picture.pixels.shape:
        picture = picture.cropped(rows.start, rows.stop, columns.start, columns.stop)
    # The network learned from thumbnails, and is steadiest on the like.
    size = min(THUMBNAIL_SIDE, picture.height), min(THUMBNAIL_SIDE, picture.width)
    planes, given = network_planes(picture, *size), picture.thumbnail(*size).weights
    daylight = _daylight(picture.space) if calibrated else None
    white = USUAL_GAINS if daylight is None else daylight
    weights = planes[3] if given is None else planes[3] * given
    pixels = planes[:3] * (weights > 0) / white[:, None, None].astype(np.float32)
    small = np.concatenate([pixels / (pixels.max() or 1), [weights]])
    large = np.stack([_resized(plane) for plane in small])
    return View(large[:3], large[3], UNKNOWN if daylight is None else CALIBRATED, white, box, small)


def _daylight(space: ColorSpace) -> Floats | None:
    """A camera's response to D65, if its matrix gives one."""
    if space.matrix is None:
        return None
    white = SRGB.matrix_to(space).sum(1)
    return white / white[1] if white.min() > 0 else None


def _rendered_view(picture: Picture, box: Box) -> View:
    """In NumPy and OpenCV alone, so that a photo that needs no change compiles nothing."""
    count, encoding = _SAMPLES_PER_SIDE * SIDE, picture.encoding
    stored, valid, weights = _sample(picture, box, count)
    inner = inside_borders(stored, encoding.span)
    if stored[inner].shape != stored.shape:
        rows, columns = (_narrowed(whole, part, count) for whole, part in zip(box, inner, strict=True))
        box = rows, columns
        stored, valid, weights = _sample(picture, box, count)
    if valid is None or weights is None:
        stored, weights = _resized(stored), np.ones((SIDE, SIDE), np.float32)
    else:
        cover = _resized(valid)
        stored = _resized(stored.astype(np.float32)) / np.maximum(cover, 1e-6)[..., None]
        weights = _resized(weights)
    light = encoding.decode(stored if stored.dtype.kind == "u" else stored.astype(np.float64))
    light = light.reshape(-1, 3).T * (weights.ravel() > 0) / picture.space.curve.diffuse_white
    light = exposed(np.maximum(picture.space.matrix_to(SRGB).astype(light.dtype) @ light, 0))
    sensor = np.maximum(_TO_SENSOR @ virtual_camera.untoned(light.astype(np.float32)), 0)
    return View(sensor.reshape(3, SIDE, SIDE), weights, RENDERED, np.ones(3), box)


def _sample(picture: Picture, box: Box, count: int) -> tuple[Array, Floats | None, Floats | None]:
    """Stored values, black where they do not count; and unless all count alike, which do and how much."""
    ys, xs = (_positions(part.stop - part.start, count) for part in box)

    def picked(values: Array) -> Array:
        return values[box][ys].take(xs, axis=1)

    stored = picked(picture.pixels)
    if stored.dtype in (np.uint8, np.uint16) and picture.mask is None and picture.weights is None:
        return stored, None, None
    with np.errstate(over="ignore"):
        stored = stored.astype(np.float32)
    weights = np.isfinite(stored @ np.full(3, 0.25, np.float32)).astype(np.float32)
    for given in (picture.mask, picture.weights):
        weights *= 1 if given is None else picked(given)
    stored[weights == 0] = 0
    return stored, (weights > 0).astype(np.float32), weights


@lru_cache(maxsize=64)
def _positions(length: int, count: int) -> Array:
    """At most `count` positions: staggered, so that stripes cannot alias, and the same from either end."""
    if length <= count:
        return np.arange(length)
    parts = np.arange(count // 2)
    half = ((parts + parts * _GOLDEN_RATIO % 1) * (length / count)).astype(np.int64)
    return np.concatenate([half, length - 1 - half[::-1]])


def _narrowed(whole: slice, sampled: slice, count: int) -> slice:
    """The part of `whole` that these of its samples span."""
    positions = whole.start + _positions(whole.stop - whole.start, count)[sampled]
    return slice(int(positions[0]), int(positions[-1]) + 1)


def _resized(image: Array, side: int = SIDE) -> Array:
    shrinks = min(image.shape[:2]) >= side
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
