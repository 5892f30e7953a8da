"""WebP. A lossless file stays lossless."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.raster import ANIMATION, CREDENTIALS, Raster, present

# A WebP file does not record the quality that it was written with.
DEFAULT_QUALITY = 92
_KNOWN_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP ", b"ANIM", b"ANMF", b"C2PA"}


def read(path: Path) -> Raster:
    with WebPImageFile(path) as image:
        check_size(path, *image.size)
        if image.n_frames > 1:
            raise FileError(path, ANIMATION)
        pixels, info = np.array(image), image.info
    block = info.get("exif", b"").removeprefix(exif.MARKER) or None
    chunks = _chunk_names(path.read_bytes())
    losses = {
        CREDENTIALS: b"C2PA" in chunks,
        "its chunks of other programs were left out": chunks - _KNOWN_CHUNKS,
    }
    return Raster(
        format="webp",
        pixels=pixels,
        has_alpha=pixels.shape[2] == 4,
        space=icc.space_of_profile(info.get("icc_profile")),
        orientation=exif.orientation_of(block),
        icc=info.get("icc_profile"),
        exif=block,
        xmp=info.get("xmp"),
        lossless=b"VP8L" in chunks,
        losses=present(losses),
    )


def _chunk_names(content: bytes) -> set[bytes]:
    names, position = set(), 12
    while position < min(len(content), int.from_bytes(content[4:8], "little")):
        names.add(content[position : position + 4])
        length = int.from_bytes(content[position + 4 : position + 8], "little")
        position += 8 + length + length % 2
    return names


def write(raster: Raster, path: Path, quality: int | None) -> None:
    lossless = raster.lossless and not quality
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
