"""Small sRGB pictures that show what a job did."""

from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.media.still import write_pixels
from steadywhite.pixels.picture import Picture

PREVIEW_SIDE = 800
_GAP = 6


def for_display(picture: Picture, max_side: int = PREVIEW_SIDE) -> Floats:
    """H x W x 3 sRGB values, 0 to 1. Camera and HDR data is exposed by its brightest percent."""
    space, unmasked = picture.space, Picture(picture.pixels, picture.space, levels=picture.levels)
    light = unmasked.within(max_side).linear
    if space.domain == "rendered":
        light = light @ space.matrix_to(SRGB).T.astype(np.float32)
    if space.domain == "camera" or space.curve in curves.HDR_CURVES or picture.encoding.white is None:
        light = light / max(float(np.quantile(light[::4, ::4], 0.99)), 1e-9)
    return curves.SRGB.encode(np.clip(light, 0, 1))


def write_side_by_side(before: Floats, after: Floats, target: Path) -> None:
    write_pixels(np.hstack([before, np.ones((len(before), _GAP, 3)), after]), target)


def write_evidence(picture: Picture, light: Illuminant, target: Path) -> None:
    """The picture beside itself lit by the estimate's evidence: bright where the method looked."""
    import cv2

    assert light.evidence is not None
    shown = for_display(picture)
    evidence = cv2.resize(light.evidence.astype(np.float32), shown.shape[1::-1], interpolation=cv2.INTER_AREA)
    share = np.sqrt(np.maximum(evidence, 0) / max(float(evidence.max()), 1e-30))[..., None]
    write_side_by_side(
        shown, 0.25 * shown.mean(axis=2, keepdims=True) * (1 - share) + share * (1, 0.85, 0.1), target
    )
