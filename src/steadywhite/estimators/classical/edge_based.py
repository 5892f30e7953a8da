"""The edge-based framework, from Gray World to Gray Edge.

J. van de Weijer, T. Gevers and A. Gijsenij, "Edge-based color constancy", IEEE Transactions on Image
Processing 16, 2007.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import kernel
from steadywhite._kernels.simd import LANES
from steadywhite.arrays import Array, Floats
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.minkowski import count_row, counted_scratch, row_norm, total_norm
from steadywhite.pixels.encoding import Decoder, decode_row
from steadywhite.pixels.filters import (
    Shape,
    filter_cost,
    filter_scratch,
    filter_source,
    gaussian_taps,
    response_row,
)
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.states import ValidityInputs, classify

PAPER_SIDE = 360
MAX_SIGMA, MAX_P = 500.0, 1000.0
# The second derivative of a flat picture is rounding error, below this share of its level.
_ROUNDING = 1e-6
_ROWS_AT_ONCE = 24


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
        super().__post_init__()
        if self.order not in (0, 1, 2):
            raise UsageError(f"order is 0, 1 or 2; got {self.order}")
        if not (0.1 <= self.p <= MAX_P or self.p == math.inf):
            raise UsageError(f"p runs from 0.1 to {MAX_P:g}, or is inf; got {self.p}")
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
        if not self.sigma:
            arguments = (*picture.decodable, picture.validity, picture.weight_rows, p, peaks, sums)
            in_bands(partial(_pixel_rows, *arguments), rows, 3 * picture.width)
            return total_norm(peaks, sums, p)
        light, taps = picture.linear if self.authors else picture.filled, gaussian_taps(self.sigma)
        source, shape = filter_source(light)
        work = partial(
            _filtered_rows,
            source,
            shape,
            taps,
            self.order,
            picture.states,
            picture.weight_rows,
            margin,
            p,
            peaks,
            sums,
        )
        in_bands(work, rows, filter_cost(shape, taps, self.order))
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
    validity: ValidityInputs,
    weights: Array,
    p: float,
    peaks: Array,
    sums: Array,
    start: int,
    stop: int,
) -> None:
    """A few rows at a time are classified, and summed while they are in the cache."""
    scratch = np.empty((_ROWS_AT_ONCE + 2, rows.shape[1] // 3), np.uint8)
    counted = counted_scratch(scratch, weights)
    light = np.zeros(3 * counted[0].size, np.float32)
    # Read as stored, a row's last vector reaches into the next row, with no weight.
    proportional = not decoder.table.size and decoder.black == 0 and rows.shape[1] >= LANES
    for first in range(start, stop, _ROWS_AT_ONCE):
        states = scratch[: min(_ROWS_AT_ONCE, stop - first) + 2]
        as_stored = not classify(validity, states, first) and proportional
        for i in range(first, first + len(states) - 2):
            count_row(states, weights[first:], i - first + 1, 1, counted)
            if as_stored:
                row_norm(rows[i + 1], counted, p, peaks[i], sums[i])
                for channel in range(3):
                    peaks[i, channel] *= decoder.scale
            else:
                decode_row(rows[i + 1], decoder, light)
                row_norm(light, counted, p, peaks[i], sums[i])


@kernel
def _filtered_rows(
    light: Array,
    shape: Shape,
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
    scratch, counted = filter_scratch(light, shape, taps), counted_scratch(states, weights)
    for i in range(start, stop):
        response_row(light, shape, start + margin, i + margin, taps, order, False, scratch)
        count_row(states, weights, i + margin, margin, counted)
        row_norm(scratch[2], counted, p, peaks[i], sums[i])
