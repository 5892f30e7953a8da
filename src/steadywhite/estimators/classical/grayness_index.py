"""The mean of the pixels that are most likely to be grey.

Y. Qian, J.-K. Kamarainen, J. Nikkanen and J. Matas, "On finding gray pixels", CVPR 2019.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import kernel, read_only
from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.pixels.filters import half_taps, response
from steadywhite.pixels.picture import Picture

# A Gaussian at scale 0.5 and its derivative, one and two pixels from the centre. The contrast threshold
# depends on their gain, which the authors do not normalise.
_NEAR, _FAR = math.exp(-2), math.exp(-8)
_NEAR_SLOPE, _FAR_SLOPE = _NEAR / (math.pi / 4), 2 * _FAR / (math.pi / 4)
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
        super().__post_init__()
        if not 0 < self.percent <= 100:
            raise UsageError(f"percent is above 0 and at most 100; got {self.percent}")

    def grayness(self, picture: Picture) -> Floats:
        """H x W: 0 where the local contrast is the same in all channels, as on a grey surface."""
        light = picture.linear if self.authors else picture.filled
        grayness = self._grayness(picture, light)
        # On noise-free pictures of even colours, single precision would choose the pixels by its rounding.
        tied = np.flatnonzero(grayness < _ROUNDING)
        if tied.size > self._count(picture) // 2 and not _one_color(picture.linear.reshape(-1, 3), tied):
            return self._grayness(picture, read_only(light.astype(np.float64))).astype(np.float32)
        return grayness

    def _count(self, picture: Picture) -> int:
        return max(1, math.floor(self.percent * picture.height * picture.width / 100))

    def _grayness(self, picture: Picture, light: Floats) -> Floats:
        smooth = response(light, _BOX, 0, wrap=True)
        shares, excluded = np.empty((*light.shape[:2], 2), light.dtype), ~self._allowed(picture)
        # Without a white level nothing is too bright.
        brightest = np.float32(np.inf if picture.encoding.white is None else _BRIGHTEST)
        work = partial(_screen_rows, light, smooth, brightest, shares, excluded)
        in_bands(work, picture.height, 15 * picture.width)
        grayness = np.empty(light.shape[:2], light.dtype)
        work = partial(_grayness_rows, np.log(shares, out=shares), grayness)
        in_bands(work, picture.height, 8 * picture.width)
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
def _one_color(colors: Array, chosen: Array) -> bool:
    """Whether the chosen pixels differ in brightness alone, so that any choice among them is the same."""
    r, g, b = colors[chosen[0]]
    for i in chosen:
        red, green, blue = colors[i, 0], colors[i, 1], colors[i, 2]
        if abs(red * g - green * r) + abs(blue * g - green * b) >= _ROUNDING * green * g:
            return False
    return True


@kernel
def _squared_contrast(image: Array, y: int, scratch: Array) -> Array:
    """Of row `y` of an H x W x C image, with repeated borders. `scratch` is 3 x (W + 4) C."""
    height, width, channels = image.shape
    rows, length, real = image.reshape(height, -1), width * channels, image.dtype.type
    near, far, near_slope, far_slope = real(_NEAR), real(_FAR), real(_NEAR_SLOPE), real(_FAR_SLOPE)
    up, up2, here = rows[max(y - 1, 0)], rows[max(y - 2, 0)], rows[y]
    down, down2 = rows[min(y + 1, height - 1)], rows[min(y + 2, height - 1)]
    blurred, slope, out = scratch[0], scratch[1], scratch[2]
    one, two, three, four = (
        np.uint64(channels),
        np.uint64(2 * channels),
        np.uint64(3 * channels),
        np.uint64(4 * channels),
    )
    for i in range(np.uint64(length)):
        blurred[two + i] = here[i] + near * (down[i] + up[i]) + far * (down2[i] + up2[i])
        slope[two + i] = near_slope * (down[i] - up[i]) + far_slope * (down2[i] - up2[i])
    for j in range(2 * channels):
        first, last, beyond = (
            2 * channels + j % channels,
            length + channels + j % channels,
            length + 2 * channels + j,
        )
        blurred[j], blurred[beyond], slope[j], slope[beyond] = (
            blurred[first],
            blurred[last],
            slope[first],
            slope[last],
        )
    for i in range(np.uint64(length)):
        dx = near_slope * (blurred[i + three] - blurred[i + one]) + far_slope * (
            blurred[i + four] - blurred[i]
        )
        dy = slope[i + two] + near * (slope[i + three] + slope[i + one]) + far * (slope[i + four] + slope[i])
        out[i] = dx * dx + dy * dy
    return out  # type: ignore[no-any-return]


@kernel
def _grayness_rows(log_shares: Array, grayness: Array, start: int, stop: int) -> None:
    scratch = np.empty((3, 2 * (grayness.shape[1] + 4)), log_shares.dtype)
    for y in range(start, stop):
        squares, out = _squared_contrast(log_shares, y, scratch), grayness[y]
        for x in range(out.size):
            out[x] = np.sqrt(squares[2 * x] + squares[2 * x + 1])


@kernel
def _screen_rows(
    light: Array,
    smooth: Array,
    brightest: np.float32,
    shares: Array,
    excluded: Array,
    start: int,
    stop: int,
) -> None:
    """Red's and blue's shares of each smoothed pixel, and which pixels are too bright, dark or flat."""
    tiny, scratch = np.float32(2.0**-52), np.empty((3, 3 * (light.shape[1] + 4)), light.dtype)
    for y in range(start, stop):
        raw, mean, edge = light[y].reshape(-1), smooth[y].reshape(-1), _squared_contrast(smooth, y, scratch)
        share, out = shares[y].reshape(-1), excluded[y]
        for x in range(out.size):
            r, g, b = raw[3 * x], raw[3 * x + 1], raw[3 * x + 2]
            unfit = (max(r, g, b) >= brightest) | (r + g + b <= np.float32(_DARKEST_SUM))
            unfit |= max(edge[3 * x], edge[3 * x + 1], edge[3 * x + 2]) <= np.float32(_LEAST_CONTRAST**2)
            r, g, b = mean[3 * x], mean[3 * x + 1], mean[3 * x + 2]
            out[x] |= unfit | (min(r, g, b) == 0)
            r, g, b = max(r, tiny), max(g, tiny), max(b, tiny)
            share[2 * x], share[2 * x + 1] = r / (r + g + b), b / (r + g + b)
