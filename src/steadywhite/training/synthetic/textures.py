"""Surfaces for made-up scenes, in linear sRGB."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from steadywhite.arrays import Array, Floats

_SIDE = 128


def patch(photos: Sequence[Floats], height: int, width: int, random: Generator) -> Array:
    """A random part of a random photo, at this size."""
    photo = photos[int(random.integers(len(photos)))]
    size = np.maximum(1, (np.array(photo.shape[:2]) * random.uniform(0.2, 1)).astype(int))
    top, left = random.integers(0, photo.shape[:2] - size + 1)
    return cv2.resize(photo[top : top + size[0], left : left + size[1]], (width, height))


def surface(photos: Sequence[Floats], random: Generator, *, upright: bool, plain: bool) -> Floats:
    """A tile that repeats without a seam: paint or a photo, often with courses, and on a wall with panels."""
    quarter = patch(photos, _SIDE, _SIDE, random)
    paint = np.sqrt(quarter.mean(axis=(0, 1)) + 0.01) * np.float32(random.uniform(0.4, 1))
    quarter = paint + (quarter - paint) * np.float32(random.random() ** 2 * (0.15 if plain else 1))
    tile: Array = cv2.copyMakeBorder(quarter, 0, _SIDE, 0, _SIDE, cv2.BORDER_REFLECT)
    if not plain and random.random() < 0.6:
        joint = np.float32(random.uniform(0.3, 1.5))
        tile[:: random.choice([8, 16, 32, 64])] *= joint
        tile[:, :: random.choice([16, 32, 64, 256])] *= joint
    for _ in range(random.integers(0, 4) if upright else 0):
        height, width = random.integers(10, 50, 2)
        panel: Array = patch(photos, height, width, random) * np.float32(random.uniform(0.2, 1))
        panel = cv2.copyMakeBorder(panel, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[random.random() ** 2] * 3)
        step = width + 2 + random.integers(2, 60)
        for top in range(random.integers(64), 2 * _SIDE - height - 2, height + random.integers(10, 120)):
            for left in range(random.integers(32), 2 * _SIDE - width - 2, step):
                tile[top : top + height + 2, left : left + width + 2] = panel
    return tile


def sky(side: int, random: Generator) -> Floats:
    clouds = cv2.resize(random.random((8, 4), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
    haze = np.linspace(0, 0.8, side, dtype=np.float32)[:, None] + np.float32(random.uniform(-0.5, 0.8))
    white = np.clip(haze + clouds * np.float32(random.random()), 0, 1)
    return np.stack([blue + (0.9 - blue) * white for blue in (0.2, 0.4, 0.85)], axis=2)
