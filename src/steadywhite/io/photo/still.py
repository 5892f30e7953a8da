"""A JPEG, PNG, TIFF, WebP, HEIC or EXR file, opened for correction."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError
from steadywhite.io.formats import WRITABLE_FORMATS
from steadywhite.io.photo.conversion import converted
from steadywhite.io.photo.raster import Raster, upright
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.pixels.picture import Picture

# Suffixes lie: phones and browsers often save HEIC or WebP as .jpg.
_SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "heif": rb"....ftyp(hei|hev|mif|msf)",
    "exr": rb"v/1\x01",
}


def read_raster(path: Path) -> Raster:
    with path.open("rb") as file:
        start = file.read(16)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            read: Callable[[Path], Raster] = import_module(f"steadywhite.io.photo.{name}").read
            return read(path)
    raise FileError(path, "is not a JPEG, PNG, TIFF, WebP, HEIC, EXR or RAW file" if start else "is empty")


def write_raster(raster: Raster, picture: Picture, target: Path, quality: int | None = None) -> None:
    """In the format of the target's suffix. `picture` says how to read the raster's values."""
    name = WRITABLE_FORMATS[target.suffix.lower()]
    if name != raster.format:
        raster = converted(raster, picture.space, picture.encoding, name)
    import_module(f"steadywhite.io.photo.{name}").write(raster, target, quality)


def write_pixels(pixels: Floats, target: Path) -> None:
    """A picture of our own making: H x W x 3 sRGB values from 0 to 1."""
    codes = np.rint(255 * np.clip(pixels, 0, 1)).astype(np.uint8)
    write_raster(Raster(format="memory", pixels=codes), Picture(codes), target)


class Still:
    """`picture` is upright, with fully transparent pixels masked."""

    starting_light: Illuminant | None = None

    def __init__(
        self, path: Path, space: str | ColorSpace | None, levels: tuple[float, float | None] | None
    ) -> None:
        self.path, self.raster = path, read_raster(path)
        raster = self.raster
        self.has_profile, self.is_gray = raster.space is not None, raster.colors == 1
        usual_space = SRGB.linear if raster.pixels.dtype.kind == "f" else SRGB
        alpha = None if raster.alpha is None else upright(raster.alpha, raster.orientation)
        self.picture = Picture(
            upright(raster.rgb, raster.orientation),
            color_space(space) if space else raster.space or usual_space,
            levels=levels,
            mask=None if alpha is None or alpha.all() else alpha > 0,
        )
        self.size = self.picture.height, self.picture.width

    def preview(self, correction: Correction | None) -> Picture:
        before = self.picture
        return Picture(correction(before), before.space, levels=before.levels) if correction else before

    def write(self, target: Path, correction: Correction, settings: PhotoSettings) -> None:
        """This corrects the pixels in place, so it can be done once."""
        raster = self.raster
        same_format = WRITABLE_FORMATS[target.suffix.lower()] == raster.format
        if correction.changes_nothing and same_format and not (raster.converted or settings.quality):
            shutil.copyfile(self.path, target)
            return
        if correction.gain_map is not None:
            # Of the eight orientations, only the two quarter turns do not undo themselves.
            back = {6: 8, 8: 6}.get(raster.orientation, raster.orientation)
            correction = replace(correction, gain_map=upright(correction.gain_map, back))
        stored = Picture(raster.rgb, self.picture.space, levels=self.picture.levels)
        correction(stored, in_place=True)
        write_raster(raster, stored, target, settings.quality)
