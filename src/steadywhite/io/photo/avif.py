"""AVIF of 8, 10 or 12 bits. A lossless file stays lossless."""

import struct
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np

from steadywhite._kernels.bands import thread_count
from steadywhite.arrays import Array
from steadywhite.io.photo import heif_picture
from steadywhite.io.photo.raster import Raster, rescaled

# An AVIF file does not record the quality that it was written with.
DEFAULT_QUALITY = 85
_SPEED = 8


def read(path: Path) -> Raster:
    content, container = heif_picture.opened(path)
    flags = (heif_picture.coding_property(container, b"av1C") or bytes(4))[2]
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    pixels = np.atleast_3d(imagecodecs.avif_decode(content, numthreads=thread_count()))
    if aperture := container.items[container.primary].find(b"clap"):
        pixels = _cropped(pixels, aperture)
    raster = heif_picture.raster_of(
        "avif", path, container, rescaled(pixels, bits, 8 * pixels.itemsize), bits
    )
    layout = {0x0C: "yuv420", 0x08: "yuv422"}.get(flags & 0x0C, "yuv444")
    return replace(raster, native={**raster.native, "layout": layout})


def _cropped(pixels: Array, aperture: bytes) -> Array:
    """The box holds four fractions: the width, the height, and the centre's distances from the picture's."""
    numbers = struct.unpack(">8i", aperture)
    width, height, right, down = (numbers[index] / numbers[index + 1] for index in range(0, 8, 2))
    top = max(0, round(down + (pixels.shape[0] - height) / 2))
    left = max(0, round(right + (pixels.shape[1] - width) / 2))
    return pixels[top : top + round(height), left : left + round(width)]


def write(raster: Raster, path: Path, quality: int | None) -> None:
    bits = 12 if raster.depth > 10 else 10 if raster.depth > 8 else 8
    lossless, (primaries, transfer) = raster.lossless and not quality, heif_picture.code_points_for(raster)
    encoded = imagecodecs.avif_encode(
        np.ascontiguousarray(rescaled(raster.pixels, 8 * raster.pixels.itemsize, bits)),
        100 if lossless else quality or DEFAULT_QUALITY,
        speed=_SPEED,
        bitspersample=bits,
        pixelformat="yuv444" if lossless else raster.native.get("layout", "yuv444"),
        primaries=primaries,
        transfer=transfer,
        matrix=heif_picture.IDENTITY_MATRIX if lossless or quality == 100 else 9 if primaries == 9 else 6,
        numthreads=thread_count(),
    )
    path.write_bytes(heif_picture.completed(raster, bytes(encoded)))
