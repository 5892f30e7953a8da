"""OpenEXR, keeping its attributes, windows and other channels."""

from pathlib import Path

import numpy as np
import OpenImageIO

from steadywhite.color import curves
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.photo import oiio
from steadywhite.io.photo.raster import Raster


def read(path: Path) -> Raster:
    with oiio.opened(path) as source:
        spec = OpenImageIO.ImageSpec(source.spec())
        if spec.deep or source.seek_subimage(1, 0):
            raise FileError(path, "is a deep or multi-part EXR; flatten it to one part")
        source.geterror()
        pixels = oiio.read_pixels(source)
    names = [name.rpartition(".")[2] for name in spec.channelnames]
    colors = 3 if names[:3] == ["R", "G", "B"] else 1
    if colors == 1 and names[1:] not in ([], ["A"]):
        raise FileError(path, f"has no R, G and B channels, only {', '.join(spec.channelnames[:8])}")
    space = SRGB.linear
    if points := spec.getattribute("chromaticities"):
        space = ColorSpace.from_primaries("exr", curves.LINEAR, points[:6], points[6:])
    return Raster(
        format="exr",
        pixels=pixels,
        colors=colors,
        has_alpha=spec.alpha_channel == colors,
        premultiplied=True,
        space=space,
        native={"spec": spec},
        extras=("other channels",) * (len(names) > colors + (spec.alpha_channel == colors)),
    )


def write(raster: Raster, path: Path, quality: int | None) -> None:
    height, width, channels = raster.pixels.shape
    kind = "half" if raster.pixels.dtype == np.float16 else "float"
    spec = raster.native["spec"] if raster.native else OpenImageIO.ImageSpec(width, height, channels, kind)
    target = OpenImageIO.ImageOutput.create("exr")
    pixels = np.ascontiguousarray(raster.pixels)
    if not (target.open(str(path), spec) and target.write_image(pixels) and target.close()):
        raise OSError(target.geterror())
