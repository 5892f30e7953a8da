"""RGB-SIFT on a dense, upright grid.

K. van de Sande, T. Gevers and C. Snoek, "Evaluation of color descriptors for object and scene recognition",
CVPR 2008.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steadywhite.arrays import Array, Floats

STEP = 6
_CELLS, _ORIENTATIONS = 4, 8
LENGTH = 3 * _CELLS**2 * _ORIENTATIONS
_CLIP = 0.2
_FLAT = 1e-3
_TENT = (1 - np.abs(np.arange(1 - STEP, STEP)) / STEP).astype(np.float32)
_BELL = np.exp(-((np.arange(_CELLS) - 1.5) ** 2) / 8).astype(np.float32)


def rgb_sift(pixels: Array) -> Floats:
    """Rows x columns x 384 for H x W x 3 pixels: a descriptor every 6 pixels, whose cells are as wide.

    Each channel is normalised by itself, which removes its gain and offset. Neighbours share their cells,
    so the Gaussian window weighs whole cells.
    """
    channels = cv2.split(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.8))
    return np.concatenate([_sift(channel) for channel in channels], axis=2)


def _sift(channel: Array) -> Floats:
    size, angle = cv2.cartToPolar(
        cv2.Sobel(channel, -1, 1, 0, ksize=1), cv2.Sobel(channel, -1, 0, 1, ksize=1)
    )
    turn, half = angle * np.float32(_ORIENTATIONS / (2 * np.pi)), _ORIENTATIONS / 2
    cells = []
    for orientation in range(_ORIENTATIONS):
        # 1 at the bin's centre, falling to 0 at its neighbours', around the circle.
        share = np.maximum(np.abs(np.abs(turn - orientation) - half) - (half - 1), 0)
        cells.append(cv2.sepFilter2D(size * share, -1, _TENT, _TENT)[STEP // 2 :: STEP, STEP // 2 :: STEP])
    windows = sliding_window_view(np.stack(cells, axis=2), (_CELLS, _CELLS), axis=(0, 1))
    descriptors = (windows * np.outer(_BELL, _BELL)).reshape(*windows.shape[:2], -1)
    return _unit(np.minimum(_unit(descriptors), _CLIP))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), _FLAT))
