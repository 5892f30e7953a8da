"""The edge-based framework, from Gray World to Gray Edge.

J. van de Weijer, T. Gevers and A. Gijsenij, "Edge-based color constancy", IEEE Transactions on Image
Processing 16, 2007.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.minkowski import counted_row, row_norm, total_norm
from steadywhite.pixels.encoding import Decoder, decode_row
from steadywhite.pixels.filters import filter_cost, filter_scratch, gaussian_taps, response_row
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel

PAPER_SIDE = 360
MAX_SIGMA = 500.0
# The second derivative of a flat picture is rounding error, below this share of its level.
_ROUNDING = 1e-6


@dataclass(frozen=True, kw_only=True)
class EdgeBased(Estimator):
    """The Minkowski norm `p` (inf: the maximum) of the derivative `order` at Gaussian scale `sigma`.

    `sigma` is in pixels of the working size, which by default is 360 if there is a scale, else the full
    size. With `authors`, masked pixels enter the filter, as in the authors' program, so that the outline
    of a blacked-out chart counts as an edge.
    """

    order: int = 0
    p: float = 1.0
    sigma: float = 0.0
    authors: bool = False
    max_side: int | None = -1

    def __post_init__(self) -> None:
        if self.p == -1:  # how the authors spell infinity
            object.__setattr__(self, "p", math.inf)
        if self.max_side == -1:
            object.__setattr__(self, "max_side", PAPER_SIDE if self.sigma else None)
        if self.order not in (0, 1, 2):
            raise UsageError(f"order is 0, 1 or 2; got {self.order}")
        if not self.p >= 0.1:
            raise UsageError(f"p is 0.1 or more, or inf; got {self.p}")
        if not (1 / 6 if self.order else 0) <= self.sigma <= MAX_SIGMA:
            raise UsageError(
                f"sigma runs from 0, or 0.17 for a derivative, to {MAX_SIGMA:g}; got {self.sigma}"
            )

    @property
    def margin(self) -> int:
        """The rows and columns left out at each side."""
        return math.floor(self.sigma + 1)

    def estimate(self, picture: Picture) -> Floats | None:
        margin, p = self.margin, float(self.p)
        rows = picture.height - 2 * margin
        if rows < 1 or picture.width <= 2 * margin:
            return None
        peaks, sums = np.zeros((2, rows, 3))
        norm_of = (picture.states, picture.weight_rows, margin, p, peaks, sums)
        if not self.sigma:
            stored, decoder = picture.decodable
            in_bands(
                partial(_pixel_rows, stored, decoder, *norm_of), rows, 3 * picture.width * (1 + (p != 1))
            )
            return total_norm(peaks, sums, p)
        light, taps = picture.linear if self.authors else picture.filled, gaussian_taps(self.sigma)
        work = partial(_filtered_rows, light, taps, self.order, *norm_of)
        in_bands(work, rows, filter_cost(light, taps, self.order))
        norm = total_norm(peaks, sums, p)
        if self.order == 2:
            weight = (
                picture.height * picture.width if picture.weights is None else float(picture.weights.sum())
            )
            if norm.max() < _ROUNDING / self.sigma**2 * float(light[margin].max()) * weight ** (1 / p):
                return None
        return norm


@kernel
def _pixel_rows(
    rows: Array,
    decoder: Decoder,
    states: Array,
    weights: Array,
    margin: int,
    p: float,
    peaks: Array,
    sums: Array,
    start: int,
    stop: int,
) -> None:
    width = states.shape[1]
    light, planes = np.empty(3 * width, np.float32), np.empty((4, width), np.float32)
    for i in range(start, stop):
        decode_row(rows[i + margin], decoder, light)
        counted_row(states, weights, i + margin, margin, planes[3])
        row_norm(light, planes[3], p, planes, peaks[i], sums[i])


@kernel
def _filtered_rows(
    light: Array,
    taps: Array,
    order: int,
    states: Array,
    weights: Array,
    margin: int,
    p: float,
    peaks: Array,
    sums: Array,
    start: int,
    stop: int,
) -> None:
    width, scratch = states.shape[1], filter_scratch(light, taps)
    response, planes = np.empty(3 * width, np.float32), np.empty((4, width), np.float32)
    for i in range(start, stop):
        response_row(light, i + margin, taps, order, False, scratch, response)
        counted_row(states, weights, i + margin, margin, planes[3])
        row_norm(response, planes[3], p, planes, peaks[i], sums[i])
