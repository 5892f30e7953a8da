"""BMP, with its alpha and colour profile."""

import io
import struct
from pathlib import Path

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from steadywhite.color import curves
from steadywhite.color.spaces import ColorSpace
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import icc
from steadywhite.io.photo.raster import Raster, present

_FILE_HEADER, _PLAIN_HEADER, _V5_HEADER = 14, 40, 124
_EMBEDDED, _LINKED, _SRGB, _CALIBRATED = b"DEBM", b"KNIL", b"BGRs", bytes(4)
_METRES_PER_INCH = 0.0254


def read(path: Path) -> Raster:
    content = path.read_bytes()
    image = BmpImageFile(io.BytesIO(content))
    check_size(path, *image.size)
    pixels = np.atleast_3d(np.array(image.convert({"1": "L", "P": "RGB"}.get(image.mode, image.mode))))
    size = int.from_bytes(content[14:18], "little")
    header = content[_FILE_HEADER:][: size if size >= 108 else 0].ljust(_V5_HEADER, b"\0")
    kind, *numbers, start, length = struct.unpack_from("<4s12i4xII", header, 56)
    profile = content[_FILE_HEADER + start :][:length] if kind == _EMBEDDED else None
    dpi = image.info.get("dpi", (0, 0))
    return Raster(
        format="bmp",
        pixels=pixels,
        colors=1 if pixels.shape[2] == 1 else 3,
        has_alpha=pixels.shape[2] == 4,
        lossless=True,
        space=_calibrated(numbers) if kind == _CALIBRATED else icc.space_of_profile(profile),
        icc=profile,
        dpi=dpi if all(dpi) else None,
        native={"colors": header[56:108]} if kind == _CALIBRATED and any(numbers) else {},
        losses=present({"its profile is in another file, so it was taken as sRGB": kind == _LINKED}),
    )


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
    rows = raster.pixels[::-1, :, [2, 1, 0, 3][:channels]].reshape(height, -1)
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
                "<IiiHHIIii8x", size, width, height, 1, 8 * channels, 3 * raster.has_alpha, rows.size, *dots
            )
        )
        file.writelines([extension, rows.tobytes(), profile])
