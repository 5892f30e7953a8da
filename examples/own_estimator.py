"""Benchmark your own estimator against the classical ones.

    python examples/own_estimator.py DATASET OUT

The same file is a plugin, for any command:

    steadywhite evaluate DATASET --plugin examples/own_estimator.py -m bright-pixels:percent=10 -o OUT
"""

import sys

import numpy as np

import steadywhite as sw


def bright_pixels(picture: sw.Picture, percent: float = 5.0) -> np.ndarray:
    """The mean colour of the brightest pixels that are neither masked nor clipped."""
    colors = picture.linear[picture.usable]
    if not colors.any():
        return np.ones(3)
    brightness = colors.sum(axis=1)
    return colors[brightness >= np.percentile(brightness, 100 - percent)].mean(axis=0)


if __name__ == "__main__":
    dataset, folder = sys.argv[1:]
    evaluation = sw.evaluate(dataset, [bright_pixels, "gray-world", "gray-edge-2"], folder)
    for row in evaluation.summary:
        print(f"{row['method']:15} error {row['recovery']:5.2f}  spatial STD {row['spatial_std']:4.2f}")
