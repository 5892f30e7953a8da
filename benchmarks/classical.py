"""The classical methods against the same work in OpenCV: python benchmarks/classical.py"""

import math
from functools import partial

import cv2
import numpy as np
from timing import photo, print_header, print_runs

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import SRGB
from steadywhite.estimators.registry import LU_2009, make_estimator

SETTINGS = dict.fromkeys([*LU_2009, "shades-of-gray", "general-gray-world", "gray-edge-2"])


def opencv_edge_based(image, order, p, sigma):
    """The edge-based framework from OpenCV's float32 routines."""
    response = image
    if sigma:
        t = np.arange(-math.floor(3 * sigma + 0.5), math.floor(3 * sigma + 0.5) + 1)
        g = np.exp(-(t**2) / (2 * sigma**2))
        q = (t**2 / sigma**4 - 1 / sigma**2) * g
        q -= q.mean()
        k = np.float32([g / g.sum(), t * g / (t**2 @ g), q / (t**2 @ q / 2)])
        d = [
            cv2.sepFilter2D(image, -1, k[order - a], k[a], borderType=cv2.BORDER_REPLICATE)
            for a in range(order + 1)
        ]
        response = d[0] if order == 0 else cv2.magnitude(d[0], d[-1])
        if order == 2:
            response = cv2.magnitude(response, cv2.add(d[1], d[1]))
    below_white = float(np.nextafter(np.float32(1), np.float32(0)))
    counted = cv2.erode(cv2.inRange(image, (0, 0, 0), (below_white,) * 3), np.ones((3, 3), np.uint8))
    inner = np.s_[int(sigma) + 1 : -int(sigma) - 1, int(sigma) + 1 : -int(sigma) - 1]
    response, counted = response[inner], counted[inner]
    if p == math.inf:
        kept = cv2.copyTo(response, counted)
        return kept.max(axis=0).max(axis=0)
    return np.array(cv2.mean(response if p == 1 else cv2.pow(response, p), counted)[:3]) ** (1 / p)


def main():
    linear = SRGB.decode(np.arange(256) / 255)
    print_header(
        "Estimate on all pixels, float32",
        "steadywhite (ms)",
        "OpenCV (ms)",
        "times as fast",
        "in the worst run",
    )
    for size in ("360 x 240", "1080p"):
        image = linear.astype(np.float32)[photo(size)]
        for method in SETTINGS:
            setting = make_estimator(method)
            contenders = (
                partial(sw.estimate, image, method, space="linear-srgb", levels=(0, 1), max_side=None),
                partial(opencv_edge_based, image, setting.order, setting.p, setting.sigma),
            )
            assert recovery_error(*(contender() for contender in contenders)) < 0.01
            print_runs(f"`{method}`, {size}", *contenders, seconds=0.2)


if __name__ == "__main__":
    main()
