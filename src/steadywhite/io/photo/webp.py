"""WebP. A lossless file stays lossless."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.raster import Raster

# A WebP file does not record the quality that it was written with.
DEFAULT_QUALITY = 92


def read(path: Path) -> Raster:
    with WebPImageFile(path) as image:
        check_size(path, *image.size)
        if image.n_frames > 1:
            raise FileError(path, "is an animation; convert it to a video or to single frames")
        pixels, info = np.array(image), image.info
    block = info.get("exif", b"").removeprefix(exif.MARKER) or None
    return Raster(
        format="webp",
        pixels=pixels,
        has_alpha=pixels.shape[2] == 4,
        space=icc.space_of_profile(info.get("icc_profile")),
        orientation=exif.orientation_of(block),
        icc=info.get("icc_profile"),
        exif=block,
        xmp=info.get("xmp"),
        native={"lossless": _is_lossless(path.read_bytes())},
    )


def _is_lossless(content: bytes) -> bool:
    position = 12
    while (name := content[position : position + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = int.from_bytes(content[position + 4 : position + 8], "little")
        position += 8 + length + length % 2
    return name == b"VP8L"


def write(raster: Raster, path: Path, quality: int | None) -> None:
    lossless = raster.native.get("lossless", False) and not quality
    Image.fromarray(raster.pixels).save(
        path,
        "WEBP",
        lossless=lossless,
        exact=lossless,
        quality=quality or DEFAULT_QUALITY,
        icc_profile=raster.icc or b"",
        exif=raster.exif or b"",
        xmp=raster.xmp or b"",
    )
