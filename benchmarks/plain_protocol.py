"""The peer of benchmarks/protocol_speed.py: the eight classical methods in NumPy and OpenCV, in a plain loop.

It is written to be quick within that style: single precision, table decoding, OpenCV's separable filters,
masked reductions, and partitions in place of sorts. It does less: masked pixels are not filled.
"""

import math
from functools import cache, partial

import cv2
import numpy as np

LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


@cache
def kernels(sigma):
    radius = math.floor(3 * sigma + 0.5)
    t = np.arange(-radius, radius + 1.0)
    g = np.exp(-(t**2) / (2 * sigma**2))
    q = (t**2 / sigma**4 - 1 / sigma**2) * g
    q -= q.mean()
    return g / g.sum(), t * g / (t**2 @ g), q / (t**2 @ q / 2)


def brightest_channel(image):
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def edge_based(image, valid, order, p, sigma):
    def derivative(x, y):
        return cv2.sepFilter2D(
            image, -1, kernels(sigma)[x], kernels(sigma)[y], borderType=cv2.BORDER_REPLICATE
        )

    if order == 0:
        response = derivative(0, 0) if sigma else image
    elif order == 1:
        response = np.sqrt(derivative(1, 0) ** 2 + derivative(0, 1) ** 2)
    else:
        response = np.sqrt(derivative(2, 0) ** 2 + 4 * derivative(1, 1) ** 2 + derivative(0, 2) ** 2)
    near_clipped = cv2.dilate((brightest_channel(image) >= 1).view(np.uint8), np.ones((3, 3), np.uint8))
    inner = np.s_[sigma + 1 : -sigma - 1, sigma + 1 : -sigma - 1]
    counted, response = (valid & (near_clipped == 0))[inner].view(np.uint8), response[inner]
    if p == math.inf:
        return np.array([cv2.minMaxLoc(channel, counted)[1] for channel in cv2.split(response)])
    return np.array(cv2.mean(response if p == 1 else cv2.pow(response, p), counted)[:3]) ** (1 / p)


def pca(image, valid, percent=3.5):
    pixels = np.compress((valid & (brightest_channel(image) < 1)).ravel(), image.reshape(-1, 3), axis=0)
    extent = pixels @ (np.ones(len(pixels), np.float32) @ pixels)
    dark, bright = math.ceil(len(pixels) * percent / 100), math.floor(len(pixels) * (100 - percent) / 100)
    low, high = np.partition(extent, dark - 1)[dark - 1], np.partition(extent, bright - 1)[bright - 1]
    kept = pixels[(extent <= low) | (extent >= high)].astype(np.float64)
    return np.abs(np.linalg.eigh(kept.T @ kept)[1][:, -1])


def box(image):
    padded, taps = cv2.copyMakeBorder(image, 3, 3, 3, 3, cv2.BORDER_WRAP), np.full(7, 1 / 7)
    return cv2.sepFilter2D(padded, -1, taps, taps)[3:-3, 3:-3]


def contrast(image):
    t = np.arange(-2.0, 3.0)
    smooth, slope = np.exp(-2 * t**2), t * np.exp(-2 * t**2) / (math.pi / 4)
    across = cv2.sepFilter2D(image, -1, slope, smooth, borderType=cv2.BORDER_REPLICATE)
    down = cv2.sepFilter2D(image, -1, smooth, slope, borderType=cv2.BORDER_REPLICATE)
    return np.sqrt(across**2 + down**2)


def grayness_index(image, valid, percent=0.1):
    total = image[..., 0] + image[..., 1] + image[..., 2]
    excluded = ~valid | (brightest_channel(image) >= 0.95) | (total <= 0.0315)
    smooth = np.ascontiguousarray(box(image))
    excluded |= (brightest_channel(contrast(smooth)) <= 1e-4) | (brightest_channel(-smooth) == 0)
    red, green, blue = cv2.split(np.maximum(smooth, np.float32(2.0**-52)))
    log_total = np.log(red + green + blue)
    grayness = np.sqrt(contrast(np.log(red) - log_total) ** 2 + contrast(np.log(blue) - log_total) ** 2)
    grayness[excluded] = grayness.max()
    grayness = box(grayness)
    rank = max(1, math.floor(percent * grayness.size / 100)) - 1
    return image[grayness <= np.partition(grayness.ravel(), rank)[rank]].mean(axis=0)


METHODS = {
    "gray-world": partial(edge_based, order=0, p=1, sigma=0),
    "white-patch": partial(edge_based, order=0, p=math.inf, sigma=0),
    "shades-of-gray": partial(edge_based, order=0, p=4, sigma=0),
    "general-gray-world": partial(edge_based, order=0, p=9, sigma=9),
    "gray-edge-1": partial(edge_based, order=1, p=1, sigma=6),
    "gray-edge-2": partial(edge_based, order=2, p=1, sigma=1),
    "pca": pca,
    "grayness-index": grayness_index,
}


def views(height, width):
    yield np.s_[:, :]
    for scale in (0.5, 0.6, 0.7, 0.8, 0.9):
        h, w = round(height * scale), round(width * scale)
        y, x = height - h, width - w
        for top, left in ((0, 0), (0, x), (y, 0), (y, x), (y // 2, x // 2)):
            yield np.s_[top : top + h, left : left + w]


def run(paths):
    """Frames x 26 x methods x 3 estimates, for frames of Gray Ball."""
    lights = []
    for path in paths:
        image = cv2.LUT(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), LINEAR)
        valid = np.ones(image.shape[:2], bool)
        valid[135:, 226:] = False
        parts = ((np.ascontiguousarray(image[view]), valid[view]) for view in views(*valid.shape))
        lights.append([[method(*part) for method in METHODS.values()] for part in parts])
    return np.array(lights) ** (1 / 2.2)
