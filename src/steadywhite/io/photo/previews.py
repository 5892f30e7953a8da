"""The small pictures in a file's metadata, which file browsers show in place of the large one."""

import io
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from PIL.JpegImagePlugin import JpegImageFile

from steadywhite.io.metadata import photoshop, xmp
from steadywhite.io.metadata.directories import directories
from steadywhite.io.photo import jpeg_segments
from steadywhite.io.photo.raster import Raster, upright
from steadywhite.pixels.display import for_display
from steadywhite.pixels.picture import Picture

_LARGEST_SIDE = 2048
_MOST_TRIED = 16


def with_fresh_previews(raster: Raster, picture: Picture, turn: int) -> Raster:
    """Those in EXIF show the picture, turned by an EXIF orientation. The others, which editors remake, go."""
    return replace(
        raster,
        exif=raster.exif and _repainted(raster.exif, picture, turn),
        xmp=xmp.without(raster.xmp, xmp.THUMBNAILS),
        photoshop=photoshop.without_thumbnails(raster.photoshop),
    )


def _repainted(block: bytes, picture: Picture, turn: int) -> bytes:
    """Each JPEG in the block gets a new one in its place, so that no offset moves in a maker note."""
    fresh, painted, start = bytearray(block), set(), -1
    for _ in range(_MOST_TRIED):
        if (start := block.find(jpeg_segments.SIGNATURE, start + 1)) < 0:
            break
        with suppress(ValueError, SyntaxError, OSError):
            size = JpegImageFile(io.BytesIO(block[start:])).size
            room = jpeg_segments.parse(block[start:]).end or len(block) - start
            thumbnail = _thumbnail(picture, turn, size, room)
            fresh[start : start + room] = thumbnail.ljust(room, b"\0")
            painted |= {start} if thumbnail else set()
            start += room - 1
    chain = list(directories(block))
    if len(chain) > 1 and chain[1].number(Base.JpegIFOffset) not in painted:
        # It is uncompressed, damaged or too tight. Without it, browsers make their own.
        fresh[chain[0].link : chain[0].link + 4] = bytes(4)
    return bytes(fresh)


def _thumbnail(picture: Picture, turn: int, size: tuple[int, int], room: int) -> bytes:
    """Empty if none fits in so many bytes."""
    if (side := max(size)) > _LARGEST_SIDE:
        return b""
    step = max(1, max(picture.height, picture.width) // (3 * side))
    few = Picture(upright(picture.pixels[::step, ::step], turn), picture.space, levels=picture.levels)
    image = Image.fromarray(np.rint(255 * for_display(few, side)).astype(np.uint8))
    image = ImageOps.pad(image, size[::-1] if turn > 4 else size)
    for quality in range(85, 0, -10):
        encoded = io.BytesIO()
        image.save(encoded, "JPEG", quality=quality, subsampling=1, optimize=quality < 75)
        # EXIF allows no application segment in a thumbnail.
        if len(bare := jpeg_segments.assembled([], encoded.getvalue())) <= room:
            return bare
    return b""
