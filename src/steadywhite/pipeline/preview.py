"""Small sRGB pictures that show what a job did."""

from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.io.photo.still import write_pixels
from steadywhite.pixels.display import for_display
from steadywhite.pixels.picture import Picture

_GAP = 6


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
