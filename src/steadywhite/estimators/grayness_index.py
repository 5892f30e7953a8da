"""The mean of the pixels that are most likely to be grey.

Y. Qian, J.-K. Kamarainen, J. Nikkanen and J. Matas, "On finding gray pixels", CVPR 2019.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.pixels.filters import half_taps, response
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel, read_only

_T = np.arange(-2.0, 3.0)
# The contrast threshold depends on the gain of this kernel, which the authors do not normalise.
_CONTRAST = half_taps(np.exp(-2 * _T**2), _T * np.exp(-2 * _T**2) / (math.pi / 4))
_BOX = half_taps(np.full(7, 1 / 7))
_BRIGHTEST, _DARKEST_SUM, _LEAST_CONTRAST = 0.95, 0.0315, 1e-4
_ROUNDING = 1e-5


@dataclass(frozen=True, kw_only=True)
class GraynessIndex(Estimator):
    """Averages the greyest `percent` of all pixels; the estimate's evidence marks them.

    With `authors`, masked pixels enter the filters and are only penalised, as in the authors' program.
    """

    percent: float = 0.1
    authors: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.percent <= 100:
            raise UsageError(f"percent is above 0 and at most 100; got {self.percent}")

    def grayness(self, picture: Picture) -> Floats:
        """H x W: 0 where the local contrast is the same in all channels, as on a grey surface."""
        light = picture.linear if self.authors else picture.filled
        grayness = self._grayness(picture, light)
        # On noise-free pictures of even colours, single precision would choose the pixels by its rounding.
        if np.count_nonzero(grayness < _ROUNDING) > self._count(picture) // 2:
            return self._grayness(picture, read_only(light.astype(np.float64))).astype(np.float32)
        return grayness

    def _count(self, picture: Picture) -> int:
        return max(1, math.floor(self.percent * picture.height * picture.width / 100))

    def _grayness(self, picture: Picture, light: Floats) -> Floats:
        smooth = response(light, _BOX, 0, wrap=True)
        shares, excluded = np.empty((*light.shape[:2], 2), light.dtype), ~self._allowed(picture)
        # Without a white level nothing is too bright.
        brightest = np.float32(np.inf if picture.encoding.white is None else _BRIGHTEST)
        work = partial(
            _screen_rows, light, smooth, response(smooth, _CONTRAST, 1), brightest, shares, excluded
        )
        in_bands(work, picture.height, 6 * picture.width)
        contrast = response(np.log(shares, out=shares), _CONTRAST, 1)
        np.square(contrast, out=contrast)
        grayness = np.sqrt(contrast[..., 0] + contrast[..., 1])
        np.copyto(grayness, grayness.max(), where=excluded)
        return response(grayness[..., None], _BOX, 0, wrap=True)[..., 0]

    def _allowed(self, picture: Picture) -> Mask:
        return picture.valid if self.authors else picture.valid & ~picture.clipped

    def estimate(self, picture: Picture) -> Illuminant | None:
        grayness = self.grayness(picture)
        if not self.authors:
            grayness = np.where(picture.usable, grayness, np.inf)
        elif picture.weights is not None:
            grayness = np.where(picture.weights > 0, grayness, np.inf)
        rank = self._count(picture) - 1
        threshold = min(np.partition(grayness.ravel(), rank)[rank], np.finfo(np.float32).max)
        evidence = (grayness <= threshold).astype(np.float32)
        chosen = np.flatnonzero(grayness <= threshold)
        if picture.weights is not None:
            evidence *= picture.weights
        light = evidence.ravel()[chosen].astype(np.float64) @ picture.linear.reshape(-1, 3)[chosen]
        return Illuminant.of(light, picture.space, evidence=evidence) if light.any() else None


@kernel
def _screen_rows(
    light: Array,
    smooth: Array,
    contrast: Array,
    brightest: np.float32,
    shares: Array,
    excluded: Array,
    start: int,
    stop: int,
) -> None:
    """Red's and blue's shares of each smoothed pixel, and which pixels are too bright, dark or flat."""
    tiny = np.float32(2.0**-52)
    for y in range(start, stop):
        raw, mean, edge = light[y].reshape(-1), smooth[y].reshape(-1), contrast[y].reshape(-1)
        share, out = shares[y].reshape(-1), excluded[y]
        for x in range(out.size):
            r, g, b = raw[3 * x], raw[3 * x + 1], raw[3 * x + 2]
            unfit = (max(r, g, b) >= brightest) | (r + g + b <= np.float32(_DARKEST_SUM))
            unfit |= max(edge[3 * x], edge[3 * x + 1], edge[3 * x + 2]) <= np.float32(_LEAST_CONTRAST)
            r, g, b = mean[3 * x], mean[3 * x + 1], mean[3 * x + 2]
            out[x] |= unfit | (min(r, g, b) == 0)
            r, g, b = max(r, tiny), max(g, tiny), max(b, tiny)
            share[2 * x], share[2 * x + 1] = r / (r + g + b), b / (r + g + b)
