"""BMP, with its alpha and colour profile."""

import io
import struct
from pathlib import Path

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import notify_loss
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import icc
from steadywhite.io.photo.raster import Raster, present, rescaled

_FILE_HEADER, _PLAIN_HEADER, _V5_HEADER = 14, 40, 124
_EMBEDDED, _LINKED, _SRGB, _CALIBRATED = b"DEBM", b"KNIL", b"BGRs", bytes(4)
_BIT_FIELDS = 3
_METRES_PER_INCH = 0.0254


def read(path: Path) -> Raster:
    content = path.read_bytes()
    pixels = _pixels(path, content)
    size = int.from_bytes(content[14:18], "little")
    header = content[_FILE_HEADER:][: size if size >= 108 else 0].ljust(_V5_HEADER, b"\0")
    kind, *numbers, start, length = struct.unpack_from("<4s12i4xII", header, 56)
    profile = content[_FILE_HEADER + start :][:length] if kind == _EMBEDDED else None
    across, down = struct.unpack_from("<ii", content, 38) if size >= _PLAIN_HEADER else (0, 0)
    return Raster(
        format="bmp",
        pixels=pixels,
        colors=1 if pixels.shape[2] == 1 else 3,
        has_alpha=pixels.shape[2] == 4,
        lossless=True,
        space=_calibrated(numbers) if kind == _CALIBRATED else icc.space_of_profile(profile),
        icc=profile,
        dpi=(across * _METRES_PER_INCH, down * _METRES_PER_INCH) if min(across, down) > 0 else None,
        native={"colors": header[56:108]} if kind == _CALIBRATED and any(numbers) else {},
        losses=present({"its profile is in another file, so it was taken as sRGB": kind == _LINKED}),
    )


def _pixels(path: Path, content: bytes) -> Array:
    start, size, width, height, bits, coding, *masks = struct.unpack_from(
        "<10xIIii2xHI20x4I", content.ljust(70)
    )
    if size < _PLAIN_HEADER or coding != _BIT_FIELDS or bits not in (16, 32):
        image = BmpImageFile(io.BytesIO(content))
        check_size(path, *image.size)
        return np.atleast_3d(np.array(image.convert({"1": "L", "P": "RGB"}.get(image.mode, image.mode))))
    # Pillow knows only some bit fields, and drops the alpha of others.
    check_size(path, width, abs(height))
    row = width + width % 2 * (bits == 16)
    words = np.frombuffer(content, f"<u{bits // 8}", abs(height) * row, start).reshape(-1, row)
    words, masks = words[:: -np.sign(height), :width], masks[: 4 if size >= 56 and masks[3] else 3]
    depths = [mask.bit_count() for mask in masks]
    if max(depths) > 16:
        raise ValueError("a channel has more than 16 bits")
    fields = [(words & mask) // (mask & -mask or 1) for mask in masks]
    channels = [
        rescaled(field, depth, 8 if max(depths) <= 8 else 16)
        for field, depth in zip(fields, depths, strict=True)
    ]
    return np.dstack(channels).astype(np.uint8 if max(depths) <= 8 else np.uint16)


def _calibrated(numbers: list[int]) -> ColorSpace | None:
    """Nine numbers of XYZ, and three gammas. Most writers leave them zero."""
    corners, gamma = np.reshape(numbers[:9], (3, 3)).astype(float), numbers[10] / 65536
    if not (1 <= gamma < 4 and (corners.sum(axis=1) > 0).all()):
        return None
    primaries = corners[:, :2] / corners.sum(axis=1, keepdims=True)
    return ColorSpace.from_primaries("bmp-primaries", curves.PowerCurve(gamma), primaries)


def write(raster: Raster, path: Path, quality: int | None) -> None:
    # No library writes a profile into a BMP, and Pillow does not mark alpha.
    height, width, channels = raster.pixels.shape
    if raster.depth > 8:
        notify_loss("it was written with 8 bits a channel, fewer than it had")
    rows = rescaled(raster.pixels, raster.depth, 8)[::-1, :, [2, 1, 0, 3][:channels]].reshape(height, -1)
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
    profile, extension = raster.icc or b"", b""
    if profile or raster.has_alpha or raster.native:
        colors = raster.native.get("colors", _EMBEDDED if profile else _SRGB)
        masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000 * raster.has_alpha)
        start = (_V5_HEADER + rows.size) * bool(profile)
        extension = struct.pack("<4I52sIII4x", *masks, colors, 4, start, len(profile))
    size, dots = (
        _PLAIN_HEADER + len(extension),
        [round(dpi / _METRES_PER_INCH) for dpi in raster.dpi or (0, 0)],
    )
    with path.open("wb") as file:
        file.write(
            struct.pack("<2sI4xI", b"BM", _FILE_HEADER + size + rows.size + len(profile), _FILE_HEADER + size)
        )
        file.write(
            struct.pack(
                "<IiiHHIIii8x",
                size,
                width,
                height,
                1,
                8 * channels,
                _BIT_FIELDS * raster.has_alpha,
                rows.size,
                *dots,
            )
        )
        file.writelines([extension, rows.tobytes(), profile])
