"""FFCC: Barron and Tsai, "Fast Fourier color constancy", 2017.

Colours are points (u, v) = (ln G/R, ln G/B) on a torus, where a change of light is a shift.
"""

import math
from dataclasses import dataclass

import numpy as np

from steadywhite._kernels.compile import kernel
from steadywhite.arrays import Array, Floats
from steadywhite.estimators.learned.published import NEAR_PEAK, Answer, Learned, View, usual_light
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.picture import Picture

BINS, BIN_WIDTH, FIRST_BIN = 64, 1 / 32, -0.4375

_PERIOD = BINS * BIN_WIDTH
_DARKEST = 1 / 256
# The spread of the posterior, in degrees, at which the confidence is one half.
_DOUBTFUL = 4.0


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over (u, v)."""

    mean: Floats
    covariance: Floats

    @property
    def light(self) -> Floats:
        return np.asarray(np.exp(-np.insert(self.mean, 1, 0)))

    @property
    def spread(self) -> float:
        """The root mean square angle between the mean and a draw, in degrees."""
        unit = self.light / np.linalg.norm(self.light)
        turns = ((np.eye(3) - np.outer(unit, unit)) * unit)[:, ::2]
        return math.degrees(math.sqrt(np.trace(turns @ self.covariance @ turns.T)))


@dataclass(frozen=True, kw_only=True)
class FFCC(Learned):
    """The confidence falls as the posterior's covariance grows.

    Lights a whole period apart look alike. `dealias` takes the one nearest to what the picture's mean colour
    and the training lights suggest; without it, u and v lie from -0.4375 to 1.5625.
    """

    kind = "ffcc"

    dealias: bool = True

    def posterior(self, picture: Picture) -> Posterior | None:
        """In the model's camera colours; None if nothing shows the light."""
        model = load_model(self.model, self.kind)
        view = self._view(picture.within(self.max_side), model, self._to_model(picture, model))
        return None if view is None else self._posterior(model, view)

    def _answer(self, model: Model, view: View) -> Answer | None:
        if (posterior := self._posterior(model, view)) is None:
            return None
        return Answer(posterior.light, 1 / (1 + (posterior.spread / _DOUBTFUL) ** 2))

    def _posterior(self, model: Model, view: View) -> Posterior | None:
        histograms = chroma_histograms(view.planes, view.weights)
        if not histograms[0].any():
            return None
        place, covariance = model(histograms=histograms[None])
        mean = FIRST_BIN + BIN_WIDTH * place[0].astype(np.float64)
        if self.dealias:
            color = (view.planes[:3] * view.weights).sum((1, 2))
            expected = (to_uv(color + _DARKEST * color.max()) + to_uv(usual_light(model))) / 2
            mean += _PERIOD * np.round((expected - mean) / _PERIOD)
        return Posterior(mean, BIN_WIDTH**2 * covariance[0].astype(np.float64))


def to_uv(colors: Floats) -> Floats:
    return np.asarray(np.log(colors[..., 1:2] / colors[..., ::2]))


def chroma_histograms(planes: Floats, weights: Floats) -> Floats:
    """2 x 64 x 64, with u down the rows: of the pixels, and of their mean differences from their neighbours.

    Each sums to 1, or is empty. A pixel that is masked or may be clipped is not counted, even as a neighbour.
    """
    histograms = np.zeros((2, BINS, BINS), np.float32)
    pixels = planes[:3] / max(float(planes[:3].max()), 1e-30)
    _count(pixels, (planes[3] > 0) & (pixels.max(0) < NEAR_PEAK), np.ascontiguousarray(weights), histograms)
    return np.asarray(histograms / np.maximum(histograms.sum((1, 2), keepdims=True), 1e-30))


@kernel
def _bin(ratio: float) -> int:
    place = (math.log(ratio) - FIRST_BIN) / BIN_WIDTH
    return int(place + math.copysign(0.5, place)) % BINS


@kernel
def _add(histogram: Array, r: float, g: float, b: float, weight: float) -> None:
    if min(r, g, b) >= _DARKEST:
        histogram[_bin(g / r), _bin(g / b)] += weight


@kernel
def _count(pixels: Array, kept: Array, weights: Array, histograms: Array) -> None:
    height, width = kept.shape
    colors, edges = histograms[0], histograms[1]
    for y in range(height):
        for x in range(width):
            if not kept[y, x]:
                continue
            r, g, b = pixels[0, y, x], pixels[1, y, x], pixels[2, y, x]
            edge_r, edge_g, edge_b, neighbours = 0.0, 0.0, 0.0, -1
            for i in (max(y - 1, 0), y, min(y + 1, height - 1)):
                for j in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    if kept[i, j]:
                        edge_r += abs(pixels[0, i, j] - r)
                        edge_g += abs(pixels[1, i, j] - g)
                        edge_b += abs(pixels[2, i, j] - b)
                        neighbours += 1
            _add(colors, r, g, b, weights[y, x])
            if neighbours:
                _add(edges, edge_r / neighbours, edge_g / neighbours, edge_b / neighbours, weights[y, x])
