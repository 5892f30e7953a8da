"""HEIC and HIF. Writing needs the extra `heic`, as the encoder is under the GPL."""

import io
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from steadywhite.errors import FileError
from steadywhite.io.photo import heif_picture
from steadywhite.io.photo.raster import Raster, as_stored

DEFAULT_QUALITY = 70
_INSTALL = "pip install 'steadywhite[heic]'"
# Hardware decoders take no more in one piece.
_LARGEST_TILE = 8192 * 4320


def can_write() -> bool:
    return find_spec("pillow_heif") is not None


def _decoder(path: Path) -> ModuleType:
    """pi-heif is pillow-heif without the encoder. It has no wheels for the newest Python."""
    if not (can_write() or find_spec("pi_heif")):
        raise FileError(path, f"reading HEIC needs an extra on this Python: {_INSTALL}")
    return import_module("pillow_heif" if can_write() else "pi_heif")


def suffix_to_write(path: Path) -> str:
    """Its own; or without the encoder, that of a format that keeps its depth, alpha and colour space."""
    if can_write():
        return path.suffix
    try:
        image = _decoder(path).open_heif(path, convert_hdr_to_8bit=False)
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError, FileError):
        return ".jpg"  # reading it will name the fault
    return ".png" if image.has_alpha or image.info["bit_depth"] > 8 else ".jpg"


def read(path: Path) -> Raster:
    content, container = heif_picture.opened(path)
    image = _decoder(path).open_heif(content, convert_hdr_to_8bit=False)
    shown = np.atleast_3d(np.asarray(image))[:, : image.size[0]]
    # The decoder turns the pixels, but a gain map or depth map belongs to them as stored.
    pixels, bits = as_stored(shown, heif_picture.orientation_of(container)).copy(), image.info["bit_depth"]
    if pixels.dtype == np.uint16:
        # The decoder shifts the bits up. Repeating them below makes white the largest code.
        pixels |= pixels >> bits
    raster = heif_picture.raster_of("heif", path, container, pixels, bits)
    native = {**raster.native, "chroma": image.info.get("chroma") or 420}
    return replace(raster, premultiplied=image.premultiplied_alpha, native=native)


def write(raster: Raster, path: Path, quality: int | None) -> None:
    if not can_write():
        raise FileError(path, f"writing HEIC needs an extra: {_INSTALL}")
    import pillow_heif

    height, width, _ = raster.pixels.shape
    alpha = "" if not raster.has_alpha else "a" if raster.premultiplied else "A"
    mode = ("RGB" if raster.colors == 3 else "L") + alpha + (";16" if raster.depth > 8 else "")
    lossless, (primaries, transfer) = raster.lossless and not quality, heif_picture.code_points_for(raster)
    encoded = io.BytesIO()
    pillow_heif.encode(
        mode,
        (width, height),
        raster.pixels.tobytes(),
        encoded,
        quality=-1 if lossless else quality or DEFAULT_QUALITY,
        chroma=444 if lossless else raster.native.get("chroma", 420),
        bit_depth=12 if raster.depth > 10 else 10 if raster.depth > 8 else 8,
        save_nclx_profile=True,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=heif_picture.IDENTITY_MATRIX if lossless else 9 if primaries == 9 else 6,
        full_range_flag=1,
        tile_size=1024 if width * height > _LARGEST_TILE else 0,
        enc_params={"preset": "fast"},
    )
    path.write_bytes(heif_picture.completed(raster, encoded.getvalue()))
