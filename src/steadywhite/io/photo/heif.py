"""HEIC and HIF. Writing needs the extra `heic`, as the encoder is under the GPL."""

import io
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from steadywhite.arrays import Array
from steadywhite.errors import FileError
from steadywhite.io.photo import heif_picture
from steadywhite.io.photo.heif_container import Container
from steadywhite.io.photo.raster import Raster, as_stored

DEFAULT_QUALITY = 60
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
    alpha = "" if not raster.has_alpha else "a" if raster.premultiplied else "A"
    lossless = raster.lossless and not quality
    level = None if lossless else quality or DEFAULT_QUALITY
    encoded = _encoded(raster, raster.pixels, ("RGB" if raster.colors == 3 else "L") + alpha, level)
    if raster.alpha is not None and not lossless:
        encoded = _with_alpha(encoded, _encoded(raster, raster.alpha, "L", None))
    path.write_bytes(heif_picture.completed(raster, encoded))


def _encoded(raster: Raster, pixels: Array, mode: str, quality: int | None) -> bytes:
    """Without a quality, it is lossless."""
    import pillow_heif

    (height, width), (primaries, transfer) = pixels.shape[:2], heif_picture.code_points_for(raster)
    as_rgb = quality is None and mode.startswith("RGB")
    pillow_heif.encode(
        mode + (";16" if raster.depth > 8 else ""),
        (width, height),
        pixels.tobytes(),
        encoded := io.BytesIO(),
        quality=quality or -1,
        chroma=444 if as_rgb else raster.native.get("chroma", 420),
        bit_depth=12 if raster.depth > 10 else 10 if raster.depth > 8 else 8,
        save_nclx_profile=True,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=heif_picture.IDENTITY_MATRIX if as_rgb else 9 if primaries == 9 else 6,
        full_range_flag=1,
        tile_size=1024 if width * height > _LARGEST_TILE and not raster.has_alpha else 0,
        enc_params={"preset": "fast"},
    )
    return encoded.getvalue()


def _with_alpha(encoded: bytes, exact: bytes) -> bytes:
    """The encoder has one quality for all, so exact alpha comes from a file of its own."""
    container, other = Container.parse(encoded), Container.parse(exact)
    new = other.items[other.primary]
    for number in container.sources(b"auxl", container.primary):
        roles = [entry for entry in container.items[number].properties if entry.box.name == b"auxC"]
        coding = [entry for entry in new.properties if entry.box.name != b"colr"]
        container.items[number] = replace(
            container.items[number], data=new.data, properties=[*roles, *coding]
        )
    return bytes(container)
