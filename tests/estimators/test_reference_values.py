"""Against the programs of the methods' authors."""

import csv

import cv2
import numpy as np
import pytest

import steadywhite as sw
from steadywhite.color.angles import recovery_error

# What the authors' programs return for the picture below.
VECTORS = {
    "gray-world": (0.5771769, 0.7032821, 0.4150435),
    "white-patch": (0.5656854, 0.7071068, 0.4242641),
    "shades-of-gray": (0.5809710, 0.6963408, 0.4214049),
    "general-gray-world:authors=true": (0.5705672, 0.6946162, 0.4381340),
    "gray-edge-1:authors=true": (0.6053717, 0.6802119, 0.4133242),
    "gray-edge-2:authors=true": (0.6012351, 0.6861875, 0.4094668),
    "general-gray-world:p=13,sigma=2,authors=true": (0.5719785, 0.6959965, 0.4340846),
    "gray-edge-2:sigma=5,authors=true": (0.6189078, 0.6689622, 0.4116342),
    "pca:authors=true": (0.5469694, 0.7270271, 0.4150373),
    "grayness-index:authors=true": (0.6146038, 0.6007855, 0.5111937),
}


def synthetic():
    y, x, c = np.indices((96, 128, 3))
    shade = 0.25 + 0.21 * ((x**2 + 3 * y**2 + 5 * x * y) % 251) / 250 + 0.2 * ((x // 16 + y // 12) % 3)
    reflectance = 0.55 + 0.1125 * (((x // 32) * (c + 2) + (y // 24) * (2 * c + 1) + c) % 5)
    image = np.floor(65535 * np.array([0.8, 1, 0.6]) * shade * reflectance + 0.5).astype(np.uint16)
    image[10:13, 100:103] = 65535
    image[60:80, 20:50] = 0
    assert image.sum(axis=(0, 1)).tolist() == [264489377, 322002086, 190919511]
    return image


@pytest.mark.parametrize(("method", "expected"), VECTORS.items())
def test_synthetic_picture(method, expected):
    assert recovery_error(sw.estimate(synthetic(), method, space="camera"), expected) < 1e-3


def test_pca_with_the_mask_applied():
    # The reference value keeps the clipped pixels, which a white level beyond them does too.
    light = sw.estimate(synthetic(), "pca", space="camera", levels=(0, 65536))
    assert recovery_error(light, (0.5459385, 0.7265415, 0.4172392)) < 1e-3


def test_real_pictures(data):
    with (data / "reference/authors_estimates.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 120
    for row in rows:
        image = cv2.imread(str(data / "reference" / row["file"]), cv2.IMREAD_UNCHANGED)[..., ::-1]
        light = sw.estimate(image, row["method"], space="camera", max_side=None)
        limit = 0.05 if row["method"] == "grayness-index" else 0.01
        assert recovery_error(light, [float(row[c]) for c in "rgb"]) < limit, row
