"""From sensor values to a picture, by a few numbers."""

from dataclasses import dataclass

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.pixels.encoding import row_chunks

# The tone curve, as steep as cameras' JPEGs: a power of the light, with a shoulder that takes it to white.
CONTRAST, SHOULDER = 1.6, 8.0
# The stops by which cameras commonly brighten sensor values, and how far a scene can make a file seem off.
USUAL_STOPS, _STOPS_OF_DOUBT = 0.2, 1 / 3
_MOST_STOPS = 3.0


def toned(light: Floats) -> Floats:
    """Displayed light from scene light, both from 0 to 1."""
    steep = light**CONTRAST
    return np.asarray(steep * (1 + SHOULDER) / (1 + SHOULDER * steep))


@dataclass(frozen=True, eq=False)
class Rendering:
    """Sensor values are multiplied by `gains`, cut at `clip`, and taken through `matrix` to linear sRGB.

    That light is multiplied by `exposure`. If what was clipped is then short of white, the highlights are
    stretched to reach it. A `finished` picture then gets a camera's tone curve.

    >>> rendering = Rendering(np.array([2.0, 1.0, 1.5]), 1.0, np.eye(3), 1.0, finished=False)
    >>> (255 * rendering(np.array([[0.1, 0.2, 0.1333], [1, 1, 1]]))).round().tolist()
    [[124.0, 124.0, 124.0], [255.0, 255.0, 255.0]]
    """

    gains: Floats
    clip: float
    matrix: Floats
    exposure: float
    finished: bool = True

    def __call__(self, sensor: Floats) -> Floats:
        """sRGB values from 0 to 1, for sensor values (..., 3) from 0 to 1."""
        light = np.minimum(sensor * self.gains, self.clip) @ self.matrix.T * self.exposure
        return SRGB.curve.encode(self._shown(np.maximum(light, 0)))

    def encoded(self, balanced: Array, space: ColorSpace) -> Array:
        """The picture in a space, from H x W x 3 uint16 with the gains in: 8 bits if finished, else 16."""
        dtype = np.uint8 if self.finished else np.uint16
        out, top = np.empty(balanced.shape, dtype), np.iinfo(dtype).max
        to_space, matrix, codes = SRGB.matrix_to(space), self.matrix * self.exposure, np.arange(65536) / 65535
        # The tone curve acts in sRGB's primaries, so that colours are the same in every space.
        in_two_steps = self.finished and space.matrix != SRGB.matrix
        table = np.rint(top * space.curve.encode(codes if in_two_steps else self._shown(codes))).astype(dtype)
        for rows in row_chunks(0, len(out), out[0].size):
            part: Array = np.minimum(balanced[rows], round(self.clip * 65535)).astype(np.float32)
            if in_two_steps:
                light = cv2.transform(part, matrix / 65535)
                part = cv2.transform(np.copysign(self._shown(np.abs(light)), light), to_space * 65535)
            else:
                part = cv2.transform(part, to_space @ matrix)
            out[rows] = table.take((np.clip(part, 0, 65535) + 0.5).astype(np.uint16))
        return out

    def _shown(self, light: Floats) -> Floats:
        white = min(1.0, self.clip * self.exposure)
        light = np.minimum(light, white)
        if white < 1:
            knee = max(2 * white - 1, white / 2)
            light = light + np.maximum(light - knee, 0) * (1 - white) / (white - knee)
        return toned(light) if self.finished else light


def stops_to_match(light: Floats, preview: Floats) -> float:
    """The exposure, in stops, that brings unexposed linear sRGB near to the camera's preview, given as such.

    It is the usual one unless the preview is clearly brighter or darker, as when a camera has underexposed
    to save highlights. The frames of a series thus get one exposure, whatever moves in them.
    """

    def levels(picture: Floats) -> Floats:
        # Only the middle: a preview may have black bars, or another shape.
        height, width = picture.shape[:2]
        middle = picture[height // 6 : height - height // 6, width // 6 : width - width // 6]
        return np.asarray(np.quantile(middle @ SRGB.luminance, np.linspace(0.05, 0.95, 19)))

    ours, theirs = levels(light), levels(preview)
    midtones = (theirs > 0.03) & (theirs < 0.7) & (ours > 0)
    if not midtones.any():
        return USUAL_STOPS
    scene = np.linspace(0, 1, 1024)
    wanted = np.interp(theirs[midtones], toned(scene), scene)
    excess = float(np.median(np.log2(wanted / ours[midtones]))) - USUAL_STOPS
    return USUAL_STOPS + float(np.sign(excess) * np.clip(abs(excess) - _STOPS_OF_DOUBT, 0, _MOST_STOPS))
