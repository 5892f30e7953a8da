"""PNG at any depth, keeping every chunk that still holds for the new pixels."""

import os
import re
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import putchunk

from steadywhite.color import curves
from steadywhite.color.code_points import are_known, code_points_of, space_of_code_points
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc, photoshop
from steadywhite.io.photo import oiio
from steadywhite.io.photo.deflate import deflated_stream
from steadywhite.io.photo.raster import ANIMATION, CREDENTIALS, GAIN_MAP, Raster, present

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEYWORD = b"XML:com.adobe.xmp"
# ImageMagick and ExifTool keep whole blocks as hexadecimal text.
_RAW_EXIF, _RAW_APP1, _RAW_XMP, _RAW_IPTC, _RAW_8BIM = (
    b"Raw profile type " + name for name in (b"exif", b"APP1", b"xmp", b"iptc", b"8bim")
)
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_GAIN_MAP = (b"gmAP", b"gdAT")
# Of the chunks that are not marked as safe to copy after an edit: those that still hold, and those that
# only helped to code or to show the old pixels.
_STILL_TRUE = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"sTER", b"sCAL", *_GAIN_MAP)
_SPENT = (b"tRNS", b"bKGD", b"sBIT", b"hIST", b"sPLT", b"tIME", b"iDOT", b"caBX")
_LARGEST_METADATA = 1 << 26
_METRES_PER_INCH = 0.0254


def read(path: Path) -> Raster:
    chunks = _ancillary_chunks(path)
    first = dict(reversed(chunks))
    if b"acTL" in first:
        raise FileError(path, ANIMATION)
    with oiio.opened(path) as source:
        pixels = oiio.read_pixels(source)
    profile = _inflate(first[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in first else None
    texts = {_keyword(chunk): chunk for chunk in reversed(chunks) if chunk[0] in _TEXTS}
    taken = set[bytes | None]()

    def block_in(*keywords: bytes, start: bytes | tuple[bytes, ...] = b"") -> bytes | None:
        for keyword in filter(texts.__contains__, keywords):
            with suppress(ValueError, IndexError, zlib.error):
                text = _text(*texts[keyword])
                block = text if keyword == _XMP_KEYWORD else bytes.fromhex(text.split(None, 2)[2].decode())
                if block.startswith(start):
                    taken.add(keyword)
                    return block
        return None

    # Where there are both, the text is a copy, whose thumbnail would go stale.
    as_text = block_in(_RAW_EXIF, _RAW_APP1, start=(exif.MARKER, b"II", b"MM"))
    block = (first.get(b"eXIf") or as_text or b"").removeprefix(exif.MARKER) or None
    packet, iptc, resources = block_in(_XMP_KEYWORD, _RAW_XMP), block_in(_RAW_IPTC), block_in(_RAW_8BIM)
    if iptc and iptc.startswith(b"8BIM"):
        iptc, resources = photoshop.iptc_in(iptc), resources or iptc
    kept = [
        chunk
        for chunk in chunks
        if (chunk[0] in _STILL_TRUE or chunk[0][3:].islower())
        and chunk[0] != b"eXIf"
        and _keyword(chunk) not in taken
    ]
    unknown = [name for name in first if not (name in (*_STILL_TRUE, *_SPENT) or name[3:].islower())]
    losses = {CREDENTIALS: b"caBX" in first, "its chunks of other programs were left out": unknown}
    written = [word for word in texts.keys() - taken if word and not re.match(rb"date:|exif:|Software", word)]
    across, down, in_metres = struct.unpack(">IIB", first.get(b"pHYs", bytes(9)))
    return Raster(
        format="png",
        pixels=pixels,
        colors=1 if pixels.shape[2] < 3 else 3,
        has_alpha=pixels.shape[2] in (2, 4),
        lossless=True,
        space=_space(first, profile),
        narrow_range=first.get(b"cICP", b"")[3:] == b"\0",
        orientation=exif.orientation_of(block),
        icc=profile,
        exif=block,
        xmp=packet,
        iptc=iptc or photoshop.iptc_in(resources),
        photoshop=resources,
        dpi=(across * _METRES_PER_INCH, down * _METRES_PER_INCH) if in_metres else None,
        native={"chunks": kept},
        extras=present({GAIN_MAP: b"gdAT" in first, "text": written}),
        losses=present(losses),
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


def _keyword(chunk: tuple[bytes, bytes]) -> bytes | None:
    return chunk[1].partition(b"\0")[0] if chunk[0] in _TEXTS else None


def _text(name: bytes, body: bytes) -> bytes:
    rest = body.partition(b"\0")[2]
    if name == b"iTXt":
        text = rest[2:].split(b"\0", 2)[-1]
        return _inflate(text) if rest[0] else text
    return _inflate(rest[1:]) if name == b"zTXt" else rest


def _space(chunks: dict[bytes, bytes], profile: bytes | None) -> ColorSpace | None:
    if b"cICP" in chunks and (are_known(*chunks[b"cICP"][:2]) or not profile):
        return space_of_code_points(*chunks[b"cICP"][:2])
    if profile or b"sRGB" in chunks:
        return icc.space_of_profile(profile) or SRGB
    exponent = int.from_bytes(chunks.get(b"gAMA", b"")) / 100_000
    # Writers that mean sRGB state 1 / 2.2.
    curve = curves.SRGB if not exponent or abs(exponent - 1 / 2.2) < 0.01 else curves.PowerCurve(1 / exponent)
    x, y, *primaries = (value / 100_000 for value in struct.unpack(">8I", chunks.get(b"cHRM", bytes(32))))
    if not y:
        return (
            None
            if not exponent
            else SRGB
            if curve == curves.SRGB
            else ColorSpace("png-gamma", curve, SRGB.matrix)
        )
    space = ColorSpace.from_primaries("png-primaries", curve, primaries, (x, y))
    if space.curve == SRGB.curve and np.allclose(space.to_xyz, SRGB.to_xyz, atol=1e-3):
        # ImageMagick states these primaries in any file, even of camera data.
        return SRGB if exponent else None
    return space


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
        for name, body in (*raster.native.get("chunks", _color_chunks(raster)), *_metadata_chunks(raster)):
            putchunk(file, name, body)
        for piece in deflated_stream(scanlines, height, pixels[0].nbytes):
            putchunk(file, b"IDAT", piece)
        putchunk(file, b"IEND")


def _color_chunks(raster: Raster) -> list[tuple[bytes, bytes]]:
    hdr = (
        raster.space is not None and raster.space.curve in curves.HDR_CURVES and code_points_of(raster.space)
    )
    chunks = {
        b"cICP": hdr and bytes([*hdr, 0, 1]),
        b"iCCP": raster.icc and b"ICC profile\0\0" + zlib.compress(raster.icc),
        b"pHYs": raster.dpi
        and struct.pack(">IIB", *(round(dots / _METRES_PER_INCH) for dots in raster.dpi), 1),
    }
    return [(name, body) for name, body in chunks.items() if body]


def _metadata_chunks(raster: Raster) -> list[tuple[bytes, bytes]]:
    resources = photoshop.with_iptc(raster.photoshop, raster.iptc) or b""
    keyword = _RAW_IPTC if raster.iptc else _RAW_8BIM
    text = b"\n%s\n%8d\n%s\n" % (keyword.split()[-1], len(resources), resources.hex("\n", -36).encode())
    chunks = {
        b"eXIf": raster.exif,
        b"iTXt": raster.xmp and _XMP_KEYWORD + bytes(5) + raster.xmp,
        b"zTXt": resources and keyword + bytes(2) + zlib.compress(text),
    }
    return [(name, body) for name, body in chunks.items() if body]
