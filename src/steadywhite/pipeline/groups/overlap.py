"""Where two photos show the same things, the change of light between them is measured, not guessed."""

from typing import NamedTuple

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.virtual_camera import sensor_matrix, untoned
from steadywhite.pipeline.groups.plane import points_of
from steadywhite.pipeline.reducing import reduced
from steadywhite.pixels.picture import Picture

_SIDE, _MOST_LANDMARKS, _PATCH = 288, 400, 21
_FEWEST_MATCHES = 12
# A watermark or a caption is in every photo, so matches must spread over this share of a frame both ways.
_LEAST_SPREAD = 0.08
# In degrees. If the matched spots disagree by more, they are other things, or no one change explains them.
_MOST_SCATTER = 2.0


class Landmarks(NamedTuple):
    """ORB descriptors; their places as shares of the longer side; and the colours around them, as points."""

    descriptors: Array
    places: Array
    colors: Array


def landmarks_of(picture: Picture) -> Landmarks | None:
    light = np.maximum(reduced(picture, _SIDE), 0)
    scale = _SIDE / max(light.shape[:2])
    light = cv2.resize(light, None, fx=scale, fy=scale)
    space, top = picture.space, np.inf if picture.encoding.white is None else 0.9
    brightness = light.sum(axis=2)
    if min(light.shape[:2]) < 3 * _PATCH or not (bright := np.quantile(brightness, 0.98)) > 0:
        return None
    gray = (255 * np.minimum(brightness / bright, 1) ** 0.45).astype(np.uint8)
    finder = cv2.ORB.create(
        _MOST_LANDMARKS, nlevels=6, edgeThreshold=_PATCH, patchSize=_PATCH, fastThreshold=10
    )
    found, descriptors = finder.detectAndCompute(gray, None)
    if len(found) < _FEWEST_MATCHES:
        return None
    usable = light.max(axis=2, keepdims=True) < top
    if space.domain == "rendered":
        light = (untoned(light) if space.is_standard_range else light) @ np.linalg.inv(sensor_matrix(space)).T
    sums = cv2.integral((light * usable).astype(np.float32), sdepth=cv2.CV_64F)
    places, reach = np.array([one.pt for one in found]), np.array([[one.size / 2] for one in found])
    (left, upper), (right, lower) = (
        np.clip(np.rint(corner), 0, gray.shape[::-1]).astype(int).T
        for corner in (places - reach, places + reach + 1)
    )
    colors = sums[lower, right] - sums[upper, right] - sums[lower, left] + sums[upper, left]
    return Landmarks(descriptors, (places / _SIDE).astype(np.float16), points_of(colors).astype(np.float16))


def step_between(first: Landmarks | None, second: Landmarks | None) -> Floats | None:
    """From the light of the first photo to that of the second; None unless they overlap."""
    if first is None or second is None:
        return None
    candidates = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first.descriptors, second.descriptors, k=2)
    distinct = {
        best.trainIdx: best.queryIdx for best, other in candidates if best.distance < 0.8 * other.distance
    }
    if len(distinct) < _FEWEST_MATCHES:
        return None
    here, there = np.array(list(distinct.values())), np.array(list(distinct))
    places = first.places[here].astype(np.float32), second.places[there].astype(np.float32)
    fits = cv2.estimateAffinePartial2D(*places, ransacReprojThreshold=0.02, maxIters=300)[1].ravel() > 0
    if fits.sum() < _FEWEST_MATCHES:
        return None
    if (
        max(np.ptp(np.quantile(one[fits], (0.2, 0.8), axis=0), axis=0).min() for one in places)
        < _LEAST_SPREAD
    ):
        return None
    steps = second.colors[there[fits]].astype(np.float64) - first.colors[here[fits]]
    step = np.median(steps, axis=0)
    scatter = np.median(np.linalg.norm(steps - step, axis=1))
    return np.asarray(step) if scatter < _MOST_SCATTER + 0.25 * np.linalg.norm(step) else None
