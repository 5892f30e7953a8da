"""How far a corrected picture lies from its right version.

The three measures are those of M. Afifi, B. Price, S. Cohen and M. S. Brown, "When color constancy goes
wrong: Correcting improperly white-balanced images", CVPR 2019.
"""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB
from steadywhite.errors import SteadywhiteError
from steadywhite.pipeline.decide import Decision, correction_for
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.picture import Picture

DIFFERENCES = ("ciede2000", "mse", "angular")
_PIXELS_AT_ONCE = 1 << 14
_TO_RELATIVE_XYZ = (SRGB.to_xyz / SRGB.to_xyz.sum(axis=1, keepdims=True)).astype(np.float32)


def corrected(picture: Picture, decision: Decision, settings: Settings) -> Picture:
    """What `correct` makes of it."""
    pixels = correction_for(decision, picture.space, settings, picture=picture)(picture)
    return Picture(pixels, picture.space, levels=picture.levels)


def picture_differences(picture: Picture, right: Picture, blank_pixels: float = 0) -> Floats:
    """The `DIFFERENCES`, as means over the pixels of both pictures in sRGB.

    `blank_pixels` is the area of a calibration target that is black in both, and so adds nothing to the sums.
    """
    if picture.pixels.shape != right.pixels.shape:
        sizes = (f"{one.width} x {one.height}" for one in (picture, right))
        raise SteadywhiteError("is {}, but its right version is {}".format(*sizes))
    if "camera" in (picture.space.domain, right.space.domain):
        raise SteadywhiteError("is camera data, but only rendered pictures are compared with a right version")
    sums, count = np.zeros(3), picture.height * picture.width
    if blank_pixels >= count:
        raise SteadywhiteError("is smaller than its calibration target")
    for start in range(0, count, _PIXELS_AT_ONCE):
        lights = [_linear_srgb(one, slice(start, start + _PIXELS_AT_ONCE)) for one in (picture, right)]
        first, second = (255 * curves.SRGB.encode(light) for light in lights)
        measures = (
            ciede2000(*map(srgb_to_lab, lights)),
            np.square(first - second),
            recovery_error(first, second),
        )
        sums += [measure.sum(dtype=np.float64) for measure in measures]
    # The authors take the target's area from the number of values only once, and published figures do too.
    return np.asarray(sums / (np.array([count, 3 * count, count]) - blank_pixels))


def _linear_srgb(picture: Picture, pixels: slice) -> Floats:
    light = picture.linear.reshape(-1, 3)[pixels]
    if picture.space.linear != SRGB.linear:
        light = light @ picture.space.matrix_to(SRGB).T.astype(np.float32)
    return np.asarray(light.clip(0, 1))


def srgb_to_lab(light: Floats) -> Floats:
    """From N x 3 linear sRGB to CIELAB under D65, as 3 x N."""
    xyz = _TO_RELATIVE_XYZ @ light.T
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (841 / 108) + 4 / 29)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def ciede2000(first: Floats, second: Floats) -> Floats:
    """The colour difference of CIE 142-2001, between two 3 x N arrays of CIELAB."""
    lightness, a, b = np.stack([first, second], axis=1)
    a = a * (1.5 - 0.5 * _colourfulness(np.sqrt(a * a + b * b).mean(axis=0)))
    chroma, hue = np.sqrt(a * a + b * b), np.arctan2(b, a)
    # The short way round. With a grey in the pair the hue's term is 0, whatever its angles.
    turn = hue[1] - hue[0]
    turn -= 2 * np.pi * np.round(turn / (2 * np.pi))
    mean_hue, mean_chroma = hue[0] + turn / 2, chroma.mean(axis=0)
    mean_hue -= 2 * np.pi * np.floor(mean_hue / (2 * np.pi))
    waves = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.20, 4, -63))
    hue_weight = 1 + sum(size * np.cos(rate * mean_hue + phase * np.pi / 180) for size, rate, phase in waves)
    from_middle = np.square(lightness.mean(axis=0) - 50)
    in_lightness = (lightness[1] - lightness[0]) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    in_chroma = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    in_hue = 2 * np.sqrt(chroma[0] * chroma[1]) * np.sin(turn / 2) / (1 + 0.015 * mean_chroma * hue_weight)
    blueness = np.exp(-np.square((np.degrees(mean_hue) - 275) / 25).clip(max=50))
    rotation = -2 * _colourfulness(mean_chroma) * np.sin(np.pi / 3 * blueness)
    return np.asarray(np.sqrt(in_lightness**2 + in_chroma**2 + in_hue**2 + rotation * in_chroma * in_hue))


def _colourfulness(chroma: Floats) -> Floats:
    power = (chroma / 25) ** 7
    return np.asarray(np.sqrt(power / (power + 1)))
