"""A rendered picture's file, opened for correction."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError, notify_loss
from steadywhite.io.formats import WRITABLE_FORMATS
from steadywhite.io.metadata import xmp
from steadywhite.io.photo.conversion import converted
from steadywhite.io.photo.previews import with_fresh_previews
from steadywhite.io.photo.raster import CREDENTIALS, Raster, as_stored, upright
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.photo.values import Values
from steadywhite.pixels.picture import Picture

# Suffixes lie: phones and browsers often save HEIC or WebP as .jpg.
_SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftyp(avi[fs]|(mif|msf).....(....){0,8}avi[fs])",
    "heif": rb"....ftyp(hei|hev|mif|msf)",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "exr": rb"v/1\x01",
    "bmp": rb"BM.{13}\0\0\0",
}
_WITHOUT_QUALITY = ("png", "tiff", "exr", "bmp")


def read_raster(path: Path) -> Raster:
    with path.open("rb") as file:
        start = file.read(64)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            read: Callable[[Path], Raster] = import_module(f"steadywhite.io.photo.{name}").read
            return read(path)
    known = "JPEG, PNG, TIFF, WebP, HEIC, AVIF, JPEG XL, EXR, BMP or RAW"
    raise FileError(path, f"is not a {known} file" if start else "is empty")


def write_raster(raster: Raster, picture: Picture, target: Path, quality: int | None = None) -> None:
    """In the format of the target's suffix. `picture` is the raster's colours, and says how to read them."""
    name, turn = WRITABLE_FORMATS[target.suffix.lower()], 1
    for loss in raster.losses:
        notify_loss(loss)
    if CREDENTIALS in raster.losses:
        raster = replace(raster, xmp=xmp.without(raster.xmp, xmp.CREDENTIALS))
    if name != raster.format:
        raster, turn = converted(raster, picture, name), raster.orientation
    raster = with_fresh_previews(raster, picture, turn)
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
        self._values = Values(raster, color_space(space) if space else None, levels)
        stored = self._values.picture
        alpha = None if raster.alpha is None else upright(raster.alpha, raster.orientation)
        self.picture = Picture(
            upright(stored.pixels, raster.orientation),
            stored.space,
            levels=stored.levels,
            mask=None if alpha is None or alpha.all() else alpha > 0,
        )
        self.size = self.picture.height, self.picture.width

    def preview(self, correction: Correction | None) -> Picture:
        before = self.picture
        return Picture(correction(before), before.space, levels=before.levels) if correction else before

    def is_copied(self, correction: Correction, settings: PhotoSettings) -> bool:
        """Whether an output of its own format is the file itself, byte for byte."""
        return correction.changes_nothing and (not settings.quality or self.raster.format in _WITHOUT_QUALITY)

    def write(self, target: Path, correction: Correction, settings: PhotoSettings) -> None:
        """This corrects the pixels in place, so it can be done once."""
        raster, stored, suffix = self.raster, self._values.picture, target.suffix.lower()
        same_format = WRITABLE_FORMATS[suffix] == raster.format
        if (same_format or suffix == self.path.suffix.lower()) and self.is_copied(correction, settings):
            shutil.copyfile(self.path, target)
            return
        if correction.gain_map is not None:
            correction = replace(correction, gain_map=as_stored(correction.gain_map, raster.orientation))
        if not correction.changes_nothing:
            correction(stored, in_place=True)
            self._values.store()
            if same_format and raster.format == "jpeg":
                from steadywhite.io.photo.jpeg import with_views_corrected

                raster = with_views_corrected(raster, correction)
        write_raster(raster, stored, target, settings.quality)
