"""The principal axis of the brightest and darkest pixels.

D. Cheng, D. K. Prasad and M. S. Brown, "Illuminant estimation for color constancy: why spatial-domain
methods work and the role of the color distribution", JOSA A 31, 2014.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import kernel, read_only
from steadywhite.arrays import Array, Floats
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.pixels.encoding import LINEAR_LIGHT, Decoder, decode_row
from steadywhite.pixels.picture import Picture

_FITS_IN_CACHE = 250_000


@dataclass(frozen=True, kw_only=True)
class BrightDarkPCA(Estimator):
    """Keeps `percent` of the pixels at each end. With `authors`, masked and clipped pixels count too."""

    percent: float = 3.5
    authors: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.percent <= 50:
            raise UsageError(f"percent is above 0 and at most 50; got {self.percent}")

    def estimate(self, picture: Picture) -> Floats | None:
        usable = picture.usable
        if self.authors:
            usable = read_only(np.ones_like(usable) if picture.weights is None else picture.weights > 0)
        count, height, cost = np.count_nonzero(usable), picture.height, 6 * picture.width
        decodable = picture.decodable
        if decodable[1].table.size and usable.size <= _FITS_IN_CACHE:  # one look-up a value in place of three
            decodable = LINEAR_LIGHT.for_kernels(picture.linear.reshape(height, -1))
        pixels = (*decodable, usable)
        sums = np.zeros((height, 3))
        in_bands(partial(_sum_rows, *pixels, picture.weight_rows, sums), height, cost)
        if not sums.any():
            return None
        brightness = np.empty(usable.shape, np.float32)
        axis = (sums.sum(axis=0) / sums.sum()).astype(np.float32)
        in_bands(partial(_project_rows, *pixels, axis, brightness), height, cost)

        dark = math.ceil(count * self.percent / 100)
        bright = count + 1 - max(1, math.floor(count * (100 - self.percent) / 100))
        # One partition at a time: NumPy vectorises only that case.
        ranked = np.partition(brightness.ravel(), count - bright)
        high = ranked[count - bright]
        ranked[: max(count - bright, dark)].partition(dark - 1)
        low = ranked[dark - 1]

        moments = np.zeros((height, 4, 4, 3))
        in_bands(
            partial(_moment_rows, *decodable, picture.weight_rows, brightness, low, high, moments),
            height,
            cost,
        )
        below, at_low, above, at_high = moments.sum(axis=0)
        # Pixels that tie at a threshold share the places that are left.
        scatter = below[:3] + at_low[:3] * (dark - below[3, 0]) / at_low[3, 0]
        scatter += above[:3] + at_high[:3] * (bright - above[3, 0]) / at_high[3, 0]
        return np.abs(np.linalg.eigh(scatter)[1][:, -1]) if scatter.any() else None


@kernel
def _sum_rows(
    rows: Array, decoder: Decoder, usable: Array, weights: Array, sums: Array, start: int, stop: int
) -> None:
    light = np.empty(rows.shape[1], np.float32)
    for y in range(start, stop):
        decode_row(rows[y], decoder, light)
        r, g, b, counts = np.float32(0), np.float32(0), np.float32(0), usable[y]
        for x in range(counts.size):
            weight = np.float32(counts[x]) * (weights[y, x] if weights.size else np.float32(1))
            r, g, b = r + weight * light[3 * x], g + weight * light[3 * x + 1], b + weight * light[3 * x + 2]
        sums[y, 0], sums[y, 1], sums[y, 2] = r, g, b


@kernel
def _project_rows(
    rows: Array, decoder: Decoder, usable: Array, axis: Array, out: Array, start: int, stop: int
) -> None:
    """Each pixel's extent along `axis`; infinite, so ranked last, if it is not usable."""
    light = np.empty(rows.shape[1], np.float32)
    r, g, b = axis[0], axis[1], axis[2]
    for y in range(start, stop):
        decode_row(rows[y], decoder, light)
        counts, target = usable[y], out[y]
        for x in range(counts.size):
            extent = r * light[3 * x] + g * light[3 * x + 1] + b * light[3 * x + 2]
            target[x] = extent if counts[x] else np.float32(np.inf)


@kernel
def _moment_rows(
    rows: Array,
    decoder: Decoder,
    weights: Array,
    brightness: Array,
    low: np.float32,
    high: np.float32,
    moments: Array,
    start: int,
    stop: int,
) -> None:
    """The 3 x 3 sum of v v^T, then the count, of pixels below and at `low`, and above and at `high`."""
    light = np.empty(rows.shape[1], np.float32)
    for y in range(start, stop):
        decode_row(rows[y], decoder, light)
        extents = brightness[y]
        for x in range(extents.size):
            extent = extents[x]
            if low < extent < high or extent == np.inf:
                continue
            weight = weights[y, x] if weights.size else 1.0
            for group, member in enumerate((extent < low, extent == low, extent > high, extent == high)):
                if member:
                    moments[y, group, 3, 0] += 1
                    for i in range(3):
                        for j in range(3):
                            moments[y, group, i, j] += weight * light[3 * x + i] * light[3 * x + j]
