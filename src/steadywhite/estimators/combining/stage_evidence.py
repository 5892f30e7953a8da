"""What the candidates say about each segment of a picture."""

from typing import Literal, TypeAlias

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.geometry.classifier import Classifier
from steadywhite.geometry.masks import hard_masks, stretched
from steadywhite.geometry.templates import MOST_SEGMENTS, Layout
from steadywhite.pixels.picture import Picture

Segmentation: TypeAlias = Literal["fitted", "none", "hard", "soft"]
PAPER_SEGMENTATIONS: tuple[Segmentation, ...] = ("none", "hard", "soft")
SEGMENTATIONS: tuple[Segmentation, ...] = (*PAPER_SEGMENTATIONS, "fitted")
# The whole picture comes first, and then its segments.
SLOTS = 1 + MOST_SEGMENTS
_SMALLEST_SHARE = 0.02


def segment_masks(
    picture: Picture, layout: Layout, segmentation: Segmentation, classifier: Classifier
) -> Floats | None:
    """None where the picture stays whole."""
    if segmentation == "none" or len(layout.segments) == 1:
        return None
    if segmentation == "fitted":
        return layout.masks(picture.height, picture.width)
    soft = stretched(classifier.soft_masks(layout.stage), picture.height, picture.width)
    return soft if segmentation == "soft" else hard_masks(soft)


def slot_lights(picture: Picture, masks: Floats | None, candidates: Candidates) -> Floats:
    """Slots x candidates x 3, 0 where there is no segment or no evidence."""
    lights = np.zeros((SLOTS, len(candidates.names), 3))
    lights[:1] = picture.shared(candidates, lambda: candidates.estimates(picture))
    if masks is not None:
        lights[1 : 1 + len(masks)] = candidates.estimates(picture, masks)
    return lights


def slot_sizes(picture: Picture, masks: Floats | None) -> Floats:
    """Slots x 2: each one's share of the valid pixels, and of their light. Slivers have none."""
    sizes = np.zeros((SLOTS, 2))
    sizes[0] = 1
    if masks is not None:
        counted = picture.valid * (np.float32(1) if picture.weights is None else picture.weights)
        amounts = np.stack([counted, counted * np.maximum(picture.filled[..., 1], 0)]).reshape(2, -1)
        totals = masks.reshape(len(masks), -1) @ amounts.T
        sizes[1 : 1 + len(masks)] = totals / np.maximum(totals.sum(axis=0), 1e-30)
    return np.asarray(sizes * (sizes[:, :1] >= _SMALLEST_SHARE))
