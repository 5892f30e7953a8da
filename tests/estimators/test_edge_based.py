"""The fused kernels against the definition, written plainly."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import patchwork
from scipy import ndimage

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.estimators.classical.edge_based import EdgeBased
from steadywhite.estimators.classical.grayness_index import GraynessIndex


def by_definition(image, order, p, sigma, mask, weights):
    response = image
    if sigma:
        t = np.arange(-math.floor(3 * sigma + 0.5), math.floor(3 * sigma + 0.5) + 1)
        g = np.exp(-(t**2) / (2 * sigma**2))
        q = (t**2 / sigma**4 - 1 / sigma**2) * g
        q -= q.mean()
        k = [g / g.sum(), t * g / (t**2 @ g), q / (t**2 @ q / 2)]
        across = [ndimage.correlate1d(image, k[a], 1, mode="nearest") for a in range(order + 1)]
        d = [ndimage.correlate1d(across[a], k[order - a], 0, mode="nearest") for a in range(order + 1)]
        response = np.sqrt(
            sum(w * part**2 for w, part in zip([[1], [1, 1], [1, 4, 1]][order], d, strict=True))
        )
    y, x = np.indices(mask.shape)
    edge = sigma + 1
    inside = (x + 1 > edge) & (x < mask.shape[1] - edge) & (y + 1 > edge) & (y < mask.shape[0] - edge)
    counts = mask & inside & ~ndimage.binary_dilation((image >= 1).any(axis=2) & mask, np.ones((3, 3)))
    values, w = response[counts], weights[counts, None]
    return (w * values).max(axis=0) if p == math.inf else (w * values**p).sum(axis=0) ** (1 / p)


@given(
    shape=st.tuples(st.integers(14, 40), st.integers(14, 70)),
    setting=st.sampled_from([(0, 0), (0, 0), (0, 1.5), (1, 0.7), (1, 3), (2, 1), (2, 2.4)]),
    p=st.sampled_from([0.5, 1, 2, 2.5, 7, 13, 40, math.inf]),
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32, np.float64]),
    weighted=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_order_norm_and_scale(shape, setting, p, dtype, weighted, seed):
    rng, (order, sigma) = np.random.default_rng(seed), setting
    top = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    stored = np.where(rng.random((*shape, 3)) < 0.003, top, top * patchwork(*shape, seed)).astype(dtype)
    mask, weights = rng.random(shape) > 0.1, rng.random(shape) * (rng.random(shape) > 0.2)
    light = sw.estimate(
        stored,
        EdgeBased(order=order, p=p, sigma=sigma, authors=True),
        space="linear-srgb",
        levels=(0, top),
        mask=mask,
        weights=weights if weighted else None,
    )
    expected = by_definition(stored / top, order, p, sigma, mask, weights if weighted else np.ones(shape))
    assert recovery_error(light, expected) < 2e-3


@pytest.mark.parametrize(("order", "p", "sigma"), [(0, 1, 0), (0, 6, 0), (1, 2, 1)])
def test_a_picture_large_enough_for_several_threads(order, p, sigma):
    image = np.minimum(patchwork(700, 901) * 1.4, 1).astype(np.float32)
    method, everything = EdgeBased(order=order, p=p, sigma=sigma), np.ones(image.shape[:2], bool)
    light = sw.estimate(image, method, space="linear-srgb", levels=(0, 1), max_side=None)
    assert (
        recovery_error(light, by_definition(image.astype(float), order, p, sigma, everything, everything))
        < 2e-3
    )


def test_a_gaussian_scale_works_at_360_pixels_by_default():
    assert (EdgeBased(sigma=2).max_side, EdgeBased().max_side) == (360, None)


@pytest.mark.parametrize("method", ["gray-edge-1", "gray-edge-2"])
def test_a_flat_picture_has_no_edges(method):
    assert sw.estimate(np.full((50, 50, 3), (200, 90, 40), np.uint8), method).confidence == 0


def test_the_grayness_map_is_lowest_on_the_grey_surface():
    rng = np.random.default_rng(0)
    image = rng.uniform(0.2, 0.7, (64, 96, 3))
    image[:, 48:] = image[:, 48:, :1] * (1, 0.8, 0.5)
    grayness = GraynessIndex().grayness(sw.Picture(image, "linear-srgb"))
    assert grayness.shape == (64, 96)
    assert grayness[:, 60:84].max() < grayness[:, 12:36].min() / 100
