"""PNG at any depth, keeping every chunk that still holds for the new pixels."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import putchunk

from steadywhite.color import curves
from steadywhite.color.code_points import code_points_of, space_of_code_points
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo import oiio
from steadywhite.io.photo.deflate import deflated_stream
from steadywhite.io.photo.raster import Raster

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEYWORD = b"XML:com.adobe.xmp\0"
_STILL_TRUE = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV")
_LARGEST_METADATA = 1 << 26
_METRES_PER_INCH = 0.0254


def read(path: Path) -> Raster:
    chunks = _ancillary_chunks(path)
    first = dict(reversed(chunks))
    if b"acTL" in first:
        raise FileError(path, "is an animation; convert it to a video or to single frames")
    with oiio.opened(path) as source:
        pixels = oiio.read_pixels(source)
    profile = _inflate(first[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in first else None
    block = first.get(b"eXIf", b"").removeprefix(exif.MARKER) or None
    packet = next((body for name, body in chunks if name == b"iTXt" and body.startswith(_XMP_KEYWORD)), None)
    across, down, in_metres = struct.unpack(">IIB", first.get(b"pHYs", bytes(9)))
    return Raster(
        format="png",
        pixels=pixels,
        colors=1 if pixels.shape[2] < 3 else 3,
        has_alpha=pixels.shape[2] in (2, 4),
        space=_space(first, profile),
        orientation=exif.orientation_of(block),
        icc=profile,
        exif=block,
        xmp=packet and _text(packet.removeprefix(_XMP_KEYWORD)),
        dpi=(across * _METRES_PER_INCH, down * _METRES_PER_INCH) if in_metres else None,
        # A lower-case last letter marks a chunk as safe to copy after an edit.
        native={
            "chunks": [(name, body) for name, body in chunks if name in _STILL_TRUE or name[3:].islower()]
        },
    )


def _ancillary_chunks(path: Path) -> list[tuple[bytes, bytes]]:
    chunks, name = [], b""
    with path.open("rb") as file:
        file.seek(len(SIGNATURE))
        while name != b"IEND":
            if len(head := file.read(8)) < 8:
                raise ValueError("the file ends early")
            length, name = struct.unpack(">I4s", head)
            if name == b"IHDR":
                check_size(path, *struct.unpack(">II", file.read(8)))
                length -= 8
            elif name[:1].islower() and length < _LARGEST_METADATA:
                chunks.append((name, file.read(length)))
                length = 0
            file.seek(length + 4, os.SEEK_CUR)
    return chunks


def _inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _LARGEST_METADATA)


def _text(body: bytes) -> bytes:
    text = body[2:].split(b"\0", 2)[-1]
    return _inflate(text) if body[0] else text


def _space(chunks: dict[bytes, bytes], profile: bytes | None) -> ColorSpace | None:
    if b"cICP" in chunks:
        return space_of_code_points(*chunks[b"cICP"][:2])
    if profile or b"sRGB" in chunks:
        return icc.space_of_profile(profile) or SRGB
    if not (exponent := int.from_bytes(chunks.get(b"gAMA", b"")) / 100_000):
        return None
    # Writers that mean sRGB state 1 / 2.2.
    curve = curves.SRGB if abs(exponent - 1 / 2.2) < 0.01 else curves.PowerCurve(1 / exponent)
    if b"cHRM" not in chunks:
        return SRGB if curve == curves.SRGB else ColorSpace("png-gamma", curve, SRGB.matrix)
    x, y, *primaries = (value / 100_000 for value in struct.unpack(">8I", chunks[b"cHRM"]))
    space = ColorSpace.from_primaries("png-primaries", curve, primaries, (x, y))
    return SRGB if space.curve == SRGB.curve and np.allclose(space.to_xyz, SRGB.to_xyz, atol=1e-3) else space


def write(raster: Raster, path: Path, quality: int | None) -> None:
    # No library writes 16-bit colour together with chunks of the caller's choice.
    pixels, (height, width, channels) = raster.pixels, raster.pixels.shape
    color_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]

    def scanlines(start: int, stop: int) -> bytes:
        rows = pixels[max(start - 1, 0) : stop].astype(pixels.dtype.newbyteorder(">"), order="C")
        octets = rows.reshape(len(rows), -1).view(np.uint8)
        above = np.diff(octets, axis=0) if start else np.diff(octets, axis=0, prepend=np.uint8(0))
        return np.pad(above, ((0, 0), (1, 0)), constant_values=2).tobytes()  # filter 2: minus the row above

    with path.open("wb") as file:
        file.write(SIGNATURE)
        putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, color_type))
        for name, body in raster.native["chunks"] if raster.native else _metadata_chunks(raster):
            putchunk(file, name, body)
        for piece in deflated_stream(scanlines, height, pixels[0].nbytes):
            putchunk(file, b"IDAT", piece)
        putchunk(file, b"IEND")


def _metadata_chunks(raster: Raster) -> list[tuple[bytes, bytes]]:
    hdr = (
        raster.space is not None and raster.space.curve in curves.HDR_CURVES and code_points_of(raster.space)
    )
    chunks = {
        b"cICP": hdr and bytes([*hdr, 0, 1]),
        b"iCCP": raster.icc and b"ICC profile\0\0" + zlib.compress(raster.icc),
        b"pHYs": raster.dpi
        and struct.pack(">IIB", *(round(dots / _METRES_PER_INCH) for dots in raster.dpi), 1),
        b"eXIf": raster.exif,
        b"iTXt": raster.xmp and _XMP_KEYWORD + bytes(4) + raster.xmp,
    }
    return [(name, body) for name, body in chunks.items() if body]
