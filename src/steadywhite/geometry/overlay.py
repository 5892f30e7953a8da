"""A picture with the borders of its segments and the light of each, as in Figure 6 of Lu et al."""

import cv2
import numpy as np

from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.geometry.segments import Staging
from steadywhite.pixels.display import PREVIEW_SIDE, for_display
from steadywhite.pixels.picture import Picture

_RED, _WHITE, _BLACK = (230, 20, 20), (255, 255, 255), (0, 0, 0)
_FONT, _LINE = cv2.FONT_HERSHEY_SIMPLEX, 22


def overlay(picture: Picture, staging: Staging, side: int = PREVIEW_SIDE) -> Array:
    """H x W x 3 uint8 sRGB. Each segment's name is written on the colour of its light."""
    shown = np.rint(255 * np.nan_to_num(for_display(picture, side))).astype(np.uint8)
    height, width = (max(1, round(n * side / max(shown.shape[:2]))) for n in shown.shape[:2])
    canvas = cv2.resize(shown, (width, height), interpolation=cv2.INTER_CUBIC)
    numbers = staging.scene.layout.segment_map(height, width)
    canvas[cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0] = _RED
    for number, segment in enumerate(staging.segments):
        inside = np.pad(numbers == number, 1).view(np.uint8)
        if segment.light is not None and inside.any():
            depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
            y, x = np.argwhere(depth >= 0.98 * depth.max())[
                np.count_nonzero(depth >= 0.98 * depth.max()) // 2
            ]
            numbers_of_light = " ".join(f"{value:.2f}" for value in segment.light.rgb)
            _label(canvas, (segment.name, numbers_of_light), x, y, _swatch(segment.light))
    _label(canvas, (staging.stage,), 0, 0, _WHITE)
    return canvas


def _swatch(light: Illuminant) -> tuple[int, ...]:
    rgb = np.array(light if light.space.domain == "camera" else light.in_space(SRGB))
    return tuple(np.rint(255 * curves.SRGB.encode(0.9 * rgb / rgb.max())).astype(int).tolist())


def _label(canvas: Array, lines: tuple[str, ...], x: int, y: int, color: tuple[int, ...]) -> None:
    """Centred on (x, y) as far as the frame allows."""
    width = 10 + max(cv2.getTextSize(line, _FONT, 0.5, 1)[0][0] for line in lines)
    height = _LINE * len(lines) + 4
    left = max(0, min(int(x) - width // 2, canvas.shape[1] - width))
    top = max(0, min(int(y) - height // 2, canvas.shape[0] - height))
    for ink, thickness in ((color, cv2.FILLED), (_BLACK, 1)):
        cv2.rectangle(canvas, (left, top), (left + width, top + height), ink, thickness)
    for row, line in enumerate(lines, 1):
        cv2.putText(canvas, line, (left + 5, top + row * _LINE - 4), _FONT, 0.5, _BLACK, 1, cv2.LINE_AA)
