"""HEIC and HIF, for reading only: the encoders are under the GPL."""

import struct
from pathlib import Path

import numpy as np
import pi_heif

from steadywhite.color.code_points import space_of_code_points
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.raster import Raster


def suffix_to_write(path: Path) -> str:
    """The format that keeps the file's depth, alpha and colour space, judged from its header."""
    try:
        image = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError):
        return ".jpg"  # reading it will name the fault
    return ".png" if image.has_alpha or image.info["bit_depth"] > 8 else ".jpg"


def _check_complete(path: Path) -> None:
    """The decoder would fill missing tiles with black."""
    position, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while position + 16 <= size:
            file.seek(position)
            length, name, long_length = struct.unpack(">I4sQ", file.read(16))
            position += max(8, long_length) if length == 1 else length or size - position
            if name == b"mdat" and position > size:
                raise ValueError("the file ends early")


def read(path: Path) -> Raster:
    _check_complete(path)
    image = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    check_size(path, *image.size)
    info = image.info
    decoded = np.atleast_3d(np.asarray(image))[:, : image.size[0]]
    pixels = decoded.copy()
    if pixels.dtype == np.uint16:
        # The decoder shifts the bits up. Repeating them below makes white the largest code.
        pixels |= decoded >> info["bit_depth"]
    space = icc.space_of_profile(info.get("icc_profile"))
    if space is None and (codes := info.get("nclx_profile")):
        space = space_of_code_points(codes["color_primaries"], codes["transfer_characteristics"])
    # The decoder has already turned the pixels.
    block, xmp = exif.marked_upright(
        (info.get("exif") or b"").removeprefix(exif.MARKER) or None, info.get("xmp")
    )
    with path.open("rb") as file:
        brands = file.read(64)
    extras = {
        "HDR gain map": b"tmap" in brands or any("gainmap" in kind for kind in info.get("aux", ())),
        "depth map": info.get("depth_images"),
        "other pictures": len(image) > 1,
    }
    return Raster(
        format="heif",
        pixels=pixels,
        colors=1 if pixels.shape[2] < 3 else 3,
        has_alpha=image.has_alpha,
        premultiplied=image.premultiplied_alpha,
        space=space,
        icc=info.get("icc_profile"),
        exif=block,
        xmp=xmp,
        extras=tuple(name for name, present in extras.items() if present),
    )
