"""A JPEG, PNG, TIFF, WebP, HEIC or EXR file, opened for correction."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.adaptation import adaptation_matrix
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import CAMERA, SRGB, ColorSpace, color_space
from steadywhite.errors import FileError, notify
from steadywhite.media.conversion import converted
from steadywhite.media.formats import WRITABLE_FORMATS
from steadywhite.media.raster import Raster, upright
from steadywhite.pixels.correction import apply_matrix, changes_nothing
from steadywhite.pixels.local_correction import LocalLight, without_light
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
            read: Callable[[Path], Raster] = import_module(f"steadywhite.media.stills.{name}").read
            return read(path)
    raise FileError(path, "is not a JPEG, PNG, TIFF, WebP, HEIC, EXR or RAW file" if start else "is empty")


def write_raster(raster: Raster, picture: Picture, target: Path, quality: int | None = None) -> None:
    """In the format of the target's suffix. `picture` says how to read the raster's values."""
    name = WRITABLE_FORMATS[target.suffix.lower()]
    if name != raster.format:
        raster = converted(raster, picture.space, picture.encoding, name)
    import_module(f"steadywhite.media.stills.{name}").write(raster, target, quality)


def write_pixels(pixels: Floats, target: Path) -> None:
    """A picture of our own making: H x W x 3 sRGB values from 0 to 1."""
    codes = np.rint(255 * np.clip(pixels, 0, 1)).astype(np.uint8)
    write_raster(Raster(format="memory", pixels=codes), Picture(codes), target)


class Still:
    """`picture` is upright, with fully transparent pixels masked."""

    def __init__(
        self, path: Path, space: str | ColorSpace | None, levels: tuple[float, float | None] | None
    ) -> None:
        self.path, self.raster = path, read_raster(path)
        raster = self.raster
        self.has_profile, self.is_gray = raster.space is not None, raster.colors == 1
        alpha = None if raster.alpha is None else upright(raster.alpha, raster.orientation)
        self.picture = Picture(
            upright(raster.rgb, raster.orientation),
            color_space(space) if space else raster.space or self._usual_space(),
            levels=levels,
            mask=None if alpha is None or alpha.all() else alpha > 0,
        )
        self.size = self.picture.height, self.picture.width

    def _usual_space(self) -> ColorSpace:
        dtype = self.raster.pixels.dtype
        if dtype == np.uint16 and (self.path.parent / "ground_truth.csv").exists():
            notify(
                "taken as linear camera RGB, as it is 16-bit and lies beside a ground_truth.csv; see --space"
            )
            return CAMERA
        return SRGB.linear if dtype.kind == "f" else SRGB

    def before_and_after(
        self, light: Illuminant, strength: float, adaptation: str
    ) -> tuple[Picture, Picture]:
        before = self.picture
        pixels = without_light(before, light, strength, adaptation)
        return before, Picture(pixels, before.space, levels=before.levels)

    def write(
        self, target: Path, light: Illuminant, strength: float, adaptation: str, quality: int | None
    ) -> None:
        """Remove the light and save. This corrects the pixels in place, so it can be done once."""
        raster, space = self.raster, self.picture.space
        matrix = np.eye(3) if self.is_gray else adaptation_matrix(light, space, strength, adaptation)
        same_format = WRITABLE_FORMATS[target.suffix.lower()] == raster.format
        varies = isinstance(light, LocalLight) and strength > 0
        if changes_nothing(matrix) and not varies and same_format and not (raster.converted or quality):
            shutil.copyfile(self.path, target)
            return
        stored = Picture(raster.rgb, space, levels=self.picture.levels)
        if isinstance(light, LocalLight):
            # Of the eight orientations, only the two quarter turns do not undo themselves.
            turned = upright(light.variation, {6: 8, 8: 6}.get(raster.orientation, raster.orientation))
            without_light(stored, replace(light, variation=turned), strength, adaptation, in_place=True)
        else:
            apply_matrix(stored, matrix, in_place=True)
        write_raster(raster, stored, target, quality)
